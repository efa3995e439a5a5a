#include "sim/ip_route.hpp"

#include "core/fabric/address_plan.hpp"
#include "sim/tcpip/ip/icmp.hpp"

namespace rdmalab::sim {
namespace {

/// A gateway sends it on as a new packet.
std::vector<TracedIpRoute::Hop> hops_of_request(std::span<const trace::Event> events) {
    std::vector<TracedIpRoute::Hop> hops;
    std::optional<PacketId> request;
    for (const trace::Event& event : events) {
        if (const auto* sent = event.as<trace::PacketSent>();
            sent != nullptr && sent->label.find("echo request") != std::string::npos) {
            request = sent->packet;
        } else if (const auto* hop = event.as<trace::PacketHop>();
                   hop != nullptr && hop->packet == request) {
            hops.push_back({hop->from, hop->to});
        }
    }
    return hops;
}

} // namespace

TracedIpRoute trace_ip_route(Simulation& simulation, HostId from, fabric::PortRef to) {
    Operator& shell = simulation.operate();
    const fabric::Fabric& fabric = simulation.trace().fabric;
    TracedIpRoute route{
        .from = from,
        .destination = fabric::AddressPlan(fabric).at(to, shell.status(to).link_layer).address};
    // The first request may be flooded. After it, every switch knows the way.
    for (int round = 0; round < 2 && route.error == Errno::Ok; ++round) {
        const std::size_t before = simulation.trace().events.size();
        route.error = shell.ping(from, {.to = route.destination}).error;
        route.hops = hops_of_request(std::span(simulation.trace().events).subspan(before));
    }
    for (TracedIpRoute::Hop& hop : route.hops) {
        hop.rate = shell.status(hop.from).rate;
        if (fabric[hop.from.node].is_ethernet_switch()) {
            hop.alternatives = shell.ports_towards(hop.from.node, to);
            std::erase(hop.alternatives, hop.from.port);
        }
    }
    return route;
}

} // namespace rdmalab::sim
