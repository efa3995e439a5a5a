#include "sim/flow/flow_engine.hpp"

#include "core/fabric/switch_settings.hpp"
#include "sim/flow/loads.hpp"
#include "sim/flow/refusals.hpp"
#include "sim/flow/solver.hpp"
#include "sim/traffic/generator.hpp"
#include "sim/traffic/rdma_stream.hpp"

#include <algorithm>

namespace rdmalab::sim::fluid {
namespace {

using traffic::Flow;
using traffic::FlowResult;

/// The flows that open a connection. Each gets a line.
std::vector<Flow> openers_among(const std::vector<Flow>& flows, Network& network, Plan& plan) {
    const RouteFinder finder(network);
    const fabric::Fabric& fabric = network.world().fabric();
    std::vector<Flow> openers;
    for (const Flow& flow : flows) {
        if (flow.connection) {
            plan.line_of.push_back(plan.line_of[*flow.connection]);
            continue;
        }
        if (flow.transport == traffic::Transport::Tcp ||
            (!flow.transport && !finder.share_rdma(flow.from, flow.to))) {
            refuse(fmt::format("the flow from {} to {}{}", fabric[flow.from].name,
                               fabric[flow.to].name,
                               flow.transport ? "" : ", which have no RDMA in common"),
                   "TCP, whose rate comes of loss and of the kernel's CPU time");
        }
        plan.line_of.push_back(static_cast<std::uint32_t>(openers.size()));
        openers.emplace_back(flow).after.clear();
    }
    return openers;
}

/// The port that would drop the line's packets, or whose node would.
const Port* obstacle_to(const Line& line, const Packet& packet, std::uint64_t largest) {
    if (line.route.end == nullptr) {
        const Port* last = line.route.exits.back();
        return last->state() == PortState::Active ? last->peer() : last;
    }
    if (!packet.frame) {
        return pkeys_match(packet.bth().pkey, line.route.end->pkeys().at(0)) ? nullptr
                                                                             : line.route.end;
    }
    const std::uint64_t inside = line.wire_bytes_for(largest) - wire::frame_spacing -
                                 wire::mac_header_size - wire::fcs_size -
                                 (packet.frame->tag ? wire::vlan_tag_size : 0);
    for (const Port* exit : line.route.exits) {
        if (const Node& next = exit->peer()->node();
            next.is_switch() && inside > fabric::switch_settings(next.description()).switch_mtu) {
            return exit->peer();
        }
    }
    return nullptr;
}

Line line_for(const Flow& flow, const Generator::Opened& opened, Network& network) {
    if (opened.rdma == nullptr) {
        return {.finding = opened.finding};
    }
    const PacketPtr packet = opened.rdma->qp().make_packet(std::nullopt);
    Line line{.stream = opened.rdma,
              .ports = opened.ports,
              .route = route_of(*packet, opened.ports, network),
              .framing = opened.rdma->framing(),
              .message_size = flow.message_size};
    const std::uint64_t largest = std::min<std::uint64_t>(
        {flow.bytes.value_or(UINT64_MAX), flow.message_size, line.framing.payload});
    if (const Port* obstacle = obstacle_to(line, *packet, largest)) {
        World& world = network.world();
        return {.finding = Site(world, flow.from, std::nullopt)
                               .report({.id = "flow-blocked",
                                        .details = {{"peer", world.fabric()[flow.to].name},
                                                    {"end", obstacle->name()}}},
                                       {}, 1)};
    }
    if (packet->frame) {
        refuse_lossy(line.route, *packet->frame);
    }
    return line;
}

/// The payload among the first `sent` bytes that a flow puts on the wire.
std::uint64_t payload_of(const Flow& flow, const Line& line, std::uint64_t sent) {
    const std::uint64_t bytes = flow.bytes.value_or(line.message_size);
    const std::uint64_t wire = line.wire_bytes_for(bytes);
    return sent == wire
               ? bytes
               : static_cast<std::uint64_t>(static_cast<double>(sent) * static_cast<double>(bytes) /
                                            static_cast<double>(wire));
}

FlowResult result_of(const Flow& flow, const Line& line, const Channel& channel, const Fate& fate,
                     Time end) {
    FlowResult result;
    if (line.stream != nullptr && flow.bytes) {
        result.ideal = line.ports.ideal_time(*flow.bytes, line.framing, traffic::Transport::Rdma);
    }
    if (fate.began == forever) {
        return result;
    }
    result.started = result.ended = fate.began;
    if (line.stream == nullptr) {
        result.outcome = traffic::Outcome::Failed;
        result.finding = line.finding;
        return result;
    }
    const Time completed = deadline_after(fate.sent, channel.completion);
    result.outcome = completed <= end ? traffic::Outcome::Completed : traffic::Outcome::Running;
    result.ended = std::min(completed, end);
    result.delivered = payload_of(flow, line, fate.bytes);
    return result;
}

void add_progress(std::vector<FlowResult>& results, const std::vector<Flow>& flows,
                  const Plan& plan, const Answer& answer) {
    const auto add = [&](std::size_t flow, Time time, std::uint64_t delivered) {
        auto& progress = results[flow].progress;
        if (!progress.empty() && progress.back().time == time) {
            progress.back().delivered = delivered;
        } else if (delivered > (progress.empty() ? 0 : progress.back().delivered)) {
            progress.push_back({time, delivered});
        }
    };
    for (const Mark& mark : answer.marks) {
        const Line& line = plan.lines[plan.line_of[mark.transfer]];
        add(mark.transfer, mark.time, payload_of(flows[mark.transfer], line, mark.bytes));
    }
    const Duration period = answer.ending.period;
    for (std::size_t i = 0; i < flows.size(); ++i) {
        const Time last = std::min(answer.fates[i].sent, answer.ending.time);
        add(i, (last + period - Duration{1}) / period * period, results[i].delivered);
    }
}

Job::Terms terms_for(const std::vector<Flow>& flows, const Settings& settings, std::size_t series) {
    constexpr std::size_t fewest_periods = 4;
    constexpr std::size_t most_periods = 512;
    return {.limit = settings.duration.value_or(deadline_after(
                std::ranges::max(flows, {}, &Flow::start).start, settings.time_limit)),
            .period = settings.sample_period.value_or(Duration{}),
            .most_periods = static_cast<std::int64_t>(
                std::clamp(settings.most_samples / series, fewest_periods, most_periods))};
}

} // namespace

void check(const fabric::Fabric& fabric, const std::vector<fabric::Fault>& faults) {
    std::ranges::for_each(faults, refuse_fault);
    refuse_packet_settings(fabric);
    find_worker();
}

Results run(Network& network, const std::vector<Flow>& flows, const Settings& settings) {
    World& world = network.world();
    check(world.fabric());
    Plan plan;
    const std::vector<Flow> openers = openers_among(flows, network, plan);
    // The same calls in the same order give the QPs the same numbers, and so ECMP the same hashes.
    const Generator generator(network, openers, settings.qp);
    Results results;
    for (std::size_t i = 0; i < openers.size(); ++i) {
        plan.lines.push_back(line_for(openers[i], generator.opened(i), network));
        for (const Port* exit : plan.lines.back().route.exits) {
            ++results.connections[exit->ref()];
        }
    }

    const std::size_t series = std::max(results.connections.size(), plan.lines.size());
    Job job = make_job(plan, flows, settings.qp.depth, terms_for(flows, settings, series),
                       settings.duration.has_value());
    const Answer answer = solve(find_worker(), job, settings.cancel, settings.gauge);

    results.flows.reserve(flows.size());
    for (std::size_t i = 0; i < flows.size(); ++i) {
        const Line& line = plan.lines[plan.line_of[i]];
        const FlowResult& result = results.flows.emplace_back(result_of(
            flows[i], line, job.channels[plan.line_of[i]], answer.fates[i], answer.ending.time));
        if (result.delivered > 0) {
            results.data_packet_hops +=
                line.packets_for(result.delivered) * line.route.exits.size();
        }
    }
    if (answer.ending.period > Duration{}) {
        add_progress(results.flows, flows, plan, answer);
    }
    world.recorder.set_counter("flow_engine", 1);
    record_loads(world, plan, answer);
    const Time end = world.engine.now() + answer.ending.time;
    if (world.recorder.listening()) {
        record_flows(world, plan, results.flows);
    }
    results.is_cut = answer.ending.is_cut && !settings.duration;
    if (results.is_cut) {
        world.recorder.report({.id = "flows-time-limit",
                               .severity = Severity::Error,
                               .details = {{"limit", settings.time_limit}},
                               .time = end});
    } else if (std::ranges::count(results.flows, traffic::Outcome::Running, &FlowResult::outcome) >
               0) {
        // No completion shows where such a run ends.
        world.recorder.report({.id = "flows-stopped",
                               .severity = Severity::Note,
                               .details = {{"after", answer.ending.time}},
                               .time = end});
    }
    return results;
}

} // namespace rdmalab::sim::fluid
