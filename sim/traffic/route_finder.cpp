#include "sim/traffic/route_finder.hpp"

#include "sim/adapter/addressing/gid_table.hpp"

#include <algorithm>
#include <limits>

namespace rdmalab::sim {
namespace {

constexpr Passage no_distance{.gbps = std::numeric_limits<double>::max()};

Passage operator+(const Passage& a, const Passage& b) {
    return {a.latency + b.latency, std::min(a.gbps, b.gbps), std::min(a.mtu, b.mtu)};
}

bool has_link(const Port& port) {
    return port.peer() != nullptr && port.physical_state() == PhysicalState::LinkUp;
}

/// Through the node, if it is a switch, and over the port's cable.
Passage leaving_by(const Port& port) {
    return {port.node().cut_through_latency().value_or(Duration{}) + port.serializer().delay(),
            port.serializer().rate().gbps(),
            port.is_ethernet() ? Mtu::Bytes4096 : port.settings().neighbor_mtu};
}

Duration time_at(double gbps, double bytes) {
    return std::chrono::duration_cast<Duration>(
        std::chrono::duration<double, std::nano>(8 * bytes / gbps));
}

} // namespace

Duration PortPair::ideal_time(std::uint64_t bytes, Stream::Framing framing,
                              traffic::Transport transport) const {
    using fabric::PcieSlot;
    const auto& sender = dynamic_cast<const Adapter&>(from->node());
    const auto& receiver = dynamic_cast<const Adapter&>(to->node());
    const auto over_pcie = [](const Adapter& adapter, std::uint64_t transactions) {
        const PcieSlot slot = adapter.profile().trained_in(adapter.description().pcie);
        return time_at(slot.transaction_rate().gbps(), static_cast<double>(transactions));
    };
    const std::uint64_t packets = (bytes + framing.payload - 1) / framing.payload;
    const Duration streaming =
        std::max({time_at(passage.gbps, static_cast<double>(bytes + packets * framing.overhead)),
                  over_pcie(sender, PcieSlot::read_completion_bytes(bytes)),
                  over_pcie(receiver, PcieSlot::write_bytes(bytes))});
    const Profile& near = sender.profile();
    const Profile& far = receiver.profile();
    const Duration fetch = near.blueflame_gathers ? Duration{} : near.dma_read;
    const Duration there = near.post + near.ring + near.doorbell + fetch + near.dma_read +
                           near.transmit_pipeline + streaming + passage.latency +
                           far.receive_pipeline;
    return transport == traffic::Transport::Tcp ? there + far.dma_write
                                                : there + far.transmit_pipeline + passage.latency +
                                                      near.receive_pipeline + near.dma_write;
}

RouteFinder::RouteFinder(Network& network) : network_(network) {
    std::vector<const Node*> switches;
    for (std::size_t i = 0; i < network.world().fabric().nodes.size(); ++i) {
        places_.push_back(static_cast<std::uint32_t>(switches.size()));
        if (const Node& node = network.node(id_at<NodeId>(i)); node.is_switch()) {
            switches.push_back(&node);
        }
    }
    for (const Node* node : switches) {
        std::vector<Exit>& exits = exits_.emplace_back();
        for (const Port& port : node->ports()) {
            if (has_link(port) && port.peer()->node().is_switch()) {
                exits.push_back({places_[port.peer()->node().id().value], leaving_by(port)});
            }
        }
    }
}

std::vector<Port*> RouteFinder::ports_of(HostId host, bool for_rdma) const {
    std::vector<Port*> ports;
    for (const NodeId id : network_.world().fabric()[host].adapters) {
        for (Port& port : network_.node(id).ports()) {
            if (port.peer() != nullptr && (!for_rdma || has_rdma(port))) {
                ports.push_back(&port);
            }
        }
    }
    return ports;
}

bool RouteFinder::share_rdma(HostId a, HostId b) const {
    const std::vector<Port*> theirs = ports_of(b, true);
    return std::ranges::any_of(ports_of(a, true), [&](const Port* own) {
        return std::ranges::count(theirs, own->is_ethernet(), &Port::is_ethernet) > 0;
    });
}

std::optional<PortPair> RouteFinder::find(HostId from, HostId to, bool for_rdma) {
    std::optional<PortPair> found;
    const std::vector<Port*> targets = ports_of(to, for_rdma);
    for (Port* source : ports_of(from, for_rdma)) {
        for (Port* target : targets) {
            if (const auto passage = between(*source, *target)) {
                const PortPair pair{source, target, *passage};
                if (pair.is_active()) {
                    return pair;
                }
                found = found.value_or(pair);
            }
        }
    }
    return found;
}

std::optional<Passage> RouteFinder::between(const Port& from, const Port& to) {
    if (!has_link(from) || !has_link(to)) {
        return std::nullopt;
    }
    if (from.peer() == &to) {
        return leaving_by(from);
    }
    const Node& first = from.peer()->node();
    const Node& last = to.peer()->node();
    if (!first.is_switch() || !last.is_switch()) {
        return std::nullopt;
    }
    const auto& middle = from_switch(first)[places_[last.id().value]];
    return middle ? std::optional(leaving_by(from) + *middle + leaving_by(*to.peer()))
                  : std::nullopt;
}

const RouteFinder::Passages& RouteFinder::from_switch(const Node& start) {
    const auto [entry, is_new] = known_.try_emplace(start.id(), exits_.size());
    Passages& passages = entry->second;
    if (!is_new) {
        return passages;
    }
    std::vector<std::uint32_t> reached{places_[start.id().value]};
    std::vector<std::uint32_t> hops(exits_.size(), UINT32_MAX);
    passages[reached.front()] = no_distance;
    hops[reached.front()] = 0;
    for (std::size_t i = 0; i < reached.size(); ++i) {
        const std::uint32_t here = reached[i];
        const Passage so_far = passages[here].value();
        for (const auto& [next, passage] : exits_[here]) {
            if (hops[next] <= hops[here]) {
                continue;
            }
            const Passage onward = so_far + passage;
            if (auto& best = passages[next]) {
                // Of equally short ways it takes the best time, and an MTU that all of them pass.
                best = {std::min(best->latency, onward.latency), std::max(best->gbps, onward.gbps),
                        std::min(best->mtu, onward.mtu)};
            } else {
                best = onward;
                hops[next] = hops[here] + 1;
                reached.push_back(next);
            }
        }
    }
    return passages;
}

} // namespace rdmalab::sim
