#pragma once

// Packets on their way. A hardware run has only PacketSent, and only where it could capture.

#include "core/fabric/fault.hpp"
#include "core/fabric/ids.hpp"
#include "core/trace/ids.hpp"

namespace rdmalab::trace {

/// A packet starts out. A directed-route SMP is one packet for its whole route, shown as it
/// left. `bytes` may stop short of `size` once the trace's byte budget is spent. A frame's `size`
/// counts its FCS in the simulator, and its `bytes` never have it.
struct PacketSent {
    static constexpr std::string_view name = "packet-sent";
    PacketId packet{};
    LinkLayer link_layer{};
    std::string label{};
    bool management = false;
    Qpn dest_qp{};
    Psn psn{};
    std::uint32_t payload = 0;
    std::uint32_t size = 0;
    Bytes bytes{};
    /// Set if it started out this much earlier, and a filter lets it into the trace only now.
    std::optional<Duration> earlier{};
    RDMALAB_FIELDS(packet, link_layer, label, management, dest_qp, psn, payload, size, bytes,
                   earlier)
};

/// Its first bit leaves `from` now and reaches `to` after `delay`. Its last follows by `duration`.
struct PacketHop {
    static constexpr std::string_view name = "packet-hop";
    PacketId packet{};
    fabric::PortRef from{};
    fabric::PortRef to{};
    Duration duration{};
    Duration delay{};
    /// The virtual lane, or a frame's priority.
    std::uint8_t lane = 0;
    RDMALAB_FIELDS(packet, from, to, duration, delay, lane)
};

/// All of it has reached an adapter, or for an SMP a switch.
struct PacketReceived {
    static constexpr std::string_view name = "packet-received";
    PacketId packet{};
    RDMALAB_FIELDS(packet)
};

struct PacketDropped {
    static constexpr std::string_view name = "packet-dropped";
    PacketId packet{};
    std::optional<FindingId> finding{};
    RDMALAB_FIELDS(packet, finding)
};

/// A port has a packet to send, and its peer has no room. Credits are blocks of 64 bytes.
struct CreditStall {
    static constexpr std::string_view name = "credit-stall";
    PortNumber port = 0;
    std::uint32_t needed = 0;
    std::uint32_t available = 0;
    std::uint8_t lane = 0;
    RDMALAB_FIELDS(port, needed, available, lane)
};

/// Lanes wait for each other's credits in a cycle: each output port, on its lane, for the next, and
/// the last for the first.
struct Deadlock {
    static constexpr std::string_view name = "deadlock";
    std::vector<fabric::PortRef> ports{};
    std::vector<std::uint8_t> lanes{};
    RDMALAB_FIELDS(ports, lanes)
};

} // namespace rdmalab::trace
