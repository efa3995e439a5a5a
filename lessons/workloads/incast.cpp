// A workload that runs one incast on several fabrics, as `rdmalab traffic` would.

#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"
#include "lessons/traffic/patterns.hpp"
#include "lessons/traffic/traffic.hpp"
#include "lessons/workloads/workloads.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

HostId host_named(const fabric::Fabric& fabric, const json::Value& name) {
    return blaming(name, [&] { return fabric.find_host(name.string()); });
}

/// The bystander, if there is one, comes last.
std::vector<traffic::Flow> incast_flows(const fabric::Fabric& fabric, const Arguments& arguments) {
    std::vector<HostId> hosts{host_named(fabric, arguments.value("to", "h0"))};
    for (const json::Value& sender : one_or_many(arguments.find("from"))) {
        hosts.push_back(host_named(fabric, sender));
    }
    if (arguments.find("from") == nullptr) {
        for (const HostId host : traffic::cabled_hosts(fabric)) {
            if (host != hosts.front()) {
                hosts.push_back(host);
            }
        }
    }
    const bool is_endless = arguments.find("for") != nullptr;
    auto flows = traffic::incast(
        hosts, is_endless ? std::nullopt
                          : std::optional<std::uint64_t>(arguments.size("size", 512 * 1024, 1)));
    if (const json::Value* bystander = arguments.find("bystander")) {
        bystander->allow_only({"from", "to"});
        flows.push_back({.from = host_named(fabric, bystander->at("from")),
                         .to = host_named(fabric, bystander->at("to"))});
    }
    return flows;
}

/// In the second half of the run, once the buffers have filled and the rates have had time to move.
double late_gbps_of(const traffic::FlowResult& flow, Duration period) {
    const Duration half = flow.ended / 2 / period * period;
    std::uint64_t before = 0;
    for (const traffic::Progress& progress : flow.progress) {
        before = progress.time <= half ? progress.delivered : before;
    }
    const std::chrono::duration<double, std::nano> time = flow.ended - half;
    return time.count() > 0 ? 8.0 * static_cast<double>(flow.delivered - before) / time.count() : 0;
}

std::uint32_t longest_queue_in(const trace::Trace& trace) {
    std::uint32_t longest = 0;
    for (const trace::PortSample& sample : trace.samples) {
        for (const trace::LaneSample& lane : sample.lanes) {
            longest =
                trace.fabric[sample.port.node].host ? longest : std::max(longest, lane.queued);
        }
    }
    return longest;
}

json::Value incast_row(Stage& stage, const std::string& name, fabric::Fabric fabric,
                       const Arguments& arguments) {
    constexpr Duration period = 25us;
    constexpr std::uint32_t longest_timeout = 20;
    traffic::Options options{.seed = stage.trace().seed,
                             .recording = {.sample_period = period},
                             .cancel = stage.cancel()};
    options.qp.timeout = static_cast<std::uint8_t>(
        arguments.number("ack_timeout", options.qp.timeout, 1, longest_timeout));
    if (arguments.find("for") != nullptr) {
        options.duration = std::max(arguments.time("for", 1ms, 100ms), 2 * period);
    }
    auto flows = incast_flows(fabric, arguments);
    const traffic::Report report = traffic::run(std::move(fabric), std::move(flows), options);
    stage.note_delivery(name, report, period);

    const std::size_t senders =
        report.results.size() - (arguments.find("bystander") != nullptr ? 1 : 0);
    double gbps = 0;
    for (std::size_t i = 0; i < senders; ++i) {
        gbps += late_gbps_of(report.results[i], period);
    }
    const auto& findings = report.trace.findings;
    const auto first = std::ranges::find_if(findings, [](const trace::Finding& each) {
        return each.severity >= trace::Severity::Warning;
    });
    const traffic::Totals& totals = report.totals;
    return json::Object{
        {"time", to_text(report.finish)},
        {"incast", options.duration ? fmt::format("{:.1f}", gbps) : "-"},
        {"bystander", senders < report.results.size()
                          ? fmt::format("{:.1f}", late_gbps_of(report.results.back(), period))
                          : "-"},
        {"failed", report.count(traffic::Outcome::Failed)},
        {"peak_queue_kib", longest_queue_in(report.trace) / 1024},
        {"drops", totals.drops},
        {"retransmitted_packets", totals.retransmitted_packets},
        {"timeouts", totals.timeouts},
        {"pause_frames", totals.pause_frames},
        {"ecn_marks", totals.ecn_marks},
        {"cnps", totals.cnps},
        {"cause", first != findings.end() ? first->id : "-"}};
}

} // namespace

json::Value incast_cases(Stage& stage, const Arguments& arguments) {
    arguments.refuse_both("for", "size");
    json::Value rows = json::Object{};
    for (const json::Member& one : arguments.at("cases").object()) {
        fabric::Fabric changed = change_fabric(stage.fabric(), one.value, stage.lesson());
        rows.add(one.key, blaming(arguments.at("workload"), [&] {
                     return incast_row(stage, one.key, std::move(changed), arguments);
                 }));
    }
    return rows;
}

} // namespace rdmalab::lessons
