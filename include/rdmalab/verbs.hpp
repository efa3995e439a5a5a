#pragma once

// What a program is written against: its host, verbs, rdma_cm and sockets.

#include "core/base/exceptions.hpp"
#include "verbs_api/connect.hpp"
#include "verbs_api/program.hpp"
