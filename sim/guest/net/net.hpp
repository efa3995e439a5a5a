#pragma once

#include "sim/guest/machine.hpp"

namespace rdmalab::guest {

/// The calls on sockets, and the ioctls about interfaces.
void serve_network(SystemCalls& calls);
/// /sys/class/net and /proc/net.
void add_network(Machine& machine);

/// The host's name, and what name resolution reads.
void serve_names(SystemCalls& calls);
void add_names(Machine& machine);

} // namespace rdmalab::guest
