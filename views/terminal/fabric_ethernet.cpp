#include "views/terminal/fabric_ethernet.hpp"

#include "core/fabric/address_plan.hpp"
#include "core/fabric/field_keys.hpp"
#include "core/fabric/kernel_settings.hpp"
#include "core/fabric/nic_settings.hpp"
#include "core/fabric/switch_settings.hpp"
#include "views/terminal/fabric_tables.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::views {
namespace {

Rows ethernet_switch_rows(const Screen& screen, const fabric::Fabric& fabric,
                          const fabric::AddressPlan& plan) {
    Rows rows = start_table(screen, {"ethernet-switch", "ports", "forwarding", "frame-mtu",
                                     "lossless", "ecn", "trust"});
    for (NodeId id{}; id.value < fabric.nodes.size(); ++id.value) {
        if (const fabric::Node& node = fabric[id]; node.is_ethernet_switch()) {
            const fabric::SwitchSettings settings = switch_settings(node);
            rows.push_back(
                {node.name, std::to_string(node.port_count()),
                 screen.say(plan.routes(id) ? "terminal.fabric.routes" : "terminal.fabric.bridges"),
                 std::to_string(settings.switch_mtu),
                 settings.pfc ? field_value(settings.lossless).text() : "off",
                 fabric::field_value(settings.ecn).text(), to_text(settings.trust)});
        }
    }
    return rows;
}

Rows interface_rows(const Screen& screen, const fabric::Fabric& fabric,
                    const fabric::AddressPlan& plan) {
    Rows rows =
        start_table(screen, {"host", "interface", "address", "gateway", "mac", "frame-mtu"});
    for (HostId host{}; host.value < fabric.hosts.size(); ++host.value) {
        for (const fabric::Interface& interface : plan.of(host)) {
            const bool is_ethernet = interface.layer == LinkLayer::Ethernet;
            if (interface.port) {
                rows.push_back(
                    {fabric[host].name, interface.name,
                     to_text(interface.address, interface.subnet),
                     interface.gateway ? to_text(*interface.gateway) : "-",
                     is_ethernet ? to_text(interface.mac) : "-",
                     is_ethernet
                         ? std::to_string(nic_settings(fabric[interface.port->node]).frame_mtu)
                         : "-"});
            }
        }
    }
    return rows;
}

} // namespace

void show_techs(Screen& screen, const fabric::Fabric& fabric) {
    std::set<fabric::Tech> techs;
    std::vector<std::string> gateways;
    Mtu least_mtu = fabric.mtu;
    for (const fabric::Host& host : fabric.hosts) {
        std::size_t ports = 0;
        for (const NodeId adapter : host.adapters) {
            for (PortNumber port = 1; port <= fabric[adapter].port_count(); ++port, ++ports) {
                const fabric::Tech tech = fabric[adapter].tech(port);
                techs.insert(tech);
                if (tech == fabric::Tech::Roce || tech == fabric::Tech::Roce1) {
                    least_mtu = std::min(least_mtu, fabric.mtu_of(adapter, LinkLayer::Ethernet));
                }
            }
        }
        if (kernel_settings(host).ip_forward && ports > 1 && gateways.size() <= most_fabric_rows) {
            gateways.push_back(gateways.size() < most_fabric_rows ? host.name : "...");
        }
    }
    techs.erase(fabric::Tech::Ib);
    for (const fabric::Tech tech : techs) {
        screen.paragraph({screen.say("terminal.fabric.tech." + to_text(tech))});
    }
    if (least_mtu < fabric.mtu) {
        screen.paragraph({screen.say("terminal.fabric.roce-mtu", {{"mtu", least_mtu}})});
    }
    if (!gateways.empty()) {
        screen.paragraph(
            {screen.say("terminal.fabric.gateways", {{"hosts", join(gateways, ", ")}})});
    }
}

void show_ethernet(Screen& screen, const fabric::Fabric& fabric, bool everything) {
    const fabric::AddressPlan plan(fabric);
    show_table(screen, ethernet_switch_rows(screen, fabric, plan), everything);
    show_table(screen, interface_rows(screen, fabric, plan), everything);
}

std::string outcome_of(const fabric::Fabric& fabric, const sim::TracedIpRoute& route,
                       Language language) {
    const std::string& node =
        route.hops.empty() ? fabric[route.from].name : fabric[route.hops.back().to.node].name;
    return text(route.error == Errno::Ok ? "terminal.route.arrived" : "terminal.ip-route.failed",
                language, {{"node", node}, {"links", route.hops.size()}, {"error", route.error}});
}

void show_route(Screen& screen, const fabric::Fabric& fabric, const sim::TracedIpRoute& route) {
    screen.paragraph({screen.say("terminal.ip-route",
                                 {{"from", fabric[route.from].name}, {"to", route.destination}}),
                      Ink::Heading});
    const bool has_choices = std::ranges::any_of(
        route.hops, [](const sim::TracedIpRoute::Hop& hop) { return !hop.alternatives.empty(); });
    Rows rows = has_choices ? start_table(screen, {"hop-from", "hop-to", "rate", "alternatives"})
                            : start_table(screen, {"hop-from", "hop-to", "rate"});
    for (const sim::TracedIpRoute::Hop& hop : route.hops) {
        std::vector<std::string> others(hop.alternatives.size());
        std::ranges::transform(hop.alternatives, others.begin(),
                               [](PortNumber port) { return std::to_string(port); });
        rows.push_back({end_text(fabric, hop.from), end_text(fabric, hop.to),
                        hop.rate ? to_text(*hop.rate) : "down", join(others, " ")});
        rows.back().resize(rows.front().size());
    }
    show_table(screen, rows, true);
    screen.gap();
    screen.paragraph({outcome_of(fabric, route, screen.language()),
                      route.error == Errno::Ok ? Ink::Good : Ink::Bad});
    if (route.error == Errno::Ok && route.hops.empty()) {
        screen.paragraph({screen.say("terminal.ip-route.loopback")});
    }
    if (has_choices) {
        screen.paragraph({screen.say("terminal.ip-route.ecmp")});
    }
    for (std::size_t i = 1; i < route.hops.size(); ++i) {
        if (const auto host = fabric[route.hops[i].from.node].host) {
            screen.paragraph(
                {screen.say("terminal.ip-route.gateway", {{"host", fabric[*host].name}})});
        }
    }
}

} // namespace rdmalab::views
