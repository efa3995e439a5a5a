#include "lessons/traffic/traffic.hpp"

#include "core/base/limits.hpp"
#include "sim/engine/pulse.hpp"
#include "sim/flow/flow_engine.hpp"
#include "sim/operator.hpp"
#include "sim/simulation.hpp"
#include "sim/traffic/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rdmalab::traffic {
namespace {

std::optional<std::string> flaw_of(const std::vector<Flow>& flows, std::size_t place,
                                   std::size_t hosts) {
    const Flow& flow = flows[place];
    if (flow.from.value >= hosts || flow.to.value >= hosts || flow.from == flow.to) {
        return "it must join two different hosts of the fabric";
    }
    if (flow.bytes && (*flow.bytes == 0 || *flow.bytes > largest_flow)) {
        return fmt::format("it must have from 1 to {} bytes", largest_flow);
    }
    if (flow.message_size == 0 || flow.message_size > largest_message) {
        return "its messages must have from 1 byte to 1 GiB";
    }
    if (flow.start < Duration{} || flow.start > latest_start) {
        return "it must start within a day";
    }
    if (std::ranges::any_of(flow.after, [&](auto i) { return i >= place || !flows[i].bytes; })) {
        return "it can wait only for earlier flows that have an end";
    }
    if (const auto shared = flow.connection;
        shared &&
        (*shared >= place || flows[*shared].from != flow.from || flows[*shared].to != flow.to)) {
        return "it can share only the connection of an earlier flow between the same hosts";
    }
    return std::nullopt;
}

void check_flows(const std::vector<Flow>& flows, const fabric::Fabric& fabric,
                 const Options& options) {
    if (flows.empty()) {
        throw InputError("traffic", "there are no flows");
    }
    const unsigned highest = fabric.has(LinkLayer::Ethernet) ? 7 : 15;
    for (std::size_t i = 0; i < flows.size(); ++i) {
        auto flaw = flaw_of(flows, i, fabric.hosts.size());
        if (flows[i].priority.value_or(0) > highest) {
            flaw = fmt::format("its priority is {}, and on this fabric the highest is {}",
                               *flows[i].priority, highest);
        }
        if (flaw) {
            throw InputError("flow " + name_of(flows, i), *flaw);
        }
    }
    if (!options.duration &&
        std::ranges::none_of(flows, [](const Flow& flow) { return flow.bytes.has_value(); })) {
        throw InputError("--duration", "no flow has an end, so say how long they are to run");
    }
    const auto connections = static_cast<std::size_t>(
        std::ranges::count_if(flows, [](const Flow& flow) { return !flow.connection; }));
    if (connections > limits::flows) {
        throw InputError("traffic", fmt::format("these flows need {} connections, and the most is "
                                                "{}; let fewer hosts take part with --senders",
                                                connections, limits::flows));
    }
}

/// Whether it describes the fabric as the flows find it, rather than an event of the run.
bool precedes_run(const fabric::Fault& fault) {
    return std::visit(
        [](const auto& kind) {
            if constexpr (requires { kind.after; }) {
                return kind.after == Duration{};
            } else {
                return false;
            }
        },
        fault);
}

void inject_faults(sim::Simulation& simulation, const Options& options, bool early) {
    for (const fabric::Fault& fault : options.faults) {
        if (precedes_run(fault) != early) {
            continue;
        }
        try {
            simulation.inject(fault);
        } catch (const InputError& error) {
            throw InputError("--fault " + to_text(fault), error.what());
        }
        if (early) {
            // A link that was degraded trains again, and one that was cut is routed around.
            simulation.operate().settle();
        }
    }
}

Totals totals_of(const sim::World& world) {
    const sim::Counters& counters = world.counters;
    Totals totals{.data_packet_hops = counters.data_packet_hops,
                  .buffer_drops = counters.buffer_drops,
                  .pause_frames = counters.pause_frames,
                  .credit_stalls = counters.credit_stalls,
                  .ecn_marks = counters.ecn_marks,
                  .cnps = counters.cnps,
                  .retransmitted_packets = counters.retransmitted_packets};
    for (const trace::Finding& finding : world.recorder.trace().findings) {
        if (finding.id == "out-of-sequence") {
            totals.out_of_sequence += finding.count;
        } else if (finding.id == "fault-loss" || finding.id == "fault-drop" ||
                   finding.id == "fault-corrupt") {
            totals.injected_drops += finding.count;
        }
    }
    totals.drops = counters.drops - totals.out_of_sequence;
    return totals;
}

Totals operator-(Totals a, const Totals& b) {
    for (const auto count :
         {&Totals::data_packet_hops, &Totals::drops, &Totals::buffer_drops, &Totals::injected_drops,
          &Totals::out_of_sequence, &Totals::pause_frames, &Totals::credit_stalls,
          &Totals::ecn_marks, &Totals::cnps, &Totals::retransmitted_packets}) {
        a.*count -= b.*count;
    }
    return a;
}

void run_until(sim::Engine& engine, Time time, sim::Pulse& pulse) {
    engine.at(time, [] {});
    while (engine.now() < time && pulse.goes_on(engine.now()) && engine.step(time)) {
    }
}

/// Returns false, with a finding, if flows are left that should have ended.
bool run_flows(sim::World& world, const sim::Generator& generator, Duration last_start,
               const Options& options, sim::Pulse& pulse) {
    sim::Engine& engine = world.engine;
    pulse.begin(Gauge::Phase::Running, engine.now(), [&, origin = engine.now()] {
        const auto time = static_cast<double>((engine.now() - origin).count());
        return std::max(generator.share_delivered(),
                        time / static_cast<double>(options.duration.value_or(forever).count()));
    });
    const auto goes_on = [&] {
        return (options.duration ? generator.awaits_any_flow() : generator.awaits_finite_flows()) &&
               pulse.goes_on(engine.now());
    };
    const Time limit = options.duration
                           ? deadline_after(engine.now(), *options.duration)
                           : deadline_after(engine.now() + last_start, options.time_limit);
    while (goes_on() && engine.step_waiting(limit)) {
    }
    if (!goes_on()) {
        return true;
    }
    if (options.duration) {
        run_until(engine, limit, pulse);
        return true;
    }
    sim::Site(world, std::nullopt, std::nullopt)
        .report({.id = engine.idle() ? "flows-stuck" : "flows-time-limit",
                 .details = {{"limit", options.time_limit}}});
    return false;
}

Duration finish_of(const std::vector<FlowResult>& results) {
    Duration first = forever;
    Duration last{};
    for (const FlowResult& result : results) {
        if (result.outcome != Outcome::Waiting) {
            first = std::min(first, result.started);
            last = std::max(last, result.ended);
        }
    }
    return first == forever ? Duration{} : last - first;
}

/// The models still refer to the rest, so only what is large is moved.
trace::Trace take_trace(sim::Simulation& simulation) {
    simulation.network().world().sampler.flush();
    simulation.trace(); // This brings its counters up to date.
    simulation.recorder().listen(false);
    trace::Trace& own = simulation.recorder().trace();
    auto events = std::exchange(own.events, {});
    auto samples = std::exchange(own.samples, {});
    auto counters = std::exchange(own.counters, {});
    trace::Trace taken = own;
    taken.counters = std::move(counters);
    taken.events = std::move(events);
    taken.samples = std::move(samples);
    return taken;
}

/// The fabric may be only half up, so no flow can be set up on it.
Report never_begun(Report report, sim::Simulation& simulation) {
    report.results.resize(report.flows.size());
    for (std::size_t i = 0; i < report.flows.size(); ++i) {
        report.results[i].transport = report.flows[i].transport.value_or(Transport::Rdma);
    }
    report.interrupted = true;
    report.trace = take_trace(simulation);
    return report;
}

Report run_as_fluid(Report report, sim::Simulation& simulation, const Options& options) {
    report.origin = simulation.now();
    simulation.recorder().start_window(report.origin);
    auto results = sim::fluid::run(simulation.network(), report.flows,
                                   {.qp = options.qp,
                                    .duration = options.duration,
                                    .time_limit = options.time_limit,
                                    .cancel = options.cancel,
                                    .gauge = options.gauge,
                                    .sample_period = options.recording.sample_period});
    report.results = std::move(results.flows);
    report.totals.data_packet_hops = results.data_packet_hops;
    report.finish = finish_of(report.results);
    report.interrupted = simulation.pulse().is_cancelled();
    report.passed = !results.is_cut && !report.interrupted && report.count(Outcome::Failed) == 0;
    report.trace = take_trace(simulation);
    return report;
}

} // namespace

Report run(fabric::Fabric fabric, std::vector<Flow> flows, const Options& options) {
    check_flows(flows, fabric, options);
    if (options.engine == Engine::Flow) {
        sim::fluid::check(fabric, options.faults);
    }
    Report report{.engine = options.engine, .flows = std::move(flows)};
    trace::RecordingOptions recording = options.recording;
    recording.filter.origin = forever;
    sim::Simulation simulation(std::move(fabric), {.seed = options.seed,
                                                   .recording = recording,
                                                   .find_hazards = false,
                                                   .cancel = options.cancel,
                                                   .gauge = options.gauge});
    sim::Pulse& pulse = simulation.pulse();
    if (pulse.is_cancelled()) {
        return never_begun(std::move(report), simulation);
    }
    sim::World& world = simulation.network().world();
    sim::Engine& engine = world.engine;
    inject_faults(simulation, options, true);

    pulse.begin(Gauge::Phase::Connecting, engine.now());
    if (options.engine == Engine::Flow) {
        return run_as_fluid(std::move(report), simulation, options);
    }
    sim::Generator generator(simulation.network(), report.flows, options.qp);
    while (!generator.is_set_up() && pulse.goes_on(engine.now()) && engine.step_waiting()) {
    }
    const auto period = options.recording.sample_period;
    if (period && engine.now() % *period != Duration{}) {
        // So that the flows' sample periods are the ports'.
        run_until(engine, (engine.now() / *period + 1) * *period, pulse);
    }
    report.origin = engine.now();
    simulation.recorder().start_window(report.origin);
    const Totals before = totals_of(world);
    inject_faults(simulation, options, false);
    generator.start(period);
    const Duration last_start = std::ranges::max(report.flows, {}, &Flow::start).start;
    const bool has_ended_well = run_flows(world, generator, last_start, options, pulse);

    report.results = generator.finish();
    report.totals = totals_of(world) - before;
    for (const FlowResult& result : report.results) {
        report.totals.timeouts += result.timeouts;
    }
    report.finish = finish_of(report.results);
    report.interrupted = pulse.has_stopped();
    report.passed = has_ended_well && !report.interrupted && report.count(Outcome::Failed) == 0;
    report.unused_faults = simulation.unused_faults();
    report.trace = take_trace(simulation);
    return report;
}

} // namespace rdmalab::traffic
