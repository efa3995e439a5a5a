#pragma once

// The workloads. docs/lessons.md gives the keys and the results of each.

#include "lessons/actions.hpp"

namespace rdmalab::lessons {

json::Value connected_pair(Stage& stage, const Arguments& arguments);

} // namespace rdmalab::lessons
