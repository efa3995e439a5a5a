#include "core/fabric/builder.hpp"

#include "core/fabric/subnets.hpp"

#include <unordered_map>

namespace rdmalab::fabric {

static_assert(limits::lids == first_multicast_lid.value - 1U);

void Tally::add(NodeKind kind, std::size_t ports, std::size_t nodes) {
    lids_ += nodes * (kind == NodeKind::Switch ? 1 : ports);
    ports_ += nodes * ports;
}

std::optional<std::string> Tally::excess() const {
    if (lids_ > limits::lids) {
        return fmt::format("a subnet has only {} LIDs for its switches and adapters' ports",
                           limits::lids);
    }
    if (ports_ > limits::fabric_ports) {
        return too_many_ports();
    }
    return std::nullopt;
}

std::string too_many_nodes() {
    return fmt::format("there are more nodes than the limit of {}", limits::nodes);
}

std::string too_many_ports() {
    return fmt::format("the nodes have more ports together than the limit of {}",
                       limits::fabric_ports);
}

std::pair<std::string_view, std::optional<std::uint64_t>> split_port(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    const auto port =
        colon == std::string_view::npos ? std::nullopt : parse_unsigned(text.substr(colon + 1));
    return {trim(port ? text.substr(0, colon) : text), port};
}

std::string no_such_port(const Node& node, std::uint64_t port) {
    return fmt::format("'{}' has no port {}; its ports are 1 to {}", node.name, port,
                       node.port_count());
}

HostId add_host(Fabric& fabric, std::string name) {
    fabric.hosts.push_back({.name = std::move(name)});
    return id_at<HostId>(fabric.hosts.size() - 1);
}

NodeId add_adapter(Fabric& fabric, HostId host, PortNumber ports, std::string device) {
    Host& owner = fabric.hosts.at(host.value);
    if (device.empty()) {
        device = fmt::format("sim{}", owner.adapters.size());
    }
    owner.adapters.push_back(add_node(fabric, NodeKind::Adapter, owner.name + "/" + device, ports));
    Node& node = fabric.nodes.back();
    node.description = owner.name + " " + device;
    node.host = host;
    node.device = std::move(device);
    return owner.adapters.back();
}

NodeId add_node(Fabric& fabric, NodeKind kind, std::string name, PortNumber ports) {
    // A locally administered EUI-64, which no vendor's device has. The last byte is for the ports.
    constexpr std::uint64_t local = 0x0200'0000'0000'0000;
    Node& node = fabric.nodes.emplace_back();
    node.kind = kind;
    node.description = name;
    node.name = std::move(name);
    node.ports.resize(ports + 1);
    set_guid(node, Guid{local | fabric.nodes.size() << 8U});
    return id_at<NodeId>(fabric.nodes.size() - 1);
}

void set_guid(Node& node, Guid guid) {
    node.guid = guid;
    node.system_guid = guid;
    if (node.kind == NodeKind::Switch) {
        node.ports.front().guid = guid;
        return;
    }
    for (std::size_t port = 1; port < node.ports.size(); ++port) {
        node.ports[port].guid = Guid{guid.value + port};
    }
}

std::optional<Clash> find_clash(const Fabric& fabric) {
    std::optional<Clash> first;
    const auto claim = [&](auto& owners, std::string_view what, auto value, PortRef claimant) {
        const PortRef owner = owners.try_emplace(value, claimant).first->second;
        if (owner != claimant && !first) {
            first = {claimant.node, fmt::format("'{}' has the {} {}, which '{}' has already",
                                                fabric[claimant.node].name, what, to_text(value),
                                                fabric[owner.node].name)};
        }
    };
    std::unordered_map<Guid, PortRef> node_guids;
    std::unordered_map<Guid, PortRef> port_guids;
    for (const std::vector<PortRef>& subnet : subnets_of(fabric)) {
        std::unordered_map<Lid, PortRef> lids;
        for (const PortRef at : subnet) {
            const PortIdentity& port = fabric[at.node].ports[at.port];
            claim(node_guids, "node GUID", fabric[at.node].guid, {at.node, 0});
            claim(port_guids, "port GUID", port.guid, at);
            for (unsigned i = 0; port.lid != Lid{} && i < 1U << port.lmc; ++i) {
                claim(lids, "LID", id_at<Lid>(port.lid.value + i), at);
            }
        }
    }
    return first;
}

} // namespace rdmalab::fabric
