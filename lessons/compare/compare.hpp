#pragma once

// One workload on InfiniBand, RoCE and TCP, over one fabric, with all that was assumed.

#include "core/base/gauge.hpp"
#include "lessons/bench/bench.hpp"

#include <map>
#include <stop_token>

namespace rdmalab::compare {

// So that the enums below, too, find the to_text that reads their names.
using rdmalab::to_text;

enum class Experiment : std::uint8_t { Latency, Bandwidth, Cpu, Incast, Victim, Loss };
constexpr auto names(Experiment /*tag*/) {
    using enum Experiment;
    return std::to_array<Name<Experiment>>({{Latency, "latency"},
                                            {Bandwidth, "bandwidth"},
                                            {Cpu, "cpu"},
                                            {Incast, "incast"},
                                            {Victim, "victim"},
                                            {Loss, "loss"}});
}

/// Whether it is one of `rdmalab bench`. The others are flows, as of `rdmalab traffic`.
constexpr bool is_benchmark(Experiment experiment) {
    return experiment <= Experiment::Cpu;
}

enum class Contender : std::uint8_t { InfiniBand, Lossy, Pfc, PfcEcn, Tcp, Selective };
constexpr auto names(Contender /*tag*/) {
    using enum Contender;
    return std::to_array<Name<Contender>>({{InfiniBand, "ib"},
                                           {Lossy, "roce-lossy"},
                                           {Pfc, "roce-pfc"},
                                           {PfcEcn, "roce-pfc-ecn"},
                                           {Selective, "roce-selective"},
                                           {Tcp, "tcp"}});
}

constexpr bool is_roce(Contender contender) {
    return contender != Contender::InfiniBand && contender != Contender::Tcp;
}

/// By name, as they were typed.
using Values = std::map<std::string, std::string, std::less<>>;

/// The parameters that an experiment has, in order, each with its usual value. An empty one
/// leaves the choice to the experiment, or to a fabric that `given` names.
std::vector<std::pair<std::string, std::string>> parameters_of(Experiment experiment,
                                                               const Values& given = {});

/// Those that a list such as "ib,tcp" names, in their usual order; with none, the experiment's
/// usual ones. Throws InputError.
std::vector<Contender> contenders_of(Experiment experiment, std::string_view list = {});

/// What an experiment's parameters come to.
struct Plan {
    Experiment experiment{};
    std::vector<Contender> contenders{};
    /// The same nodes, cables and data rates for each contender, in its own technology.
    std::vector<fabric::Fabric> fabrics{};
    /// As it was named, with any keys that were set.
    std::string fabric_name{};
    /// Of the receiver's link.
    double link_gbps = 0;
    /// Each contender runs once for each, in rising order: sizes in bytes, or chances of loss.
    std::vector<double> steps{};
    /// The step that is told in full.
    std::size_t featured = 0;
    std::vector<HostId> senders{};
    HostId receiver{};
    /// From the first to the second, beside an incast.
    std::optional<std::pair<HostId, HostId>> bystander{};
    /// How many senders share its one link between two switches. None in any other fabric.
    std::optional<std::size_t> crossing{};
    /// Of flows that have no end of their own.
    Duration duration{};
    /// A QP's ACK timeout, as the exponent that verbs take.
    std::uint8_t timeout = 14;
    /// Whether RDMA programs sleep until a completion, rather than poll.
    bool sleeps = false;
    std::uint64_t seed = 1;
};

/// Whether its switches form a loop, so that each technology may choose other paths.
bool has_several_paths(const fabric::Fabric& fabric);

/// Throws InputError, which names the parameter.
Plan make_plan(Experiment experiment, const Values& values = {});

enum class Metric : std::uint8_t {
    Latency,
    Finish,
    Ideal,
    Alone,
    Beside,
    BesideLate,
    Kept,
    HeldBack,
    Idle,
    Goodput,
    IncastGoodput,
    CpuPerGigabyte,
    SenderCores,
    ReceiverCores,
    Unfinished,
    Silent,
    PeakQueue,
    Drops,
    Resent,
    Timeouts,
    Stalls,
    Pauses,
    Marks,
    Cnps,
};
constexpr auto names(Metric /*tag*/) {
    using enum Metric;
    return std::to_array<Name<Metric>>({{Latency, "usec"},
                                        {Finish, "finish_ms"},
                                        {Ideal, "ideal_ms"},
                                        {Alone, "bystander_alone_gbps"},
                                        {Beside, "bystander_gbps"},
                                        {BesideLate, "bystander_late_gbps"},
                                        {Kept, "kept_percent"},
                                        {HeldBack, "bystander_held_percent"},
                                        {Idle, "link_idle_percent"},
                                        {Goodput, "gbps"},
                                        {IncastGoodput, "incast_gbps"},
                                        {CpuPerGigabyte, "cpu_ms_per_gb"},
                                        {SenderCores, "sender_cores"},
                                        {ReceiverCores, "receiver_cores"},
                                        {Unfinished, "unfinished_flows"},
                                        {Silent, "silent_flows"},
                                        {PeakQueue, "peak_queue_kib"},
                                        {Drops, "drops"},
                                        {Resent, "retransmitted_packets"},
                                        {Timeouts, "timeouts"},
                                        {Stalls, "credit_stalls"},
                                        {Pauses, "pause_frames"},
                                        {Marks, "ecn_marks"},
                                        {Cnps, "cnps"}});
}

constexpr bool is_count(Metric metric) {
    return metric >= Metric::Unfinished;
}

/// Those that an experiment measures. The first is its headline.
std::vector<Metric> metrics_of(Experiment experiment);

/// The first three apply to what an input port holds, and the others to an output queue.
enum class Threshold : std::uint8_t { Credits, Xoff, Xon, Kmin, Kmax, Limit };
constexpr auto names(Threshold /*tag*/) {
    using enum Threshold;
    return std::to_array<Name<Threshold>>({{Credits, "credits"},
                                           {Xoff, "xoff"},
                                           {Xon, "xon"},
                                           {Kmin, "kmin"},
                                           {Kmax, "kmax"},
                                           {Limit, "limit"}});
}

/// One sampling period of a run.
struct Moment {
    /// Its end, counted from the workload's start.
    Duration time{};
    /// Payload that arrived: of the bystander, and of all other flows.
    double gbps = 0;
    double bystander_gbps = 0;
    /// Whether anything crossed the receiver's link, even if it was of no use yet.
    bool is_link_used = false;
    /// Bytes in the receiver's switch: queued for the receiver, and held by its fullest input.
    double output_queue = 0;
    double input_buffer = 0;
    /// In bytes, by Threshold, as they stood then. 0 for one that does not apply.
    std::array<double, names(Threshold{}).size()> thresholds{};
    /// Of the busiest sender, and of the receiver.
    double sender_cores = 0;
    double receiver_cores = 0;
};

/// One contender at one step.
struct Run {
    Contender contender{};
    std::size_t step = 0;
    /// Without those that could not be measured.
    std::map<Metric, double> figures{};
    /// Of a benchmark.
    std::optional<bench::Settings> settings{};
    /// Of a latency: where the time went.
    std::vector<bench::Part> parts{};
    /// Of a stream: what set its pace.
    std::optional<bench::Load> bottleneck{};
    /// How often a CPU copied each byte, and that work's share of all the kernels' time.
    double copies = 0;
    double copying = 0;
    /// Of flows: the least that a sender waits before it takes silence for loss.
    Duration timeout{};
    /// Of flows: the busiest core in the kernels at the ends of the first, or of a bystander while
    /// it is alone.
    double busiest_core = 0;
    Duration period{};
    /// In order. Periods in which nothing happened are left out.
    std::vector<Moment> timeline{};
    /// One of the workload's fullest packets.
    std::optional<trace::PacketSent> specimen{};
    /// Whether the workload came to its end. If not, the trace's findings say why.
    bool completed = false;
    /// It has events only if they were asked for.
    trace::Trace trace{};

    std::optional<double> figure(Metric metric) const;
};

/// That stage's part of a run's latency, which may be none.
Duration time_in(const Run& run, bench::Stage stage);

/// Where a stage of a latency takes place. An adapter includes its PCIe slot.
enum class Venue : std::uint8_t { Cpu, Adapter, Network };
Venue venue_of(bench::Stage stage);

/// "64 KiB" and "1.5 us", with no more digits than they need.
std::string size_text(std::uint64_t bytes);
std::string time_text(Duration duration);

enum class Topic : std::uint8_t {
    Workload,
    Contenders,
    Links,
    Adapter,
    Packets,
    Switches,
    Dcqcn,
    Kernel
};
constexpr auto names(Topic /*tag*/) {
    using enum Topic;
    return std::to_array<Name<Topic>>({{Workload, "workload"},
                                       {Contenders, "contenders"},
                                       {Links, "links"},
                                       {Adapter, "adapter"},
                                       {Packets, "packets"},
                                       {Switches, "switches"},
                                       {Dcqcn, "dcqcn"},
                                       {Kernel, "kernel"}});
}

/// Where a value comes from.
enum class Basis : std::uint8_t { Setting, Observed, Source, Estimate };
constexpr auto names(Basis /*tag*/) {
    using enum Basis;
    return std::to_array<Name<Basis>>(
        {{Setting, "setting"}, {Observed, "observed"}, {Source, "source"}, {Estimate, "estimate"}});
}

/// Its name and its value are in no language.
struct Assumption {
    Topic topic{};
    std::string name{};
    std::string value{};
    Basis basis{};
    /// The source, or what an estimate rests on.
    std::string source{};
};

struct Report {
    Plan plan{};
    /// Step by step, and within a step in the order of the plan's contenders.
    std::vector<Run> runs{};
    /// Topic by topic.
    std::vector<Assumption> assumptions{};
    /// Then it has only the runs that had ended, and no assumptions.
    bool interrupted = false;

    std::span<const Run> runs_at(std::size_t step) const;
    /// Null if that contender did not take part.
    const Run* find(Contender contender, std::size_t step) const;
};

struct Options {
    /// Whether the runs of the featured step keep their first events.
    bool events = false;
    /// Enough to follow the start of any workload, in a file that opens at once.
    std::size_t most_events = 200'000;
    trace::Filter filter{};
    /// Ends the runs early, and then the report is `interrupted`.
    std::stop_token stop{};
    /// How many run at a time. The default is one for each core.
    std::optional<std::size_t> jobs{};
    /// None, or one for each contender at each step.
    std::span<Gauge> gauges{};
};

/// Uses all cores. The results do not depend on how many there are. Throws InputError for a fabric
/// on which the workload cannot be set up.
Report run(Plan plan, const Options& options = {});

} // namespace rdmalab::compare
