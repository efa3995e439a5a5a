#pragma once

// What a flow model cannot do. Each of these throws InputError, and names it.

#include "core/fabric/fault.hpp"
#include "sim/flow/route.hpp"

namespace rdmalab::sim::fluid {

[[noreturn]] void refuse(std::string_view place, std::string_view what);

/// All but those that change the fabric before the flows begin.
void refuse_fault(const fabric::Fault& fault);
/// Links that lose packets, and settings of buffers, PFC and ECN, which would have no effect.
void refuse_packet_settings(const fabric::Fabric& fabric);
/// An Ethernet route on which PFC does not protect this frame.
void refuse_lossy(const Route& route, const wire::Frame& frame);

} // namespace rdmalab::sim::fluid
