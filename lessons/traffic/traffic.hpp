#pragma once

#include "core/base/gauge.hpp"
#include "core/fabric/fault.hpp"
#include "core/trace/recorder.hpp"
#include "sim/traffic/flow.hpp"

#include <atomic>

namespace rdmalab::traffic {

enum class Engine : std::uint8_t {
    Packet,
    /// Flows share the links as fluids would. See docs/reference/flows.md.
    Flow,
};
constexpr auto names(Engine /*tag*/) {
    return std::to_array<Name<Engine>>({{Engine::Packet, "packet"}, {Engine::Flow, "flow"}});
}

struct Options {
    Engine engine = Engine::Packet;
    std::uint64_t seed = 1;
    /// One of a link, a switch or a manager that names no delay strikes before connections are set
    /// up. The others count from when they are.
    std::vector<fabric::Fault> faults{};
    /// The run ends after this long, and flows that are still under way have done no wrong.
    /// Endless flows need it, unless there are others: then they end with the last of those.
    std::optional<Duration> duration{};
    /// Without a duration, a run is ended with a finding this long after its last flow was due.
    Duration time_limit = 120s;
    QpSettings qp{};
    /// Its `sample_period` serves `FlowResult::progress` as well as the trace's samples of ports.
    trace::RecordingOptions recording{};
    /// Once another thread sets it, the run ends with its results so far.
    const std::atomic<bool>* cancel = nullptr;
    Gauge* gauge = nullptr;
};

/// Counts of the whole fabric, from when all connections were set up.
struct Totals {
    std::uint64_t data_packet_hops = 0;
    /// Packets that were lost, for whatever reason. Two of the reasons follow.
    std::uint64_t drops = 0;
    std::uint64_t buffer_drops = 0;
    std::uint64_t injected_drops = 0;
    /// Packets that arrived, and that go-back-N threw away because one before them had not.
    std::uint64_t out_of_sequence = 0;
    std::uint64_t pause_frames = 0;
    std::uint64_t credit_stalls = 0;
    std::uint64_t ecn_marks = 0;
    std::uint64_t cnps = 0;
    std::uint64_t retransmitted_packets = 0;
    std::uint64_t timeouts = 0;
};

struct Report {
    Engine engine = Engine::Packet;
    std::vector<Flow> flows{};
    /// One for each of `flows`.
    std::vector<FlowResult> results{};
    Totals totals{};
    /// The trace's time when all connections were set up, from which the flows' times count.
    Time origin{};
    /// From the first post to the last sender's completion, or to the end of a run that was cut.
    Duration finish{};
    /// With the fabric, findings and counters, and with the events and samples that were asked for.
    trace::Trace trace{};
    /// The packet faults that met no packet.
    std::vector<fabric::Fault> unused_faults{};

    /// No flow failed, and the run was not stuck, ended by its time limit or interrupted.
    bool passed = false;
    /// `Options::cancel` ended it early.
    bool interrupted = false;

    std::size_t count(Outcome outcome) const;
    /// As if they were one flow: its bytes, and its time.
    FlowResult all_flows() const;
};

std::string name_of(const std::vector<Flow>& flows, std::size_t place);

/// Throws InputError for a flow or a fault that does not fit the fabric or the engine, and
/// MissingFacility for the flow engine without SimGrid.
Report run(fabric::Fabric fabric, std::vector<Flow> flows, const Options& options = {});

/// Of the flows that completed. All zero if none did.
struct Spread {
    double least = 0;
    double median = 0;
    double mean = 0;
    double p99 = 0;
    double most = 0;
};
/// In microseconds.
Spread completion_times(const Report& report);
/// Each flow's completion time over its ideal one.
Spread slowdowns(const Report& report);

} // namespace rdmalab::traffic
