// What the connection manager does on RoCE, where there is no subnet administration to ask.

#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/cm/connection_manager.hpp"

namespace rdmalab::sim {
namespace {

/// CMA_IBOE_PACKET_LIFETIME of Linux 6.1.
constexpr std::uint8_t roce_packet_lifetime = 18;

} // namespace

/// Sets what both ends of a connection share, and what follows from it.
void ConnectionManager::mark_path(Id& id, std::uint32_t flow_label, std::uint8_t traffic_class) {
    Path& path = id.roce.value();
    AddressVector vector = path.vector;
    vector.global.value().flow_label = flow_label;
    vector.global.value().traffic_class = traffic_class;
    path = Path::from(*id.interface->port, vector, path.next_hop);
}

void ConnectionManager::make_up_route(Id& id) const {
    // As cma_get_roce_udp_flow_label.
    constexpr std::uint32_t multiplier = 31;
    constexpr std::uint32_t label_bits = 0xf'ffff;
    mark_path(id, (id.local.port * multiplier + id.peer.port) & label_bits,
              id.options.type_of_service);
    const std::uint8_t timeout = id.options.ack_timeout.value_or(0);
    const GlobalRoute route = id.roce.value().vector.global.value();
    id.path = {.dgid = route.dgid,
               .sgid = id.roce.value().sgid,
               .dlid = permissive_lid,
               .slid = permissive_lid,
               .flow_label = route.flow_label,
               .hop_limit = route.hop_limit,
               .traffic_class = route.traffic_class,
               .mtu = wire::exactly(number_of(active_mtu(*id.interface->port))),
               .packet_lifetime = wire::exactly(timeout > 0 ? static_cast<std::uint8_t>(timeout - 1)
                                                            : roce_packet_lifetime)};
    id.state = State::RouteResolved;
    raise(id, {.type = CmEventType::RouteResolved});
}

AddressVector ConnectionManager::path_to_group(const Port& from, IpAddress group) {
    const GidEntry source = usual_gid(from);
    GlobalRoute route{.dgid = Gid::from(group), .sgid_index = source.index};
    // v1 has no IPv4, so Linux makes a group of global scope out of the address.
    if (source.type == GidType::RoceV1) {
        route.dgid.bytes[0] = 0xff;
        route.dgid.bytes[1] = 0x0e;
        route.hop_limit = 1;
    }
    return {.port = from.number(), .global = route};
}

/// A frame's source address may be a router's, and so Linux looks the way back up by the GID.
void ConnectionManager::find_way_back(const Interface& interface, const Packet& packet,
                                      std::function<void(const MadRoute&)> then) {
    Port& port = *interface.port;
    const wire::Grh came = grh_of(packet).value();
    const auto index = find_gid(port, came.dgid, gid_type_of(packet));
    if (!index) {
        return;
    }
    const AddressVector back{.port = port.number(),
                             .global = GlobalRoute{.dgid = came.sgid,
                                                   .sgid_index = *index,
                                                   .traffic_class = came.traffic_class}};
    find_next_hop(*interface.adapter, port, *back.global, packet.cause,
                  [&port, back, answer = std::move(then)](MacAddress hop) {
                      answer({.roce = Path::from(port, back, hop)});
                  });
}

} // namespace rdmalab::sim
