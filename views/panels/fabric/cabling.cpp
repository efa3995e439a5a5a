#include "views/panels/fabric/cabling.hpp"

#include <algorithm>

namespace rdmalab::views {

Cabling::Cabling(const fabric::Fabric& fabric) : fabric_(&fabric), plugs_(fabric.nodes.size()) {
    for (std::size_t at = 0; at < fabric.links.size(); ++at) {
        const fabric::Link& link = fabric.links[at];
        plugs_.at(link.a.node.value).push_back({link.a.port, id_at<LinkId>(at), link.b});
        plugs_.at(link.b.node.value).push_back({link.b.port, id_at<LinkId>(at), link.a});
    }
    for (std::vector<Plug>& own : plugs_) {
        std::ranges::sort(own, {}, &Plug::port);
    }
}

const Plug* Cabling::plug(fabric::PortRef port) const {
    if (port.node.value >= plugs_.size()) {
        return nullptr;
    }
    const std::vector<Plug>& own = plugs_[port.node.value];
    const auto found = std::ranges::lower_bound(own, port.port, {}, &Plug::port);
    return found != own.end() && found->port == port.port ? &*found : nullptr;
}

const std::string& Cabling::name(NodeId node) const {
    const auto host = fabric()[node].host;
    return host && fabric()[*host].adapters.size() == 1 ? fabric()[*host].name
                                                        : fabric()[node].name;
}

std::string Cabling::name(fabric::PortRef port) const {
    const bool is_plain =
        port.port == 0 || (!is_switch(port.node) && port.port == 1 && plugs(port.node).size() <= 1);
    return is_plain ? name(port.node) : fmt::format("{}:{}", name(port.node), port.port);
}

} // namespace rdmalab::views
