#include "core/fabric/name_index.hpp"

#include "core/base/text.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/subnets.hpp"

namespace rdmalab::fabric {

NameIndex::NameIndex(const Fabric& fabric) : fabric_(&fabric) {
    for (std::size_t i = 0; i < fabric.nodes.size(); ++i) {
        nodes_.try_emplace(lower_case(fabric.nodes[i].name), id_at<NodeId>(i));
    }
    for (std::size_t i = 0; i < fabric.hosts.size(); ++i) {
        hosts_.try_emplace(lower_case(fabric.hosts[i].name), id_at<HostId>(i));
    }
    for (std::size_t i = 0; i < fabric.hosts.size(); ++i) {
        hosts_.try_emplace(fmt::format("h{}", i), id_at<HostId>(i));
    }
}

bool NameIndex::has(std::string_view name) const {
    const std::string key = lower_case(trim(name));
    return nodes_.contains(key) || hosts_.contains(key);
}

HostId NameIndex::find_host(std::string_view name) const {
    const auto found = hosts_.find(lower_case(trim(name)));
    return found != hosts_.end() ? found->second : fabric_->find_host(name);
}

std::vector<PortRef> NameIndex::find_ports(std::string_view name) const {
    const auto [node_name, number] = split_port(name);
    const std::string key = lower_case(node_name);
    std::vector<NodeId> nodes;
    if (const auto node = nodes_.find(key); node != nodes_.end()) {
        nodes = {node->second};
    } else if (const auto host = hosts_.find(key); host != hosts_.end()) {
        nodes = (*fabric_)[host->second].adapters;
    }
    std::vector<PortRef> ports;
    for (const NodeId id : std::span(nodes).first(number && !nodes.empty() ? 1 : nodes.size())) {
        const Node& node = (*fabric_)[id];
        const bool is_switch = node.kind == NodeKind::Switch;
        const PortNumber last = is_switch ? PortNumber{0} : node.port_count();
        for (PortNumber port = is_switch ? 0 : 1; port <= last; ++port) {
            if (number.value_or(port) == port) {
                ports.push_back({id, port});
            }
        }
    }
    return ports.empty() ? ports_called(*fabric_, name) : ports;
}

} // namespace rdmalab::fabric
