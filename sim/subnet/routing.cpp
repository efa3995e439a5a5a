#include "sim/subnet/subnet.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

constexpr unsigned unreachable = ~0U;

/// The hops from `origin` to each vertex. Only switches pass packets on.
std::vector<unsigned> distances_from(const Subnet& subnet, std::size_t origin) {
    std::vector<unsigned> hops(subnet.vertices.size(), unreachable);
    std::vector<std::size_t> frontier{origin};
    hops[origin] = 0;
    for (std::size_t i = 0; i < frontier.size(); ++i) {
        for (const auto& port : subnet.vertices[frontier[i]].ports) {
            if (port.neighbour && hops[port.neighbour->vertex] == unreachable) {
                hops[port.neighbour->vertex] = hops[frontier[i]] + 1;
                if (subnet.vertices[port.neighbour->vertex].is_switch()) {
                    frontier.push_back(port.neighbour->vertex);
                }
            }
        }
    }
    return hops;
}

/// The ports of a vertex that lead one hop nearer to where `hops` was measured from.
std::vector<PortNumber> ports_towards(const Subnet& subnet, std::size_t from,
                                      const std::vector<unsigned>& hops) {
    std::vector<PortNumber> nearer;
    const auto& ports = subnet.vertices[from].ports;
    for (std::size_t number = 1; number < ports.size(); ++number) {
        const auto& neighbour = ports[number].neighbour;
        if (neighbour && hops[neighbour->vertex] < hops[from]) {
            nearer.push_back(static_cast<PortNumber>(number));
        }
    }
    return nearer;
}

/// The LIDs that a switch delivers itself: its own and its adapters', each with its port.
std::vector<std::pair<Lid, PortNumber>> destinations_at(const Subnet& subnet,
                                                        const Subnet::Vertex& last) {
    std::vector<std::pair<Lid, PortNumber>> destinations{{last.lid, 0}};
    for (std::size_t number = 1; number < last.ports.size(); ++number) {
        const auto& neighbour = last.ports[number].neighbour;
        if (neighbour && !subnet.vertices[neighbour->vertex].is_switch()) {
            destinations.emplace_back(subnet.vertices[neighbour->vertex].lid, number);
        }
    }
    return destinations;
}

} // namespace

std::vector<ForwardingTable> route_min_hop(const Subnet& subnet) {
    const auto& vertices = subnet.vertices;
    const Lid top = std::ranges::max_element(vertices, {}, &Subnet::Vertex::lid)->lid;
    std::vector<ForwardingTable> tables(vertices.size());
    std::vector<std::vector<unsigned>> load(vertices.size());
    std::vector<std::size_t> switches;
    for (std::size_t v = 0; v < vertices.size(); ++v) {
        if (vertices[v].is_switch()) {
            switches.push_back(v);
            tables[v].assign(top.value + 1U, wire::ForwardingBlock::no_route);
            load[v].resize(vertices[v].ports.size());
        }
    }
    // All the LIDs at one switch share their shortest paths, so one search serves them all.
    for (const std::size_t last : switches) {
        const auto hops = distances_from(subnet, last);
        const auto destinations = destinations_at(subnet, vertices[last]);
        for (const std::size_t from : switches) {
            const auto choices = ports_towards(subnet, from, hops);
            for (const auto& [lid, final_port] : destinations) {
                if (from == last) {
                    tables[from][lid.value] = final_port;
                } else if (!choices.empty()) {
                    const PortNumber out =
                        std::ranges::min(choices, {}, [&](PortNumber p) { return load[from][p]; });
                    tables[from][lid.value] = out;
                    load[from][out] += final_port == 0 ? 0 : 1;
                }
            }
        }
    }
    return tables;
}

std::vector<std::vector<PortNumber>> multicast_tree(const Subnet& subnet,
                                                    const std::vector<std::size_t>& members) {
    std::vector<std::vector<PortNumber>> tree(subnet.vertices.size());
    if (members.empty()) {
        return tree;
    }
    const auto hops = distances_from(subnet, members.front());
    const auto join = [&](std::size_t vertex, PortNumber port) {
        if (std::ranges::count(tree[vertex], port) == 0) {
            tree[vertex].push_back(port);
        }
    };
    // Each member climbs towards the first, always by the lowest port, so paths merge for good.
    for (std::size_t vertex : members) {
        for (auto up = ports_towards(subnet, vertex, hops); !up.empty();
             up = ports_towards(subnet, vertex, hops)) {
            const auto parent =
                subnet.vertices[vertex].ports[up.front()].neighbour.value_or(Subnet::Neighbour{});
            join(vertex, up.front());
            join(parent.vertex, parent.port);
            vertex = parent.vertex;
        }
    }
    // A lone member's switch must still know the group.
    const Subnet::Vertex& root = subnet.vertices[members.front()];
    if (const auto& next = root.ports[root.addressed_port()].neighbour) {
        join(next->vertex, next->port);
    }
    return tree;
}

} // namespace rdmalab::sim
