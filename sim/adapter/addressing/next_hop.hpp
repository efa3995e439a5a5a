#pragma once

// From a destination GID to the MAC address that RoCE frames go to, as Linux's RDMA core does it.

#include "sim/link/port.hpp"

#include <functional>

namespace rdmalab::sim {

class Adapter;

/// For how long ibv_modify_qp and ibv_create_ah wait: rdma_addr_find_l2_eth_by_grh.
inline constexpr Duration next_hop_patience = 1s;

/// False if the MAC address is worked out from the GID, and nobody is asked.
bool needs_route(GidType type, const Gid& dgid);
/// The gateway by which the port reaches an address. Nothing if it is taken to be on its segment.
std::optional<IpAddress> gateway_towards(const Port& from, IpAddress address);

/// Asks the host's neighbour table. `found` is called at once, or after ARP, or never: the caller
/// has its own time limit. `route` must have passed `check_path`.
void find_next_hop(Adapter& adapter, Port& from, const GlobalRoute& route, Cause cause,
                   std::function<void(MacAddress)> found);
/// What that would find, without asking.
MacAddress planned_next_hop(const Port& from, const Gid& dgid);

} // namespace rdmalab::sim
