// Workloads that run a ring all-reduce among all the hosts of a fabric.

#include "lessons/format/definition.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"
#include "lessons/traffic/patterns.hpp"
#include "lessons/traffic/traffic.hpp"
#include "lessons/workloads/workloads.hpp"
#include "sim/flow/flow_engine.hpp"
#include "sim/simulation.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

std::string order_of(const Arguments& arguments) {
    return arguments.find("order") != nullptr ? arguments.choice("order", {"racks", "shuffled"})
                                              : "racks";
}

std::vector<HostId> ring_of(const fabric::Fabric& fabric, const Arguments& arguments) {
    std::vector<HostId> hosts = traffic::cabled_hosts(fabric);
    if (hosts.size() < 2) {
        arguments.at("workload").fail("a ring takes 2 hosts or more");
    }
    return order_of(arguments) == "racks"
               ? hosts
               : traffic::shuffled(std::move(hosts), arguments.number("seed", 1, 0, UINT32_MAX));
}

/// No byte of these is kept, so they may be far larger than a lesson's other sizes.
std::uint64_t buffer_of(const Arguments& arguments, std::uint64_t most) {
    constexpr std::uint64_t least = 1U << 16U;
    const json::Value given = arguments.value("size", "1MB");
    const auto bytes = parse_size(given.text());
    if (!bytes || *bytes < least || *bytes > most) {
        given.fail(
            fmt::format("'{}' is not a size from 64KiB to {}MiB", given.text(), most >> 20U));
    }
    return *bytes;
}

/// What one host has sent over all its QPs, which lie side by side among the results.
double gbps_of_host(std::span<const traffic::FlowResult> own) {
    traffic::FlowResult all;
    for (const traffic::FlowResult& result : own) {
        all.delivered += result.delivered;
        all.ended = std::max(all.ended, result.ended);
    }
    return all.gbps();
}

json::Value ring_row(const fabric::Fabric& fabric, const sim::fluid::Results& results,
                     std::size_t qps) {
    std::vector<double> rates;
    for (std::size_t first = 0; first < results.flows.size(); first += qps) {
        rates.push_back(gbps_of_host(std::span(results.flows).subspan(first, qps)));
    }
    std::ranges::sort(rates);
    std::uint32_t most = 0;
    std::size_t trunks = 0;
    std::size_t idle = 0;
    for (const fabric::Link& link : fabric.links) {
        if (fabric[link.a.node].host || fabric[link.b.node].host) {
            continue;
        }
        for (const fabric::PortRef end : {link.a, link.b}) {
            const auto used = results.connections.find(end);
            most = used != results.connections.end() ? std::max(most, used->second) : most;
            idle += used == results.connections.end() ? 1 : 0;
            ++trunks;
        }
    }
    const Duration time = std::ranges::max(results.flows, {}, &traffic::FlowResult::ended).ended;
    return json::Object{{"time", to_text(time)},
                        {"slowest", fmt::format("{:.1f}", rates.front())},
                        {"median", fmt::format("{:.1f}", rates[rates.size() / 2])},
                        {"fastest", fmt::format("{:.1f}", rates.back())},
                        {"most", most},
                        {"idle", trunks > 0 ? 100 * idle / trunks : 0}};
}

} // namespace

json::Value streamed_ring(Stage& stage, const Arguments& arguments) {
    constexpr std::uint32_t most_qps = 16;
    constexpr std::size_t most_samples = 16'000;
    const std::vector<HostId> ring = ring_of(stage.fabric(), arguments);
    const std::uint64_t n = ring.size();
    const std::uint32_t qps = arguments.number("qps", 1, 1, most_qps);
    const std::uint64_t bytes = buffer_of(arguments, std::uint64_t{1} << 32U) * 2 * (n - 1) / n;
    std::vector<traffic::Flow> flows;
    for (std::size_t i = 0; i < n; ++i) {
        flows.insert(flows.end(), qps,
                     {.from = ring[i], .to = ring[(i + 1) % n], .bytes = bytes / qps});
    }
    const auto results = blaming(arguments.at("workload"), [&] {
        return sim::fluid::run(stage.simulation()->network(), flows,
                               {.sample_period = 10us, .most_samples = most_samples});
    });
    json::Value rows = json::Object{};
    rows.add(order_of(arguments), ring_row(stage.fabric(), results, qps));
    return rows;
}

json::Value all_reduce_cases(Stage& stage, const Arguments& arguments) {
    constexpr Duration period = 25us;
    const std::vector<HostId> ring = ring_of(stage.fabric(), arguments);
    const std::uint64_t bytes = buffer_of(arguments, std::uint64_t{16} << 20U);
    json::Value rows = json::Object{};
    for (const auto& [name, engine] : arguments.at("cases").object()) {
        const traffic::Options options{.engine = json::from_json<traffic::Engine>(engine),
                                       .seed = stage.trace().seed,
                                       .recording = {.sample_period = period},
                                       .cancel = stage.cancel()};
        const traffic::Report report = blaming(arguments.at("workload"), [&] {
            return traffic::run(stage.fabric(), traffic::ring_allreduce(ring, bytes), options);
        });
        stage.note_delivery(name, report, period);
        const auto of_packets = [&](std::uint64_t count) {
            return options.engine == traffic::Engine::Packet ? json::Value(count)
                                                             : json::Value("-");
        };
        rows.add(name, json::Object{{"time", to_text(report.finish)},
                                    {"pause_frames", of_packets(report.totals.pause_frames)},
                                    {"ecn_marks", of_packets(report.totals.ecn_marks)},
                                    {"cnps", of_packets(report.totals.cnps)}});
    }
    return rows;
}

} // namespace rdmalab::lessons
