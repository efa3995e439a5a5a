#include "sim/adapter/addressing/next_hop.hpp"

#include "sim/adapter/adapter.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/peers.hpp"

namespace rdmalab::sim {
namespace {

/// RFC 1112 for IPv4, and RFC 2464 for the rest.
MacAddress mac_of_group(const Gid& group) {
    if (const auto address = group.ipv4()) {
        return {0x0100'5e00'0000U | (address->value & 0x7f'ffffU)};
    }
    std::uint64_t value = 0x3333;
    for (const std::uint8_t byte : std::span(group.bytes).last<4>()) {
        value = value << 8U | byte;
    }
    return {value};
}

/// The MAC address of the router in a host's subnet.
MacAddress mac_of_router(const World& world, const fabric::Interface& host_side) {
    for (std::size_t i = world.fabric().nodes.size(); i-- > 0;) {
        const auto node = id_at<NodeId>(i);
        if (!world.addresses.routes(node)) {
            continue;
        }
        for (const fabric::RouterInterface& interface : world.addresses.interfaces_of(node)) {
            if (interface.address == host_side.gateway) {
                return fabric::mac_of({node, 0});
            }
        }
    }
    return {};
}

} // namespace

bool needs_route(GidType type, const Gid& dgid) {
    return !dgid.is_multicast() && (type == GidType::RoceV2 || !dgid.is_link_local());
}

std::optional<IpAddress> gateway_towards(const Port& from, IpAddress address) {
    const fabric::Interface& own = interface_of(from);
    if (own.subnet.contains(address)) {
        return std::nullopt;
    }
    if (own.network.contains(address)) {
        return own.gateway;
    }
    for (const fabric::IpRoute& route : from.node().world().addresses.routes_through(own)) {
        if (route.to.contains(address)) {
            return route.via;
        }
    }
    return std::nullopt;
}

void find_next_hop(Adapter& adapter, Port& from, const GlobalRoute& route, Cause cause,
                   std::function<void(MacAddress)> found) {
    const GidEntry source = gid_entry(from, route.sgid_index).value();
    const auto address = route.dgid.ipv4();
    if (!needs_route(source.type, route.dgid) || route.dgid == source.gid) {
        found(planned_next_hop(from, route.dgid));
    } else if (address) {
        adapter.stack().find_neighbour(from, gateway_towards(from, *address).value_or(*address),
                                       cause, [then = std::move(found)](auto mac) {
                                           if (mac) {
                                               then(*mac);
                                           }
                                       });
    } else if (const Port* peer = port_with(adapter, route.dgid);
               peer != nullptr && share_segment(from, *peer)) {
        // The kernel has no IPv6, so this stands in for neighbour discovery.
        found(peer->mac_address());
    }
}

MacAddress planned_next_hop(const Port& from, const Gid& dgid) {
    if (dgid.is_multicast()) {
        return mac_of_group(dgid);
    }
    const auto address = dgid.ipv4();
    if (!address) {
        return dgid.mac();
    }
    const World& world = from.node().world();
    const IpAddress hop = gateway_towards(from, *address).value_or(*address);
    if (const fabric::Interface* host = world.addresses.find(hop)) {
        return host->mac;
    }
    // Nearly always, the router is at the cable's other end.
    const Port* peer = from.peer();
    return peer != nullptr && world.addresses.routes(peer->node().id())
               ? fabric::mac_of({peer->node().id(), 0})
               : mac_of_router(world, interface_of(from));
}

} // namespace rdmalab::sim
