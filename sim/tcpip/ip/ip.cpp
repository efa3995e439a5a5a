#include "sim/tcpip/ip/ip.hpp"

#include "core/wire/frame_codec.hpp"
#include "sim/tcpip/ip/icmp.hpp"

namespace rdmalab::sim {
namespace {

/// Of the longest packet that it will be on the wire.
std::uint32_t longest_piece(const Skb& skb) {
    const std::size_t payload = skb.packet->payload.size();
    return wire::network_size(skb.frame(), {}, skb.segment_size != 0 ? skb.segment_size : payload);
}

} // namespace

void Ip::output(PacketPtr datagram, const Route& way, const Output& how) {
    const auto length = static_cast<std::uint32_t>(datagram->payload.size());
    const fabric::KernelCosts& costs = kernel_.cpu().costs();
    how.core->spend(KernelWork::Protocol, costs.protocol_send, datagram->cause, length);
    Skb skb{.packet = std::move(datagram),
            .core = how.core,
            .segment_size = how.segment_size < length ? how.segment_size : 0,
            .receipt = {how.sender, how.token, length}};
    // An adapter sums one frame at a time, so it cannot do so for a datagram in fragments.
    if (length > 0 && (!way.device->offloads_checksums() || longest_piece(skb) > way.mtu)) {
        how.core->spend(KernelWork::Checksum, Cpu::for_bytes(costs.checksum, length), {}, length);
    }
    skb.frame().ip.identification = identification_;
    const auto segments = skb.segment_size == 0 ? 1 : (length - 1) / skb.segment_size + 1;
    identification_ = static_cast<std::uint16_t>(identification_ + segments);
    transmit(std::move(skb), way);
}

void Ip::transmit(Skb skb, const Route& way) {
    const auto send = [&](Skb piece) {
        piece.next_hop = way.next_hop;
        if (way.device->is_loopback()) {
            way.device->send(std::move(piece));
        } else {
            way.device->neighbours().send(*way.neighbour, std::move(piece));
        }
    };
    if (longest_piece(skb) <= way.mtu) {
        send(std::move(skb));
        return;
    }
    if (skb.segment_size != 0) {
        // TCP has not yet heard that the path has become narrower.
        skb.segment_size -= longest_piece(skb) - way.mtu;
        send(std::move(skb));
        return;
    }
    skb.frame().ip.dont_fragment = false;
    std::vector<PacketPtr> fragments = fragments_of(*skb.packet, way.mtu);
    skb.core->spend(KernelWork::Segment, kernel_.cpu().costs().segment * std::ssize(fragments), {},
                    skb.packet->payload.size());
    for (std::size_t i = 0; i < fragments.size(); ++i) {
        send({.packet = std::move(fragments[i]),
              .core = skb.core,
              .receipt = i + 1 == fragments.size() ? skb.receipt : Receipt{}});
    }
}

Time Ip::charge_input(const Packet& packet, Core& core, Cause cause) {
    const fabric::KernelCosts& costs = kernel_.cpu().costs();
    const wire::Frame& frame = *packet.frame;
    const bool is_ours = frame.is<wire::Arp>() || owns(frame.ip.destination);
    return core.spend_receiving(is_ours ? KernelWork::Demultiplex : KernelWork::Forward,
                                is_ours ? costs.protocol_receive : costs.forward, cause,
                                packet.payload.size());
}

void Ip::input(Netdev& from, PacketPtr packet, const Arrival& arrival) {
    if (const auto* arp = packet->frame->as<wire::Arp>()) {
        from.neighbours().receive(*arp, arrival.core, packet->cause);
        return;
    }
    if (!owns(packet->frame->ip.destination)) {
        forward(*packet, arrival);
        return;
    }
    Arrival whole = arrival;
    if (packet->frame->is<wire::Fragment>()) {
        packet = reassembly_.add(std::move(packet));
        if (!packet) {
            return;
        }
        whole.segment_size = static_cast<std::uint32_t>(packet->payload.size());
    }
    if (IpProtocol* protocol = kernel_.protocol(wire::five_tuple_of(*packet->frame).protocol)) {
        protocol->receive(std::move(packet), whole);
    }
}

void Ip::forward(Packet& datagram, const Arrival& arrival) {
    const wire::Ip header = datagram.frame->ip;
    const auto refuse = [&](Icmp::Kind kind, Problem problem, std::uint32_t mtu = 0) {
        const FindingId finding = kernel_.drop(datagram, std::move(problem));
        kernel_.icmp().complain(datagram, kind, finding, arrival.core, mtu);
    };
    if (!kernel_.settings().ip_forward) {
        kernel_.drop(datagram,
                     {.id = "ip-forwarding-off",
                      .details = {{"address", header.destination}, {"gateway", kernel_.name()}}});
        return;
    }
    const auto way = route(header.destination);
    const std::uint32_t size = wire::network_size(*datagram.frame, {}, arrival.segment_size);
    if (!way) {
        refuse(Icmp::Kind::NetUnreachable, explain_unroutable(header.destination));
    } else if (header.ttl <= 1) {
        refuse(Icmp::Kind::TimeExceeded, {.id = "ip-ttl-exceeded",
                                          .details = {{"address", header.destination}},
                                          .severity = Severity::Warning});
    } else if (header.dont_fragment && size > way->mtu) {
        refuse(Icmp::Kind::FragmentationNeeded,
               {.id = "ip-needs-fragments",
                .details = {{"size", size}, {"interface", way->device->name()}, {"mtu", way->mtu}},
                .severity = Severity::Note},
               way->mtu);
    } else {
        // What GRO has merged is cut up again as it was.
        Skb skb{.packet = renew(datagram),
                .core = &arrival.core,
                .segment_size = arrival.segments > 1 ? arrival.segment_size : 0};
        --skb.frame().ip.ttl;
        transmit(std::move(skb), *way);
    }
}

void Ip::report_unreachable(const Skb& skb, FindingId finding) {
    const wire::Frame& frame = skb.frame();
    if (!owns(frame.ip.source)) {
        kernel_.icmp().complain(*skb.packet, Icmp::Kind::HostUnreachable, finding, *skb.core);
        return;
    }
    const auto* fragment = frame.as<wire::Fragment>();
    IpProtocol* protocol = kernel_.protocol(wire::five_tuple_of(frame).protocol);
    if (protocol != nullptr && (fragment == nullptr || fragment->offset == 0)) {
        IcmpError error = error_about(wire::quote(frame, {}, skb.packet->payload), frame.ip);
        error.error = Errno::HostUnreachable;
        error.finding = finding;
        error.cause = skb.packet->cause;
        protocol->on_icmp_error(error, *skb.core);
    }
}

} // namespace rdmalab::sim
