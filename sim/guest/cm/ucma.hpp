#pragma once

#include "sim/guest/machine.hpp"

namespace rdmalab::guest {

/// /dev/infiniband/rdma_cm, by which librdmacm reaches the connection manager.
void add_rdma_cm(Machine& machine);

} // namespace rdmalab::guest
