#pragma once

#include "core/trace/state.hpp"

namespace rdmalab::views {

/// Which packets are under way at any cursor. It needs no snapshots, which would each hold all
/// that waits in a large fabric's queues. Hardware has none: a capture does not tell of arrivals.
class Flights {
public:
    /// The trace must outlive it.
    explicit Flights(const trace::Trace& trace);

    /// The `most` that were sent first.
    std::vector<std::pair<PacketId, trace::PacketInFlight>> at(std::size_t cursor,
                                                               std::size_t most) const;
    /// Of the packet with that PacketSent, if it is under way.
    std::optional<trace::PacketInFlight> of(trace::EventId sent, std::size_t cursor) const;
    /// The event that ends a PacketHop: the packet's next hop, its arrival or its loss.
    std::optional<trace::EventId> end_of(trace::EventId hop) const;

private:
    static constexpr std::uint32_t never = UINT32_MAX;
    static constexpr std::size_t block_size = 256;

    struct Flight {
        std::uint32_t sent = 0;
        std::uint32_t end = never;
    };

    const trace::Trace* trace_;
    /// In the order of their sending.
    std::vector<Flight> flights_;
    /// The latest end in each block of those.
    std::vector<std::uint32_t> block_ends_;
    /// For each event that sends a packet or begins a hop, the packet's next hop or end.
    std::vector<std::uint32_t> next_;
};

} // namespace rdmalab::views
