#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

/// Why a QP whose key is `own` refuses a packet. `sender` is null if no adapter has its SLID.
Problem explain_pkeys(const Packet& packet, PKey own, const Port& receiver, const Port* sender);

/// Why a switch's port does not let a packet out.
Problem explain_outbound_key(const Port& out, const Packet& packet);

} // namespace rdmalab::sim
