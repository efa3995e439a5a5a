#include "cli/commands/fabric_reports.hpp"

#include "core/base/json_codec.hpp"
#include "core/fabric/address_plan.hpp"
#include "core/fabric/subnets.hpp"
#include "views/terminal/fabric_ethernet.hpp"
#include "views/terminal/fabric_text.hpp"

#include <algorithm>

namespace rdmalab::cli {
namespace {

json::Value lid_or_null(Lid lid) {
    return lid != Lid{} ? json::Value(lid.value) : json::Value();
}

json::Array nodes_of(const fabric::Fabric& fabric, Language language) {
    std::vector<json::Array> links_of(fabric.nodes.size());
    for (const fabric::Link& link : fabric.links) {
        const std::string why = views::why_limited(fabric, link, language);
        for (const auto& [near, far] : {std::pair{link.a, link.b}, std::pair{link.b, link.a}}) {
            const fabric::PortIdentity& port =
                fabric[near.node].ports[addressed_port(fabric, near).port];
            links_of[near.node.value].emplace_back(
                json::Object{{"port", near.port},
                             {"port_guid", to_text(port.guid)},
                             {"lid", lid_or_null(port.lid)},
                             {"tech", to_text(fabric.tech_of(near))},
                             {"peer", fabric[far.node].name},
                             {"peer_port", far.port},
                             {"rate", views::rate_text(fabric, link)},
                             {"cable", link.cable ? to_text(*link.cable) : json::Value()},
                             {"limited", why.empty() ? json::Value() : why}});
        }
    }
    json::Array nodes;
    for (const fabric::Node& node : fabric.nodes) {
        const auto addressed = std::ranges::find_if(
            node.ports, [](const fabric::PortIdentity& port) { return port.lid != Lid{}; });
        nodes.emplace_back(json::Object{
            {"name", node.name},
            {"kind", to_text(node.kind)},
            {"description", node.description},
            {"guid", to_text(node.guid)},
            {"lid", lid_or_null(addressed != node.ports.end() ? addressed->lid : Lid{})},
            {"host", node.host ? fabric[*node.host].name : json::Value()},
            {"device", node.host ? node.device : json::Value()},
            {"ports", node.port_count()},
            {"links", std::move(links_of[nodes.size()])}});
    }
    return nodes;
}

json::Array interfaces_of(const fabric::Fabric& fabric) {
    const fabric::AddressPlan plan(fabric);
    json::Array interfaces;
    for (HostId host{}; host.value < fabric.hosts.size(); ++host.value) {
        for (const fabric::Interface& own : plan.of(host)) {
            interfaces.emplace_back(json::Object{
                {"host", fabric[host].name},
                {"name", own.name},
                {"port", own.port ? fabric.name_of(*own.port) : json::Value()},
                {"link_layer", to_text(own.layer)},
                {"mac", own.layer == LinkLayer::Ethernet ? to_text(own.mac) : json::Value()},
                {"address", to_text(own.address)},
                {"subnet", to_text(own.subnet)},
                {"gateway", json::to_json(own.gateway)}});
        }
    }
    return interfaces;
}

} // namespace

json::Value report_of(const fabric::LoadedFabric& loaded, Language language) {
    const fabric::Fabric& fabric = loaded.fabric;
    const auto count = [&](fabric::NodeKind kind) {
        return std::ranges::count(fabric.nodes, kind, &fabric::Node::kind);
    };
    json::Value rates = json::Object{};
    for (const auto& [rate, links] : views::count_link_rates(fabric)) {
        rates.add(rate, links);
    }
    json::Array managers;
    for (const fabric::ManagerSettings& manager : fabric.managers) {
        managers.emplace_back(json::Object{{"port", fabric.name_of(manager.port)},
                                           {"priority", manager.priority},
                                           {"routing", to_text(manager.routing)},
                                           {"lmc", manager.lmc},
                                           {"partitions", manager.partitions.size()}});
    }
    json::Value sm;
    if (!fabric.managers.empty()) {
        const fabric::Node& node = fabric[fabric.managers.front().port.node];
        sm = node.host ? fabric[*node.host].name : node.name;
    }
    return json::Object{{"name", fabric.name},
                        {"hosts", fabric.hosts.size()},
                        {"switches", count(fabric::NodeKind::Switch)},
                        {"adapters", count(fabric::NodeKind::Adapter)},
                        {"links", fabric.links.size()},
                        {"link_rates", std::move(rates)},
                        {"mtu", bytes_in(fabric.mtu)},
                        {"subnets", subnets_of(fabric).size()},
                        {"sm", std::move(sm)},
                        {"managers", std::move(managers)},
                        {"nodes", nodes_of(fabric, language)},
                        {"interfaces", interfaces_of(fabric)},
                        {"warnings", json::to_json(loaded.warnings)}};
}

json::Value report_of(const fabric::Fabric& fabric, fabric::PortRef from,
                      const sim::TracedRoute& route, Language language) {
    json::Array hops;
    for (const sim::TracedRoute::Hop& hop : route.hops) {
        hops.emplace_back(json::Object{{"from", fabric[hop.from.node].name},
                                       {"from_port", hop.from.port},
                                       {"to", fabric[hop.to.node].name},
                                       {"to_port", hop.to.port},
                                       {"lid", lid_or_null(hop.lid)},
                                       {"rate", to_text(hop.rate)}});
    }
    return json::Object{{"from", fabric.name_of(from)},
                        {"source_lid", lid_or_null(route.source)},
                        {"destination_lid", lid_or_null(route.destination)},
                        {"arrived", route.end == sim::TracedRoute::End::Arrived},
                        {"end", to_text(route.end)},
                        {"message", views::outcome_of(fabric, from, route, language)},
                        {"hops", std::move(hops)}};
}

json::Value report_of(const fabric::Fabric& fabric, const sim::TracedIpRoute& route,
                      Language language) {
    json::Array hops;
    for (const sim::TracedIpRoute::Hop& hop : route.hops) {
        hops.emplace_back(json::Object{{"from", fabric[hop.from.node].name},
                                       {"from_port", hop.from.port},
                                       {"to", fabric[hop.to.node].name},
                                       {"to_port", hop.to.port},
                                       {"rate", hop.rate ? to_text(*hop.rate) : "down"},
                                       {"alternatives", json::to_json(hop.alternatives)}});
    }
    return json::Object{{"from", fabric[route.from].name},
                        {"destination", to_text(route.destination)},
                        {"arrived", route.error == Errno::Ok},
                        {"end", route.error == Errno::Ok         ? "arrived"
                                : route.error == Errno::TimedOut ? "no-answer"
                                                                 : "no-route"},
                        {"message", views::outcome_of(fabric, route, language)},
                        {"hops", std::move(hops)}};
}

} // namespace rdmalab::cli
