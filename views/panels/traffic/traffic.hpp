#pragma once

// Load, stalls, buffers and credits of each port, over any stretch of a run.

#include "core/trace/sieve.hpp"
#include "views/panels/fabric/fabric_state.hpp"
#include "views/panels/memo.hpp"
#include "views/panels/traffic/port_record.hpp"

namespace rdmalab::views {

/// What a port sent, headers included.
struct PortLoad {
    fabric::PortRef port{};
    double gbps = 0;
    /// Of what its link can carry: 0 to 1.
    double share = 0;
    /// The share of the time in which it had a packet to send and no credits, or was paused.
    double stalled = 0;
    /// Its link, and 0 or 1 for which end of that it is. They are set if it has any load.
    LinkId link{};
    std::uint8_t end = 0;
};

/// One virtual lane of an output port.
struct LaneBuffers {
    /// At the end of the span.
    trace::LaneSample now{};
    // The worst within it:
    std::uint32_t most_queued = 0;
    std::uint32_t fewest_credits = 0;
};

/// What the far end of an Ethernet link holds of one priority that came by it. It stands where
/// InfiniBand has credits.
struct PeerIntake {
    /// At the end of the span, and at its worst.
    std::uint32_t held = 0;
    std::uint32_t most_held = 0;
    /// When it asks for a pause. 0 if it never does.
    std::uint32_t xoff = 0;
};

/// It reads the trace's samples. Where none were taken, the load is worked out from the packets'
/// hops, and nothing is known of buffers. The history must outlive it.
class Traffic {
public:
    explicit Traffic(const FabricHistory& history);

    const trace::Coverage& coverage() const { return coverage_; }
    bool has_samples(TimeSpan span) const;
    /// Whether a port with no load may only have been left out by the trace's filter.
    bool has_gaps(TimeSpan span) const;
    /// The shortest stretch about which it can tell.
    Duration resolution() const { return resolution_; }
    /// The stretch that stands for "now".
    TimeSpan moment(Time now) const { return {now - resolution_, now}; }
    /// Its main burst of traffic, without stragglers that a long quiet parts from it. It has no
    /// length if all of the span is quiet.
    TimeSpan busy_part(TimeSpan span) const;

    double gbps(fabric::PortRef port, TimeSpan span) const;
    /// The link's rate is taken from `state`.
    PortLoad load(const FabricState& state, fabric::PortRef port, TimeSpan span) const;
    /// Of every port that sent or stalled, in the order of the ports. Valid until the next call.
    const std::vector<PortLoad>& all_loads(const FabricState& state, TimeSpan span) const;
    /// The first `most` of those, the fullest link first.
    std::vector<PortLoad> loads(const FabricState& state, TimeSpan span,
                                std::size_t most = SIZE_MAX) const;
    /// The most bytes that waited at the port, in all of its lanes together.
    std::uint64_t longest_queue(fabric::PortRef port, TimeSpan span) const;
    /// Of the ports that stalled or sent more than `least_share`: the longest queue first, and of
    /// equal ones the fullest link.
    const std::vector<fabric::PortRef>& longest_queues(const FabricState& state, TimeSpan span,
                                                       double least_share, std::size_t most) const;
    /// The lanes that have carried data.
    std::vector<LaneBuffers> lanes(fabric::PortRef port, TimeSpan span) const;
    /// Nothing, if the peer has no sample of that priority in the span.
    std::optional<PeerIntake> intake_of_peer(fabric::PortRef port, std::uint8_t priority,
                                             TimeSpan span) const;
    /// The buffer of the port's Ethernet switch, when it was fullest.
    std::optional<trace::SharedBuffer> shared_buffer(fabric::PortRef port, TimeSpan span) const;
    /// The output ports of the latest deadlock, if it was found within the span or lasts into it.
    std::span<const fabric::PortRef> deadlock(const FabricState& state, TimeSpan span) const;

private:
    std::size_t place_of(fabric::PortRef port) const;
    /// Null for a port that the fabric lacks.
    const PortRecord* record_of(fabric::PortRef port) const;
    void tally_hops(std::vector<TimeSpan>& busy);
    static PortLoad load_of(const FabricState& state, const PortRecord& record, TimeSpan span);

    const FabricHistory* history_;
    trace::Coverage coverage_;
    Duration resolution_ = 1us;
    /// Each node's are side by side from its port 0 on, and begin at its entry in `first_records_`.
    std::vector<PortRecord> records_;
    std::vector<std::size_t> first_records_;
    Memo<std::pair<std::size_t, TimeSpan>, std::vector<PortLoad>> loads_;
    Memo<std::tuple<TimeSpan, double, std::size_t>, std::vector<fabric::PortRef>> queues_;
    // When any port was sampled, and when any was busy: in order, and apart.
    std::vector<TimeSpan> sampled_;
    std::vector<TimeSpan> busy_;
    Timeline deadlocks_;
};

} // namespace rdmalab::views
