#pragma once

// All of the API.

#include <rdmalab/hw.hpp>
#include <rdmalab/sim.hpp>
#include <rdmalab/version.hpp>
