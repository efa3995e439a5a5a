#include "sim/adapter/addressing/path.hpp"

#include "core/fabric/nic_settings.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/link/mac.hpp"
#include "sim/link/node.hpp"

namespace rdmalab::sim {
namespace {

constexpr std::uint32_t flow_label_bits = 0xf'ffff;
/// A traffic class begins with the three bits that switches usually take for the priority.
constexpr unsigned priority_shift = 5;

/// As rdma_flow_label_to_udp_sport: 20 bits folded into the 14 of the ports from 49152 on.
std::uint16_t udp_port_for(std::uint32_t flow_label) {
    const std::uint32_t label = flow_label & flow_label_bits;
    return static_cast<std::uint16_t>(0xc000U | ((label ^ label >> 14U) & 0x3fffU));
}

wire::Grh grh_along(const GlobalRoute& route, const Gid& sgid) {
    return {.traffic_class = route.traffic_class,
            .hop_limit = route.hop_limit,
            .flow_label = route.flow_label & flow_label_bits,
            .sgid = sgid,
            .dgid = route.dgid};
}

/// `frame` must be new.
void write_frame(const Path& path, const Port& port, wire::Frame& frame) {
    const GlobalRoute& route = path.vector.global.value();
    if (path.ipv4) {
        frame.ip = {
            .source = path.ipv4->own, .destination = path.ipv4->peer, .ttl = route.hop_limit};
        frame.ip.set_traffic_class(route.traffic_class);
        std::get<wire::Roce>(frame.body).source_port = path.source_port;
    } else {
        const wire::Grh grh = grh_along(route, path.sgid);
        frame = path.type == GidType::RoceV1 ? wire::roce_v1_frame(grh)
                                             : wire::roce_v2_frame(grh, path.source_port);
    }
    frame.destination = path.next_hop;
    frame.source = port.mac_address();
    frame.tag = path.tag;
}

/// Settles the DSCP, the ECN bits and the tag: all that a switch sorts frames by.
void classify(Path& path, const fabric::NicSettings& nic) {
    std::uint8_t& traffic_class = path.vector.global.value().traffic_class;
    traffic_class = traffic_class != 0 ? traffic_class : nic.traffic_class;
    if (path.type == GidType::RoceV2) {
        const wire::Ecn ecn = nic.ecn ? wire::Ecn::Capable : wire::Ecn::NotCapable;
        traffic_class = static_cast<std::uint8_t>((traffic_class & ~3U) | number_of(ecn));
    }
    auto priority = static_cast<std::uint8_t>(path.vector.service_level % wire::priority_count);
    // Where nobody reads a DSCP, the tag must say it instead.
    if (priority == 0 && (path.type == GidType::RoceV1 || nic.trust != fabric::Trust::Dscp)) {
        priority = traffic_class >> priority_shift;
    }
    if (priority != 0 || nic.vlan != 0) {
        path.tag = {.priority = priority, .vlan = nic.vlan};
    }
}

} // namespace

Path Path::from(const Port& port, const AddressVector& vector, std::optional<MacAddress> hop) {
    Path path{.vector = vector, .service_level = vector.service_level};
    if (!port.is_ethernet()) {
        return path;
    }
    const GlobalRoute& route = vector.global.value();
    const GidEntry source = gid_entry(port, route.sgid_index).value();
    path.type = source.type;
    path.sgid = source.gid;
    path.source_port = udp_port_for(route.flow_label);
    path.next_hop = hop ? *hop : planned_next_hop(port, route.dgid);
    classify(path, fabric::nic_settings(port.node().description()));
    const auto own = source.gid.ipv4();
    if (const auto peer = route.dgid.ipv4(); own && peer && path.type == GidType::RoceV2) {
        path.ipv4 = Ends{*own, *peer};
    }
    wire::Frame frame;
    write_frame(path, port, frame);
    path.service_level = port.mac()->priority_of(frame);
    return path;
}

void Path::spread_by(std::uint32_t flow_label) {
    if (vector.global && vector.global->flow_label == 0) {
        source_port = udp_port_for(flow_label);
    }
}

void Path::stamp(const Port& port, Packet& packet) const {
    if (type != GidType::InfiniBand) {
        write_frame(*this, port, packet.frame.emplace());
        return;
    }
    // Bits beyond the LMC are ignored.
    const unsigned bits = vector.source_path_bits & ((1U << port.address().lmc) - 1);
    packet.headers.lrh = {.service_level = service_level,
                          .dlid = vector.dlid,
                          .slid = {static_cast<std::uint16_t>(port.lid().value | bits)}};
    if (vector.global) {
        packet.headers.grh = grh_along(*vector.global, port.gid());
    }
}

std::optional<Problem> Path::check_source(const Packet& packet) const {
    if (is_reverse_of(packet)) {
        return std::nullopt;
    }
    const auto warning = [](std::string_view id, std::vector<trace::Detail> details) {
        return Problem{.id = id, .details = std::move(details), .severity = Severity::Warning};
    };
    if (const GidType sent = gid_type_of(packet); sent != type) {
        return warning("wrong-gid-type", {{"sent", sent}, {"type", type}});
    }
    if (packet.frame) {
        const Gid source = wire::route_of(*packet.frame).sgid;
        if (const Gid& peer = vector.global.value().dgid; source != peer) {
            return warning("wrong-source-gid", {{"sgid", source}, {"dgid", peer}});
        }
    } else if (packet.headers.lrh.slid != vector.dlid) {
        return warning("wrong-source", {{"slid", packet.headers.lrh.slid}, {"dlid", vector.dlid}});
    }
    return std::nullopt;
}

// As rdma_calc_flow_label.
std::uint32_t flow_label_for(Qpn one, Qpn other) {
    std::uint64_t product = std::uint64_t{one.value} * other.value;
    product ^= product >> 20U;
    product ^= product >> 40U;
    return product & flow_label_bits;
}

GidType gid_type_of(const Packet& packet) {
    if (!packet.frame) {
        return GidType::InfiniBand;
    }
    return packet.frame->is_roce_v1() ? GidType::RoceV1 : GidType::RoceV2;
}

bool is_for_group(const Packet& packet) {
    return packet.frame ? packet.frame->destination.is_multicast()
                        : is_multicast(packet.headers.lrh.dlid);
}

std::optional<wire::Grh> grh_of(const Packet& packet) {
    if (packet.frame && packet.has_transport()) {
        return wire::route_of(*packet.frame);
    }
    return packet.headers.grh ? std::optional(*packet.headers.grh) : std::nullopt;
}

} // namespace rdmalab::sim
