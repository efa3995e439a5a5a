#include "views/workbench/fabric_edits.hpp"

#include "core/fabric/builder.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::workbench {
namespace {

using fabric::Fabric;
using fabric::NodeKind;
using fabric::PortRef;

constexpr PortNumber ports_of_new_switch = 8;

void unplug_if(Fabric& fabric, const std::function<bool(PortRef)>& goes) {
    std::erase_if(fabric.links, [&](const auto& link) { return goes(link.a) || goes(link.b); });
    std::erase_if(fabric.managers, [&](const auto& manager) { return goes(manager.port); });
}

/// Puts the nodes in the order that a Fabric must have, without those in `gone`.
void renumber(Fabric& fabric, const std::vector<NodeId>& gone = {}) {
    const auto is_gone = [&](NodeId node) { return std::ranges::count(gone, node) != 0; };
    unplug_if(fabric, [&](PortRef port) { return is_gone(port.node); });
    std::vector<fabric::Node> nodes;
    std::vector<NodeId> new_ids(fabric.nodes.size());
    const auto take = [&](NodeId old) {
        new_ids[old.value] = id_at<NodeId>(nodes.size());
        nodes.push_back(fabric[old]);
        return new_ids[old.value];
    };
    for (std::size_t host = 0; host < fabric.hosts.size(); ++host) {
        std::erase_if(fabric.hosts[host].adapters, is_gone);
        for (NodeId& adapter : fabric.hosts[host].adapters) {
            adapter = take(adapter);
            nodes.back().host = id_at<HostId>(host);
        }
    }
    for (const NodeKind kind : {NodeKind::Switch, NodeKind::Adapter}) {
        for (NodeId id{}; id.value < fabric.nodes.size(); ++id.value) {
            if (!fabric[id].host && fabric[id].kind == kind && !is_gone(id)) {
                take(id);
            }
        }
    }
    fabric.nodes = std::move(nodes);
    for (fabric::Link& link : fabric.links) {
        link.a.node = new_ids[link.a.node.value];
        link.b.node = new_ids[link.b.node.value];
    }
    for (fabric::ManagerSettings& manager : fabric.managers) {
        manager.port.node = new_ids[manager.port.node.value];
    }
}

/// A locally administered one with room for a node's ports after it, none of them in use.
Guid unused_guid(const Fabric& fabric) {
    std::set<std::uint64_t> blocks;
    for (const fabric::Node& node : fabric.nodes) {
        blocks.insert(node.guid.value >> 8U);
        for (const fabric::PortIdentity& port : node.ports) {
            blocks.insert(port.guid.value >> 8U);
        }
    }
    std::uint64_t block = 0x02'0000'0000'0001;
    while (blocks.contains(block)) {
        ++block;
    }
    return Guid{block << 8U};
}

bool is_taken(const Fabric& fabric, std::string_view name) {
    const auto has_it = [&](const auto& named) { return equal_ignoring_case(named.name, name); };
    return std::ranges::any_of(fabric.hosts, has_it) || std::ranges::any_of(fabric.nodes, has_it);
}

std::string unused_name(const Fabric& fabric, std::string_view start) {
    for (std::size_t number = 0;; ++number) {
        if (std::string name = fmt::format("{}{}", start, number); !is_taken(fabric, name)) {
            return name;
        }
    }
}

/// Of the node that the builder has just added.
void finish_node(Fabric& fabric) {
    fabric::Node& node = fabric.nodes.back();
    fabric::set_guid(node, Guid{});
    fabric::set_guid(node, unused_guid(fabric));
    const fabric::Tech tech = fabric.nodes.front().tech(1);
    fabric::read_tech_key(json::Object{{"tech", to_text(tech)}}, node, 0);
    fabric::set_up_for_tech(node);
    fabric::read_node_keys(json::Object{{"mtu", bytes_in(fabric.mtu)}}, node, 0);
    renumber(fabric);
}

std::vector<PortRef> free_ports(Fabric& fabric, const std::string& box) {
    std::set<PortRef> cabled;
    for (const fabric::Link& link : fabric.links) {
        cabled.insert({link.a, link.b});
    }
    const std::vector<NodeId> nodes = nodes_in(fabric, box);
    std::vector<PortRef> ports;
    for (const NodeId node : nodes) {
        for (PortNumber port = 1; port <= fabric[node].port_count(); ++port) {
            if (!cabled.contains({node, port})) {
                ports.push_back({node, port});
            }
        }
    }
    if (!ports.empty()) {
        return ports;
    }
    if (nodes.empty() || fabric[nodes.back()].port_count() == limits::node_ports) {
        throw Refusal("no-free-port", {{"name", box}});
    }
    const auto another = static_cast<PortNumber>(fabric[nodes.back()].port_count() + 1);
    set_port_count(fabric, nodes.back(), another);
    return {{nodes.back(), another}};
}

bool is_of_name(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_';
}

void replace_name(std::string& text, const std::string& old, const std::string& name) {
    for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + 1)) {
        const std::size_t end = at + old.size();
        // What follows a dot or a slash is an object or a device, whatever it is called.
        const bool begins = at == 0 || std::string_view("$=").find(text[at - 1]) != text.npos;
        if (begins && (end == text.size() || !is_of_name(text[end]))) {
            text.replace(at, old.size(), name);
            at += name.size() - 1;
        }
    }
}

void replace_name(json::Value& value, const std::string& old, const std::string& name) {
    static const std::set<std::string> naming{"on",     "peer",       "with", "from",  "to",
                                              "remote", "remote_qpn", "spec", "flows", "path",
                                              "rkey",   "dest_qpn",   "lkey", "rq_psn"};
    if (auto* text = std::get_if<std::string>(&value.data())) {
        replace_name(*text, old, name);
    } else if (auto* items = std::get_if<json::Array>(&value.data())) {
        for (json::Value& item : *items) {
            replace_name(item, old, name);
        }
    } else if (auto* members = std::get_if<json::Object>(&value.data())) {
        for (json::Member& member : *members) {
            if (naming.contains(member.key) || member.value.is<json::Object>()) {
                replace_name(member.value, old, name);
            }
        }
    }
}

} // namespace

std::vector<std::string> boxes_of(const Fabric& fabric) {
    std::vector<std::string> boxes;
    for (const fabric::Host& host : fabric.hosts) {
        boxes.push_back(host.name);
    }
    for (const fabric::Node& node : fabric.nodes) {
        if (!node.host) {
            boxes.push_back(node.name);
        }
    }
    return boxes;
}

const std::string& box_of(const Fabric& fabric, NodeId node) {
    const std::optional<HostId> host = fabric[node].host;
    return host ? fabric[*host].name : fabric[node].name;
}

std::optional<HostId> host_named(const Fabric& fabric, std::string_view box) {
    const auto host = std::ranges::find(fabric.hosts, box, &fabric::Host::name);
    return host == fabric.hosts.end() ? std::nullopt
                                      : std::optional(id_at<HostId>(host - fabric.hosts.begin()));
}

std::vector<NodeId> nodes_in(const Fabric& fabric, std::string_view box) {
    const auto host = host_named(fabric, box);
    return host ? fabric[*host].adapters : std::vector{fabric.find_node(box)};
}

std::string add_host(Scenario& scenario, Point place) {
    Fabric& fabric = scenario.fabric;
    std::string name = unused_name(fabric, "h");
    fabric::add_adapter(fabric, fabric::add_host(fabric, name));
    finish_node(fabric);
    const PortRef port{fabric.hosts.back().adapters.front(), 1};
    if (fabric.hosts.size() == 1 && fabric.managers.empty() &&
        fabric.tech_of(port) == fabric::Tech::Ib) {
        fabric.managers.push_back({.port = port});
    }
    scenario.places[name] = place;
    return name;
}

std::string add_switch(Scenario& scenario, Point place) {
    std::string name = unused_name(scenario.fabric, "s");
    fabric::add_node(scenario.fabric, NodeKind::Switch, name, ports_of_new_switch);
    finish_node(scenario.fabric);
    scenario.places[name] = place;
    return name;
}

void add_cable(Scenario& scenario, const std::string& from, const std::string& to) {
    if (from == to) {
        throw Refusal("cable-to-itself");
    }
    Fabric& fabric = scenario.fabric;
    const std::vector<PortRef> near = free_ports(fabric, from);
    const std::vector<PortRef> far = free_ports(fabric, to);
    const auto alike = [&](PortRef a, PortRef b) {
        return fabric.layer_of(a) == fabric.layer_of(b);
    };
    const auto matched = std::ranges::find_first_of(near, far, alike);
    fabric::Link link = fabric::usual_link();
    link.a = matched != near.end() ? *matched : near.front();
    link.b = matched != near.end()
                 ? *std::ranges::find_if(far, [&](PortRef port) { return alike(link.a, port); })
                 : far.front();
    link.rate = fabric.links.empty() ? link.rate : fabric.links.back().rate;
    link.rate = fabric::in_layer(link.rate, fabric.layer_of(link.a));
    fabric.links.push_back(link);
}

void remove(Scenario& scenario, const Part& part) {
    Fabric& fabric = scenario.fabric;
    if (part.cable) {
        fabric.links.erase(fabric.links.begin() + static_cast<std::ptrdiff_t>(*part.cable));
        return;
    }
    const std::vector<NodeId> nodes = nodes_in(fabric, part.box);
    std::erase_if(fabric.hosts, [&](const fabric::Host& host) { return host.name == part.box; });
    renumber(fabric, nodes);
    scenario.places.erase(part.box);
}

void rename(Scenario& scenario, const std::string& box, const std::string& name) {
    Fabric& fabric = scenario.fabric;
    // Steps write "$my.qp" for each host's own.
    if (name.empty() || name == "my" || !std::ranges::all_of(name, is_of_name)) {
        throw Refusal("bad-name");
    }
    if (!equal_ignoring_case(box, name) && is_taken(fabric, name)) {
        throw Refusal("name-taken", {{"name", name}});
    }
    const auto host = host_named(fabric, box);
    for (const NodeId id : nodes_in(fabric, box)) {
        fabric::Node& node = fabric.nodes[id.value];
        node.name = host ? name + "/" + node.device : name;
        node.description = host ? name + " " + node.device : name;
    }
    if (host) {
        fabric.hosts[host->value].name = name;
    }
    for (json::Value& step : scenario.steps) {
        replace_name(step, box, name);
    }
    const Point place = scenario.places.at(box);
    scenario.places.erase(box);
    scenario.places[name] = place;
}

void set_port_count(Fabric& fabric, NodeId id, PortNumber count) {
    unplug_if(fabric, [&](PortRef port) { return port.node == id && port.port > count; });
    fabric::Node& node = fabric.nodes[id.value];
    while (node.kind == NodeKind::Adapter && node.port_count() < count) {
        node.ports.push_back({.guid = unused_guid(fabric), .tech = node.ports.back().tech});
    }
    node.ports.resize(count + 1);
    if (!node.has_ethernet()) {
        fabric::set_up_for_tech(node);
    }
}

void set_adapter_count(Fabric& fabric, HostId host, std::size_t count) {
    while (fabric[host].adapters.size() < count) {
        const std::string prefix = fabric[host].name + "/";
        fabric::add_adapter(fabric, host, 1,
                            unused_name(fabric, prefix + "sim").substr(prefix.size()));
        finish_node(fabric);
    }
    const std::vector<NodeId>& adapters = fabric[host].adapters;
    renumber(fabric, {adapters.begin() + static_cast<std::ptrdiff_t>(count), adapters.end()});
}

void set_tech(Fabric& fabric, PortRef port, fabric::Tech tech) {
    fabric::Node& node = fabric.nodes[port.node.value];
    node.ports.at(port.port).tech = tech;
    fabric::set_up_for_tech(node);
    fabric::read_node_keys(json::Object{{"mtu", bytes_in(fabric.mtu)}}, node, 0);
    std::erase_if(fabric.managers, [&](const fabric::ManagerSettings& manager) {
        return fabric.tech_of(manager.port) != fabric::Tech::Ib;
    });
    fabric::fit_rates_to_ports(fabric);
}

} // namespace rdmalab::workbench
