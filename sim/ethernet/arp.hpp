#pragma once

// The limits of ARP, as in Linux's net/ipv4/arp.c. Hosts keep to them, and so do routers, which run
// Linux too. Their tables stay apart: a host's entry ages and costs CPU time, while a router's is a
// slot in a flat table that every routed frame reads.

#include "core/base/units.hpp"

namespace rdmalab::sim::arp {

inline constexpr std::uint8_t most_requests = 3;
inline constexpr Duration request_interval = 1s;
/// Of the packets that wait for one address.
inline constexpr std::uint32_t most_waiting_bytes = 212'992;

} // namespace rdmalab::sim::arp
