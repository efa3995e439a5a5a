#pragma once

// What ucma tells librdmacm of an id, in the structures of <rdma/rdma_user_cm.h>.

#include "sim/cm/connection_manager.hpp"

#include <rdma/rdma_user_cm.h>

namespace rdmalab::guest {

using CmEndpoint = sim::ConnectionManager::Id;

/// All but whom it is for. Of a connection request, `id` is the new one.
rdma_ucm_event_resp ucma_event_of(const CmEndpoint& id, const sim::ConnectionManager::Event& event);
/// With its IP addresses in that family, or for AF_IB with its GIDs.
rdma_ucm_query_addr_resp ucma_addresses_of(const CmEndpoint& id, int family);
/// A rdma_ucm_query_path_resp, and the path if there is one.
Bytes ucma_paths_of(const CmEndpoint& id);

} // namespace rdmalab::guest
