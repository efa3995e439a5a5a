#include "core/fabric/subnets.hpp"

#include "core/base/errors.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/negotiation.hpp"
#include "core/fabric/port_sets.hpp"

#include <algorithm>

namespace rdmalab::fabric {

PortRef addressed_port(const Fabric& fabric, PortRef end) {
    return {end.node, fabric[end.node].kind == NodeKind::Switch ? PortNumber{0} : end.port};
}

std::vector<std::vector<PortRef>> subnets_of(const Fabric& fabric) {
    PortSets sets(fabric);
    std::vector<PortRef> joined;
    for (const Link& link : fabric.links) {
        if (fabric.layer_of(link.a) == LinkLayer::InfiniBand && negotiate(fabric, link).rate) {
            const PortRef a = addressed_port(fabric, link.a);
            const PortRef b = addressed_port(fabric, link.b);
            sets.join(a, b);
            joined.insert(joined.end(), {a, b});
        }
    }
    std::ranges::sort(joined);
    joined.erase(std::ranges::unique(joined).begin(), joined.end());
    std::vector<std::vector<PortRef>> subnets;
    std::vector<std::size_t> places(sets.size());
    for (const PortRef port : joined) {
        if (sets.lowest(port) == sets.number(port)) {
            places[sets.number(port)] = subnets.size();
            subnets.emplace_back();
        }
        subnets[places[sets.lowest(port)]].push_back(port);
    }
    return subnets;
}

bool in_one_subnet(const std::vector<std::vector<PortRef>>& subnets, PortRef a, PortRef b) {
    return std::ranges::any_of(subnets, [&](const std::vector<PortRef>& ports) {
        return std::ranges::binary_search(ports, a) && std::ranges::binary_search(ports, b);
    });
}

std::vector<PortRef> ports_called(const Fabric& fabric, std::string_view name) {
    const PortRef first = fabric.find_end_port(name);
    if (first.port == 0 || split_port(name).second) {
        return {first};
    }
    std::vector<PortRef> ports;
    for (const NodeId id : fabric.find_nodes(name)) {
        for (PortNumber port = 1; port <= fabric[id].port_count(); ++port) {
            ports.push_back({id, port});
        }
    }
    return ports;
}

std::string too_many_managers() {
    return fmt::format("there are more InfiniBand subnets or managers than the limit of {}",
                       limits::subnet_managers);
}

void add_usual_managers(Fabric& fabric, std::optional<PortRef> preferred) {
    const std::vector<std::vector<PortRef>> subnets = subnets_of(fabric);
    if (subnets.size() > limits::subnet_managers) {
        throw InputError(fabric.name, too_many_managers());
    }
    for (const std::vector<PortRef>& ports : subnets) {
        const bool has_preferred = preferred && std::ranges::binary_search(ports, *preferred);
        fabric.managers.push_back({.port = has_preferred ? *preferred : ports.front()});
    }
    for (NodeId id{}; fabric.managers.empty() && id.value < fabric.nodes.size(); ++id.value) {
        if (fabric[id].host && fabric[id].tech(1) == Tech::Ib) {
            fabric.managers.push_back({.port = {id, 1}});
        }
    }
}

} // namespace rdmalab::fabric
