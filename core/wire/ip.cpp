// IPv4 and IPv6, and what they carry: ICMP, UDP, and the checksum of TCP.

#include "core/wire/frame_layouts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::wire {
namespace {

/// The Internet checksum of RFC 1071 over `bytes` and `sum`, without the word at `own_place`.
std::uint16_t internet_checksum(ByteView bytes, std::size_t own_place, std::uint64_t sum = 0) {
    const auto* const data =
        static_cast<const unsigned char*>(static_cast<const void*>(bytes.data()));
    const std::size_t size = bytes.size();
    for (std::size_t i = 0; i < size; i += 2) {
        sum += i == own_place ? 0U : data[i] * 256U + (i + 1 < size ? data[i + 1] : 0U);
    }
    while (sum > 0xffff) {
        sum = (sum & 0xffffU) + (sum >> 16U);
    }
    return static_cast<std::uint16_t>(~sum);
}

/// Emits or checks the checksum at `place`, which covers the bytes from `start` to the cursor.
void settle_sum(Cursor& at, std::size_t start, std::size_t place, std::uint64_t pseudo_header = 0,
                bool zero_means_none = false) {
    if (!at.cut_short()) {
        const std::uint16_t sum = internet_checksum(at.bytes().subspan(start, at.offset() - start),
                                                    place - start, pseudo_header);
        at.settle_checksum(place, 16, sum == 0 && zero_means_none ? 0xffff : sum);
    }
}

std::uint64_t pseudo_header_sum(const Ip& ip, IpProtocol protocol, std::size_t length) {
    return std::uint64_t{ip.source.value} + ip.destination.value + number_of(protocol) + length;
}

IpProtocol protocol_of(const Frame& frame) {
    if (const auto* fragment = frame.as<Fragment>()) {
        return fragment->protocol;
    }
    if (frame.is<Icmp>()) {
        return IpProtocol::Icmp;
    }
    return frame.is<Tcp>() ? IpProtocol::Tcp : IpProtocol::Udp;
}

void describe_traffic_class(Cursor& at, Ip& ip) {
    at.field("ip.dscp", "DSCP", 6, ip.dscp).varies();
    at.field("ip.ecn", "ECN", 2, ip.ecn).varies().means([](std::uint64_t code) -> std::string {
        return std::array{"Not-ECT", "ECT(1)", "ECT(0)", "CE"}.at(code);
    });
}

bool describe_data(Cursor& at, ByteView& payload, std::size_t end) {
    if (at.offset() > end) {
        return false;
    }
    at.header("payload", "Payload");
    at.view("payload.data", "Data", end - at.offset(), payload);
    return true;
}

bool describe_icmp(Cursor& at, DecodedFrame& all, std::size_t end) {
    Icmp& icmp = body_as<Icmp>(all.frame);
    const std::size_t start = at.offset();
    at.header("icmp", "ICMP");
    at.field("icmp.kind", "Type and Code", 16, icmp.kind).shown_as([&] {
        const unsigned both = number_of(icmp.kind);
        return fmt::format("{}, {} ({})", both / 256, both % 256, icmp_meaning(both));
    });
    const std::size_t place = at.offset();
    at.constant("icmp.checksum", "Checksum", 16, 0).hex();
    if (icmp.is_echo()) {
        at.field("icmp.echo", "Identifier", 16, icmp.identifier);
        at.field("icmp.echo", "Sequence Number", 16, icmp.sequence);
    } else if (icmp.kind == Icmp::Kind::FragmentationNeeded) {
        at.reserved(16);
        at.field("icmp.mtu", "Next-Hop MTU", 16, icmp.next_hop_mtu);
    } else {
        at.reserved(32);
    }
    if (!describe_data(at, all.payload, end)) {
        return false;
    }
    settle_sum(at, start, place);
    return true;
}

bool describe_segment(Cursor& at, DecodedFrame& all, std::size_t end) {
    const std::size_t start = at.offset();
    std::size_t place = 0;
    if (!describe(at, body_as<Tcp>(all.frame), end, place) ||
        !describe_data(at, all.payload, end)) {
        return false;
    }
    settle_sum(at, start, place, pseudo_header_sum(all.frame.ip, IpProtocol::Tcp, end - start));
    return true;
}

bool describe_udp(Cursor& at, DecodedFrame& all, IpExtent packet, Carrier carrier) {
    const std::size_t start = at.offset();
    const FiveTuple given = five_tuple_of(all.frame);
    Udp udp{given.source_port, given.destination_port};
    std::size_t length = packet.end - start;
    // A sender may leave the checksum out, as RoCE does. Reading finds whether it did.
    const bool is_to_be_summed = all.frame.is<Udp>();
    std::uint16_t checksum = 0;
    at.header("udp", "UDP");
    at.field("udp.source", "Source Port", 16, udp.source_port);
    at.field("udp.destination", "Destination Port", 16, udp.destination_port);
    at.field("udp.length", "Length", 16, length);
    const std::size_t place = at.offset();
    at.field("udp.checksum", "Checksum", 16, checksum).hex().varies();
    if (start + length != packet.end) {
        return false;
    }
    if (udp.destination_port == roce_udp_port && carrier == Carrier::Ethernet &&
        all.frame.is<Roce>()) {
        all.frame.as<Roce>()->source_port = udp.source_port;
        return describe_roce(at, all, packet);
    }
    if (!all.frame.is_ipv4() || !describe_data(at, all.payload, packet.end)) {
        return false;
    }
    all.frame.body = udp;
    if (is_to_be_summed || checksum != 0) {
        settle_sum(at, start, place, pseudo_header_sum(all.frame.ip, IpProtocol::Udp, length),
                   true);
    }
    return true;
}

bool describe_ip_payload(Cursor& at, DecodedFrame& all, IpProtocol protocol, IpExtent packet,
                         Carrier carrier) {
    switch (protocol) {
    case IpProtocol::Icmp: return describe_icmp(at, all, packet.end);
    case IpProtocol::Tcp: return describe_segment(at, all, packet.end);
    case IpProtocol::Udp: return describe_udp(at, all, packet, carrier);
    }
    return false;
}

} // namespace

bool describe_ipv4(Cursor& at, DecodedFrame& all, Carrier carrier) {
    const std::size_t start = at.offset();
    Ip& ip = all.frame.ip;
    Fragment part = all.frame.is<Fragment>() ? *all.frame.as<Fragment>()
                                             : Fragment{.protocol = protocol_of(all.frame)};
    unsigned version = 4;
    std::size_t words = Ip::size / 4;
    std::size_t length = network_size(all.frame, all.transport, all.payload.size());
    unsigned eighths = part.offset / 8U;
    at.header("ipv4", "IPv4");
    at.field("ip.version", "Version", 4, version);
    at.field("ipv4.header-length", "Header Length", 4, words);
    describe_traffic_class(at, ip);
    at.field("ipv4.length", "Total Length", 16, length);
    at.field("ipv4.id", "Identification", 16, ip.identification).hex();
    at.reserved(1);
    at.field("ipv4.df", "Don't Fragment", 1, ip.dont_fragment);
    at.field("ipv4.fragment", "More Fragments", 1, part.more);
    at.field("ipv4.fragment", "Fragment Offset", 13, eighths);
    at.field("ip.hop-limit", "Time to Live", 8, ip.ttl).varies();
    at.field("ip.protocol", "Protocol", 8, part.protocol);
    const std::size_t place = at.offset();
    at.constant("ipv4.checksum", "Header Checksum", 16, 0).hex().varies();
    describe(at, "ip.source", "Source Address", ip.source);
    describe(at, "ip.destination", "Destination Address", ip.destination);
    if (at.cut_short() || version != 4 || 4 * words != Ip::size || length < Ip::size) {
        return false;
    }
    settle_sum(at, start, place);
    if (part.more || eighths != 0 || all.frame.is<Fragment>()) {
        part.offset = static_cast<std::uint16_t>(8 * eighths);
        all.frame.body = part;
        return describe_data(at, all.payload, start + length);
    }
    return describe_ip_payload(at, all, part.protocol, {start, start + length}, carrier);
}

bool describe_ipv6(Cursor& at, DecodedFrame& all) {
    const std::size_t start = at.offset();
    Roce& roce = body_as<Roce>(all.frame);
    roce.network = Roce::Network::Ipv6;
    IpProtocol protocol = IpProtocol::Udp;
    std::size_t length = ip_payload_size(all.frame, all.transport, all.payload.size());
    at.header("ipv6", "IPv6");
    at.constant("ip.version", "Version", 4, 6);
    describe_traffic_class(at, all.frame.ip);
    at.field("grh.flow", "Flow Label", 20, roce.flow_label).varies();
    at.field("ipv6.length", "Payload Length", 16, length);
    at.field("ip.protocol", "Next Header", 8, protocol);
    at.field("ip.hop-limit", "Hop Limit", 8, all.frame.ip.ttl).varies();
    at.field("ip.source", "Source Address", roce.gids.made().source);
    at.field("ip.destination", "Destination Address", roce.gids.made().destination);
    return protocol == IpProtocol::Udp &&
           describe_udp(at, all, {start, at.offset() + length}, Carrier::Ethernet);
}

std::uint32_t ip_payload_size(const Frame& frame, const Transport& transport,
                              std::size_t payload_size) {
    if (frame.is<Roce>()) {
        return (frame.is_roce_v1() ? 0 : Udp::size) +
               transport_size(transport.bth.opcode, payload_size);
    }
    static_assert(Udp::size == Icmp::size);
    const Tcp* tcp = frame.as<Tcp>();
    const std::uint32_t header = tcp != nullptr         ? tcp->size()
                                 : frame.is<Fragment>() ? 0
                                                        : Udp::size;
    return static_cast<std::uint32_t>(header + payload_size);
}

FiveTuple five_tuple_of(const Frame& frame) {
    Udp ports;
    if (const auto* roce = frame.as<Roce>()) {
        ports = frame.is_roce_v1() ? Udp{} : Udp{roce->source_port, roce_udp_port};
    } else if (const auto* tcp = frame.as<Tcp>()) {
        ports = {tcp->source_port, tcp->destination_port};
    } else if (const auto* udp = frame.as<Udp>()) {
        ports = *udp;
    }
    return {frame.ip.source, frame.ip.destination, protocol_of(frame), ports.source_port,
            ports.destination_port};
}

Bytes emit_ip_payload(const Frame& frame, ByteView payload) {
    const std::size_t size = ip_payload_size(frame, {}, payload.size());
    return encode(size, {frame, {}, payload}, [&](Cursor& at, DecodedFrame& all) {
        return describe_ip_payload(at, all, protocol_of(frame), {0, size}, Carrier::Other);
    });
}

std::optional<DecodedFrame> parse_ip_payload(const Ip& ip, IpProtocol protocol, ByteView bytes) {
    return decode_whole(bytes, [&](Cursor& at, DecodedFrame& all) {
        all.frame.ip = ip;
        return describe_ip_payload(at, all, protocol, {0, bytes.size()}, Carrier::Other);
    });
}

Bytes quote(const Frame& frame, const Transport& transport, ByteView payload) {
    constexpr std::size_t quoted = Ip::size + 8;
    Bytes bytes = encode(
        network_size(frame, transport, payload.size()), {frame, transport, payload},
        [](Cursor& at, DecodedFrame& all) { return describe_ipv4(at, all, Carrier::Ethernet); });
    bytes.resize(std::min(bytes.size(), quoted));
    return bytes;
}

std::optional<Frame> parse_quote(ByteView bytes) {
    const auto all = decode_start(bytes, [](Cursor& at, DecodedFrame& quoted) {
        return describe_ipv4(at, quoted, Carrier::Other);
    });
    return all ? std::optional(all->frame) : std::nullopt;
}

std::string icmp_meaning(std::uint64_t kind) {
    switch (static_cast<Icmp::Kind>(kind)) {
    case Icmp::Kind::EchoReply: return "echo reply";
    case Icmp::Kind::NetUnreachable: return "net unreachable";
    case Icmp::Kind::HostUnreachable: return "host unreachable";
    case Icmp::Kind::PortUnreachable: return "port unreachable";
    case Icmp::Kind::FragmentationNeeded: return "fragmentation needed";
    case Icmp::Kind::EchoRequest: return "echo request";
    case Icmp::Kind::TimeExceeded: return "time exceeded";
    case Icmp::Kind::ReassemblyTimeExceeded: return "reassembly time exceeded";
    }
    return "message";
}

} // namespace rdmalab::wire
