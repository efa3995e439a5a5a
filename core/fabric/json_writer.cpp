#include "core/fabric/json_format.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/profile.hpp"
#include "core/fabric/subnet_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace rdmalab::fabric {
namespace {

using json::Array;
using json::Object;
using json::Value;

void write_port(Value& entry, std::string guid_key, const PortIdentity& port) {
    entry.add(std::move(guid_key), to_text(port.guid));
    if (port.lid != Lid{}) {
        entry.add("lid", port.lid.value);
    }
    if (port.lmc != 0) {
        entry.add("lmc", port.lmc);
    }
    if (port.tech != Tech::Ib) {
        entry.add("tech", to_text(port.tech));
    }
}

Value write_node(const Fabric& fabric, const Node& node) {
    Value entry = Object{{"name", node.name}};
    if (!node.device.empty()) {
        entry.add("device", node.device);
    }
    entry.add("description", node.description);
    entry.add("guid", to_text(node.guid));
    if (node.system_guid != node.guid) {
        entry.add("system_guid", to_text(node.system_guid));
    }
    if (node.vendor_id != 0 || node.device_id != 0) {
        entry.add("vendor_id", fmt::format("{:#x}", node.vendor_id));
        entry.add("device_id", fmt::format("{:#x}", node.device_id));
    }
    if (node.adapter) {
        // In a string, a plus sign would make a list of the path.
        const std::string& name = node.adapter->name;
        entry.add("adapter",
                  name.find('+') == std::string::npos ? Value(name) : Value(Array{name}));
    }
    if (node.pcie) {
        entry.add("pcie", to_text(*node.pcie));
    }
    write_node_keys(fabric, node, entry);
    if (node.kind == NodeKind::Switch) {
        write_port(entry, "port_guid", node.ports.front());
        entry.add("ports", node.port_count());
        return entry;
    }
    Array ports;
    for (std::size_t number = 1; number < node.ports.size(); ++number) {
        write_port(ports.emplace_back(Object{}), "guid", node.ports[number]);
    }
    entry.add("ports", std::move(ports));
    return entry;
}

Value write_link(const Fabric& fabric, const Link& link) {
    Value entry = Object{{"from", fabric.name_of(link.a)}, {"to", fabric.name_of(link.b)}};
    write_link_keys(link, entry);
    return entry;
}

/// Those that are not built in, each once.
Array write_profiles(const Fabric& fabric) {
    const std::vector<std::string> built_in = profile_names();
    std::set<std::string> known(built_in.begin(), built_in.end());
    Array profiles;
    for (const Node& node : fabric.nodes) {
        if (node.adapter && known.insert(node.adapter->name).second) {
            profiles.push_back(to_json(*node.adapter));
        }
    }
    return profiles;
}

} // namespace

Value to_json(const Fabric& fabric) {
    // The format numbers nodes by their place in it, so they must be in the order that it has.
    std::uint32_t next = 0;
    const auto write_next = [&](NodeId id) {
        require(id.value == next++);
        return write_node(fabric, fabric[id]);
    };
    Array hosts;
    for (const Host& host : fabric.hosts) {
        Array adapters(host.adapters.size());
        std::ranges::transform(host.adapters, adapters.begin(), write_next);
        Value& entry = hosts.emplace_back(Object{{"name", host.name}});
        write_host_keys(host, entry);
        entry.add("adapters", std::move(adapters));
    }
    Array switches;
    Array adapters;
    for (const Node& node : std::span(fabric.nodes).subspan(next)) {
        require(node.kind == NodeKind::Adapter || adapters.empty());
        (node.kind == NodeKind::Switch ? switches : adapters).push_back(write_node(fabric, node));
    }
    Array links;
    for (const Link& link : fabric.links) {
        links.push_back(write_link(fabric, link));
    }
    Array managers;
    for (const ManagerSettings& manager : fabric.managers) {
        managers.push_back(write_manager(fabric, manager));
    }
    Value file = fabric_format.header();
    file.add("name", fabric.name);
    file.add("mtu", bytes_in(fabric.mtu));
    file.add("sm", std::move(managers));
    if (Array profiles = write_profiles(fabric); !profiles.empty()) {
        file.add("profiles", std::move(profiles));
    }
    file.add("hosts", std::move(hosts));
    file.add("switches", std::move(switches));
    file.add("adapters", std::move(adapters));
    file.add("links", std::move(links));
    return file;
}

} // namespace rdmalab::fabric
