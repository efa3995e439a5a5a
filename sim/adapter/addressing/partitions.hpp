#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

/// Where the port holds a key of this partition, the full one for choice: ib_find_cached_pkey.
std::optional<std::uint16_t> find_pkey(const Port& port, PKey partition);

/// Why a QP whose key is `own` refuses a packet. `sender` is null if no adapter has its SLID.
Problem explain_pkeys(const Packet& packet, PKey own, const Port& receiver, const Port* sender);

} // namespace rdmalab::sim
