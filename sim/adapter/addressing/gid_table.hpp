#pragma once

// A port as verbs show it. On Ethernet, all of this follows from its network interface.

#include "sim/link/port.hpp"

namespace rdmalab::sim {

/// The port's interface in the mode that it is in now. Its adapter must be in a host.
const fabric::Interface& interface_of(const Port& port);
/// False of a plain Ethernet adapter.
bool has_rdma(const Port& port);
/// What ibv_query_port gives.
PortAttributes attributes_of(const Port& port);
Mtu active_mtu(const Port& port);
std::uint16_t pkey_table_length(const Port& port);

std::uint32_t gid_table_length(const Port& port);
/// Nothing if that entry is empty. On Ethernet, the first two are the link-local address for
/// RoCE v1 and v2, and the next two the IPv4 address for each.
std::optional<GidEntry> gid_entry(const Port& port, std::uint8_t index);
std::optional<std::uint8_t> find_gid(const Port& port, const Gid& gid, GidType type);
/// The entry that a program gets unless it picks another.
GidEntry usual_gid(const Port& port);
/// With that entry.
LocalPort local_port_of(const Port& port);

} // namespace rdmalab::sim
