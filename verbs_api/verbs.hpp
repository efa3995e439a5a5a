#pragma once

// All that a program needs.

#include "verbs_api/backend.hpp"
#include "verbs_api/connect.hpp"
