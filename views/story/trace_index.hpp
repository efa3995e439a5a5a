#pragma once

#include "core/trace/trace.hpp"

#include <set>
#include <unordered_map>

namespace rdmalab::views {

template <class... Bodies>
bool is_any(const trace::Event& event) {
    return (std::holds_alternative<Bodies>(event.body) || ...);
}

/// Whether the call makes the connection manager send a management datagram.
constexpr bool sends_packet(CmCall call) {
    using enum CmCall;
    return call == ResolveRoute || call == Connect || call == Accept || call == Reject ||
           call == Disconnect || call == JoinMulticast || call == LeaveMulticast;
}

/// A packet's whole journey.
struct PacketStory {
    trace::EventId sent{};
    /// Its PacketReceived events: several for a multicast, and none on hardware.
    std::vector<trace::EventId> received{};
    trace::Cause dropped{};
    /// The host that it reached, or else the one that it was addressed to.
    std::optional<HostId> receiver{};
    /// That host's adapter, where it is known.
    std::optional<NodeId> receiving_node{};
    /// Its sender has sent this packet before.
    bool resend = false;
    /// Whether its PSN means anything, which in management, IPoIB and a CNP it does not.
    bool has_psn = false;
    /// "PSN 7"; or for TCP "seq 1" or "ack 1449", counted from the SYN as Wireshark does.
    std::string numbering{};
};

/// One object of a device, from its creation on.
struct ObjectStory {
    trace::EventId created{};
    /// The program's name for it, if it gave one.
    std::string label{};
};

/// A place in registered memory.
struct RegionPlace {
    Region region{};
    std::string label{};
    std::uint64_t offset = 0;
};

/// What the views need to know about an event beyond the event itself. Build it once for a
/// trace, which must outlive it; that takes one pass over the events.
class TraceIndex {
public:
    explicit TraceIndex(const trace::Trace& trace);

    const trace::Trace& trace() const { return *trace_; }

    /// Null for a packet that the trace does not hold.
    const PacketStory* packet(PacketId id) const;
    /// The object that this number meant at that event, on the event's device.
    const ObjectStory* object(trace::EventId at, ObjectKind kind, std::uint32_t number) const;
    /// The region of the event's host that holds the address.
    std::optional<RegionPlace> region(trace::EventId at, Address address) const;
    /// The QP's attributes just before the event, with its state.
    QpAttributes qp_before(trace::EventId at, Qpn qp) const;
    /// For a MemorySeen or a DmaWritten, the first and one past the last of its bytes that differ
    /// from what was known of that memory. Nothing if none do, or if it is a region's first view.
    std::optional<std::pair<std::size_t, std::size_t>> memory_change(trace::EventId at) const;

    /// The adapters that each host's programs opened.
    const std::map<std::optional<HostId>, std::set<std::optional<NodeId>>>& opened() const {
        return opened_;
    }
    /// Whether the host's name alone would not tell its ends of a connection apart.
    bool uses_several_adapters(std::optional<HostId> host) const;
    /// The event's host; or its node, if that is a switch or one of several adapters in use.
    std::string place(const trace::Event& event) const;

private:
    class Builder;
    using ObjectKey = std::tuple<std::optional<NodeId>, ObjectKind, std::uint32_t>;

    const trace::Trace* trace_;
    std::map<std::optional<HostId>, std::set<std::optional<NodeId>>> opened_;
    std::unordered_map<PacketId, PacketStory> packets_;
    /// Oldest first: a number may be used again once its object is destroyed.
    std::map<ObjectKey, std::vector<ObjectStory>> objects_;
    std::map<std::optional<HostId>, std::vector<trace::EventId>> registrations_;
    std::map<ObjectKey, std::vector<trace::EventId>> qp_changes_;
    std::unordered_map<trace::EventId, std::pair<std::size_t, std::size_t>> memory_changes_;
};

} // namespace rdmalab::views
