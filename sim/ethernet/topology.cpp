#include "sim/ethernet/topology.hpp"

#include "sim/ethernet/router.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace rdmalab::sim {
namespace {

/// A switch, and the port by which it is reached.
struct Entrance {
    EthernetSwitch* at;
    PortNumber port;
};

std::optional<Entrance> beyond(const Port& from) {
    if (!from.is_ethernet() || from.state() != PortState::Active ||
        !from.peer()->node().is_switch()) {
        return std::nullopt;
    }
    return Entrance{&static_cast<EthernetSwitch&>(from.peer()->node()), from.peer()->number()};
}

/// Those in the segment of the port that it is reached by, but for that one.
std::vector<PortNumber> ports_beside(Entrance entrance) {
    std::vector<PortNumber> found;
    for (const Port& port : entrance.at->ports()) {
        if (port.number() != entrance.port &&
            entrance.at->segment_of(port.number()) == entrance.at->segment_of(entrance.port)) {
            found.push_back(port.number());
        }
    }
    return found;
}

/// The switches that a broadcast from a port comes into.
std::vector<Entrance> reached_from(const Port& from) {
    std::vector<Entrance> reached;
    const auto cross = [&](const Port& out) {
        const auto next = beyond(out);
        if (next && next->at->segment_of(next->port) && next->at->forwards_by(next->port)) {
            reached.push_back(*next);
        }
    };
    cross(from);
    for (std::size_t i = 0; i < reached.size(); ++i) {
        for (const PortNumber port : ports_beside(reached[i])) {
            cross(reached[i].at->port(port));
        }
    }
    return reached;
}

void teach_host(const Port& host, const fabric::AddressPlan& plan) {
    for (const auto& [at, port] : reached_from(host)) {
        at->learn(host.mac_address(), port);
        if (IpRouter* router = at->router()) {
            router->neighbours().learn(plan.at(host.ref(), LinkLayer::Ethernet).address,
                                       host.mac_address(), at->segment_of(port).value());
        }
    }
}

} // namespace

void Topology::add(EthernetSwitch& made) {
    places_.resize(made.id().value + 1U);
    places_.back() = static_cast<std::uint32_t>(switches_.size());
    switches_.push_back(&made);
}

void Topology::start() {
    std::map<fabric::Prefix, std::vector<std::uint32_t>> routers;
    for (const EthernetSwitch* each : switches_) {
        if (each->router() != nullptr) {
            for (const fabric::RouterInterface& interface :
                 world_.addresses.interfaces_of(each->id())) {
                routers[interface.subnet].push_back(place_of(*each));
            }
        }
    }
    for (auto& [prefix, attached] : routers) {
        subnets_.push_back({std::move(attached)});
        prefixes_.push_back(prefix);
    }
    if (!prefixes_.empty()) {
        first_subnet_ = prefixes_.front();
    }
    converge();
}

void Topology::on_change() {
    if (!std::exchange(is_converging_, true)) {
        world_.engine.after(convergence_time, [this] { converge(); });
    }
}

void Topology::converge() {
    is_converging_ = false;
    grow_trees();
    find_adjacencies();
    for (RoutedSubnet& subnet : subnets_) {
        subnet.distances.clear();
    }
    for (EthernetSwitch* each : switches_) {
        if (IpRouter* router = each->router()) {
            router->forget_routes();
        }
    }
}

void Topology::grow_trees() {
    std::vector<Entrance> trunks;
    for (EthernetSwitch* each : switches_) {
        for (const Port& end : each->ports()) {
            const PortNumber port = end.number();
            const auto next = each->segment_of(port) ? beyond(end) : std::nullopt;
            if (next && next->at->segment_of(next->port)) {
                each->set_blocked(port, true);
                // What it has learnt may now lie the other way.
                each->forget_addresses();
                trunks.push_back({each, port});
            } else {
                each->set_blocked(port, false);
            }
        }
    }
    std::set<std::pair<NodeId, EthernetSwitch::SegmentNumber>> joined;
    const auto join_tree = [&](Entrance end) {
        const auto segment = end.at->segment_of(end.port);
        return segment && joined.emplace(end.at->id(), *segment).second;
    };
    for (const Entrance root : trunks) {
        std::vector<Entrance> tree(join_tree(root) ? 1 : 0, root);
        for (std::size_t i = 0; i < tree.size(); ++i) {
            EthernetSwitch& at = *tree[i].at;
            std::vector<PortNumber> ports = ports_beside(tree[i]);
            ports.insert(ports.begin(), tree[i].port);
            for (const PortNumber port : ports) {
                if (const auto next = beyond(at.port(port)); next && join_tree(*next)) {
                    at.set_blocked(port, false);
                    next->at->set_blocked(next->port, false);
                    tree.push_back(*next);
                }
            }
        }
    }
}

void Topology::find_adjacencies() {
    adjacencies_.assign(switches_.size(), {});
    for (const EthernetSwitch* each : switches_) {
        if (each->router() == nullptr) {
            continue;
        }
        for (const Port& port : each->ports()) {
            if (const auto next = beyond(port); next && next->at->router() != nullptr) {
                adjacencies_[place_of(*each)].push_back({place_of(*next->at), port.number()});
            }
        }
    }
}

std::optional<std::size_t> Topology::search_subnets(IpAddress address) const {
    const auto after = static_cast<std::size_t>(
        std::ranges::upper_bound(prefixes_, address, {}, &fabric::Prefix::network) -
        prefixes_.begin());
    return after > 0 && prefix_of(after - 1).contains(address) ? std::optional(after - 1)
                                                               : std::nullopt;
}

void Topology::measure(RoutedSubnet& subnet) const {
    subnet.distances.assign(switches_.size(), unreachable);
    std::vector<std::uint32_t> reached = subnet.routers;
    for (const std::uint32_t router : reached) {
        subnet.distances[router] = 0;
    }
    for (std::size_t i = 0; i < reached.size(); ++i) {
        const auto further = static_cast<Distance>(subnet.distances[reached[i]] + 1);
        for (const Adjacency next : adjacencies_[reached[i]]) {
            if (subnet.distances[next.router] == unreachable) {
                subnet.distances[next.router] = further;
                reached.push_back(next.router);
            }
        }
    }
}

std::vector<PortNumber> Topology::next_hops(const EthernetSwitch& from, std::size_t subnet) {
    if (subnets_[subnet].distances.empty()) {
        measure(subnets_[subnet]);
    }
    const std::vector<Distance>& distances = subnets_[subnet].distances;
    const std::uint32_t own = place_of(from);
    std::vector<PortNumber> ports;
    for (const Adjacency next : adjacencies_[own]) {
        if (distances[next.router] < distances[own]) {
            ports.push_back(next.port);
        }
    }
    return ports;
}

void Topology::prime() {
    for (EthernetSwitch* each : switches_) {
        for (const Port& port : each->ports()) {
            if (port.peer() != nullptr && port.peer()->node().host()) {
                teach_host(*port.peer(), world_.addresses);
            } else if (each->router() != nullptr) {
                for (const auto& [at, input] : reached_from(port)) {
                    at->learn(each->port(0).mac_address(), input);
                }
            }
        }
    }
}

std::vector<PortNumber> Topology::ports_towards(EthernetSwitch& at, const Port& to) {
    const auto entrance_from = [&](const Port& from) {
        const std::vector<Entrance> reached = reached_from(from);
        const auto found = std::ranges::find(reached, &at, &Entrance::at);
        return found != reached.end() ? std::vector{found->port} : std::vector<PortNumber>{};
    };
    if (auto ports = entrance_from(to); !ports.empty()) {
        return ports;
    }
    const IpAddress address = world_.addresses.at(to.ref(), to.link_layer()).address;
    if (IpRouter* router = at.router()) {
        const auto ports = router->way_to(router->target_for(address)).ports;
        return {ports.begin(), ports.end()};
    }
    // A bridge in another subnet passes it to that subnet's gateway, which is its first router.
    for (const EthernetSwitch* each : switches_) {
        if (each->router() == nullptr) {
            continue;
        }
        for (const Port& port : each->ports()) {
            if (auto ports = entrance_from(port); !ports.empty()) {
                return ports;
            }
        }
    }
    return {};
}

bool Topology::segment_has(const Port& from, MacAddress address) {
    return std::ranges::any_of(reached_from(from), [&](Entrance entrance) {
        return entrance.at->port(0).mac_address() == address ||
               std::ranges::any_of(ports_beside(entrance), [&](PortNumber port) {
                   return entrance.at->forwards_by(port) &&
                          entrance.at->port(port).peer()->mac_address() == address;
               });
    });
}

} // namespace rdmalab::sim
