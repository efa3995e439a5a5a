#include "lessons/traffic/patterns.hpp"

#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "sim/engine/random.hpp"

#include <fmt/core.h>

#include <utility>

namespace rdmalab::traffic {
namespace {

void check_size(Pattern pattern, std::size_t hosts, std::size_t flows) {
    if (hosts < 2) {
        throw InputError(to_text(pattern), fmt::format("it takes 2 hosts or more, and there {}",
                                                       hosts == 1 ? "is only 1" : "are none"));
    }
    const std::size_t most =
        pattern == Pattern::RingAllReduce ? limits::all_reduce_steps : limits::flows;
    if (flows > most) {
        throw InputError(to_text(pattern),
                         fmt::format("among {} hosts it is {} flows, and the most is {}; let fewer "
                                     "take part with --senders",
                                     hosts, flows, most));
    }
}

} // namespace

std::vector<HostId> cabled_hosts(const fabric::Fabric& fabric) {
    std::vector<bool> has_cable(fabric.hosts.size());
    for (const fabric::Link& link : fabric.links) {
        for (const NodeId end : {link.a.node, link.b.node}) {
            if (const auto host = fabric[end].host) {
                has_cable[host->value] = true;
            }
        }
    }
    std::vector<HostId> hosts;
    for (std::size_t i = 0; i < has_cable.size(); ++i) {
        if (has_cable[i]) {
            hosts.push_back(id_at<HostId>(i));
        }
    }
    return hosts;
}

std::vector<HostId> shuffled(std::vector<HostId> hosts, std::uint64_t seed) {
    sim::Random random(seed, 0x7368'7566);
    for (auto left = static_cast<std::uint32_t>(hosts.size()); left > 1; --left) {
        std::swap(hosts[left - 1], hosts[random.below(left)]);
    }
    return hosts;
}

std::vector<Flow> permutation(const std::vector<HostId>& hosts, std::optional<std::uint64_t> bytes,
                              std::uint64_t seed) {
    check_size(Pattern::Permutation, hosts.size(), hosts.size());
    // Sattolo's shuffle leaves no host in its place.
    sim::Random random(seed, 0x7065'726d);
    std::vector<HostId> targets = hosts;
    for (auto i = static_cast<std::uint32_t>(targets.size() - 1); i > 0; --i) {
        std::swap(targets[i], targets[random.below(i)]);
    }
    std::vector<Flow> flows;
    flows.reserve(hosts.size());
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        flows.push_back({.from = hosts[i], .to = targets[i], .bytes = bytes});
    }
    return flows;
}

std::vector<Flow> incast(const std::vector<HostId>& hosts, std::optional<std::uint64_t> bytes) {
    check_size(Pattern::Incast, hosts.size(), hosts.size());
    std::vector<Flow> flows;
    for (std::size_t i = 1; i < hosts.size(); ++i) {
        flows.push_back({.from = hosts[i], .to = hosts.front(), .bytes = bytes});
    }
    return flows;
}

std::vector<Flow> all_to_all(const std::vector<HostId>& hosts, std::optional<std::uint64_t> bytes) {
    const std::size_t n = hosts.size();
    check_size(Pattern::AllToAll, n, n * (n - 1));
    std::vector<Flow> flows;
    flows.reserve(n * (n - 1));
    for (std::size_t i = 0; i < n; ++i) {
        // Each begins with its neighbour, as MPI's do, so that not all turn to one host at once.
        for (std::size_t ahead = 1; ahead < n; ++ahead) {
            flows.push_back({.from = hosts[i], .to = hosts[(i + ahead) % n], .bytes = bytes});
        }
    }
    return flows;
}

std::vector<Flow> ring_allreduce(const std::vector<HostId>& hosts, std::uint64_t bytes) {
    const std::size_t n = hosts.size();
    const std::size_t steps = 2 * (n - 1);
    check_size(Pattern::RingAllReduce, n, n * steps);
    if (bytes < n) {
        throw InputError("--bytes", fmt::format("{} hosts cannot share a buffer of {} bytes; give "
                                                "at least one for each",
                                                n, bytes));
    }
    std::vector<Flow> flows;
    flows.reserve(n * steps);
    for (std::size_t step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < n; ++i) {
            const std::size_t piece = (i + 2 * n - step) % n;
            Flow& flow = flows.emplace_back(Flow{.from = hosts[i],
                                                 .to = hosts[(i + 1) % n],
                                                 .bytes = bytes / n + (piece < bytes % n ? 1 : 0)});
            if (step > 0) {
                flow.after = {(step - 1) * n + (i + n - 1) % n};
                flow.connection = i;
            }
        }
    }
    return flows;
}

} // namespace rdmalab::traffic
