#include "core/wire/roce.hpp"

#include "core/wire/layouts.hpp"

namespace rdmalab::wire {
namespace {

constexpr std::size_t ipv4_size = 20;
constexpr std::size_t udp_size = 8;

enum class EtherType : std::uint16_t { Ipv4 = 0x0800, Vlan = 0x8100, Ipv6 = 0x86dd };
constexpr auto names(EtherType /*tag*/) {
    using enum EtherType;
    return std::to_array<Name<EtherType>>({{Ipv4, "IPv4"}, {Vlan, "802.1Q"}, {Ipv6, "IPv6"}});
}

enum class Protocol : std::uint8_t { Udp = 17 };
constexpr auto names(Protocol /*tag*/) {
    return std::to_array<Name<Protocol>>({{Protocol::Udp, "UDP"}});
}

Gid mapped_gid(IpAddress address) {
    return Gid::from(0, Guid{0xffff'0000'0000U | address.value});
}

IpAddress low_bits(const Gid& gid) {
    IpAddress address;
    for (const std::uint8_t byte : std::span(gid.bytes).last<4>()) {
        address.value = address.value << 8U | byte;
    }
    return address;
}

void describe(Cursor& at, std::string_view id, std::string_view name, MacAddress& mac) {
    at.block(id, name, std::as_writable_bytes(std::span(mac))).shown_as([&] {
        return fmt::format("{:02x}:{:02x}:{:02x}:{:02x}:{:02x}:{:02x}", mac[0], mac[1], mac[2],
                           mac[3], mac[4], mac[5]);
    });
}

void describe(Cursor& at, EtherType& type) {
    at.field("ethernet.type", "EtherType", 16, type).hex().means(Cursor::name_of<EtherType>);
}

EtherType describe_ethernet(Cursor& at, RoceHeaders& headers) {
    const bool is_ipv4 = mapped_gid(low_bits(headers.ip.dgid)) == headers.ip.dgid;
    EtherType inner = is_ipv4 ? EtherType::Ipv4 : EtherType::Ipv6;
    EtherType outer = headers.tag ? EtherType::Vlan : inner;
    at.header("ethernet", "Ethernet");
    describe(at, "ethernet.destination", "Destination MAC", headers.destination_mac);
    describe(at, "ethernet.source", "Source MAC", headers.source_mac);
    describe(at, outer);
    if (outer != EtherType::Vlan) {
        return outer;
    }
    VlanTag& tag = headers.tag.emplace(headers.tag.value_or(VlanTag{}));
    at.field("ethernet.priority", "Priority", 3, tag.priority);
    at.field("ethernet.dei", "Drop Eligible", 1, tag.drop_eligible);
    at.field("ethernet.vlan", "VLAN ID", 12, tag.vlan);
    describe(at, inner);
    return inner;
}

void describe_traffic_class(Cursor& at, Grh& ip) {
    unsigned dscp = ip.traffic_class >> 2U;
    unsigned ecn = ip.traffic_class & 3U;
    at.field("ip.dscp", "DSCP", 6, dscp).varies();
    at.field("ip.ecn", "ECN", 2, ecn).varies().means([](std::uint64_t code) -> std::string {
        return std::array{"Not-ECT", "ECT(1)", "ECT(0)", "CE"}.at(code);
    });
    ip.traffic_class = static_cast<std::uint8_t>(dscp << 2U | ecn);
}

/// The complement of the one's-complement sum of the header's words, without the checksum's own.
std::uint16_t ip_checksum(ByteView header, std::size_t own_place) {
    unsigned sum = 0;
    for (std::size_t i = 0; i < header.size(); i += 2) {
        if (i != own_place) {
            sum += std::to_integer<unsigned>(header[i]) << 8U |
                   std::to_integer<unsigned>(header[i + 1]);
            sum = (sum & 0xffffU) + (sum >> 16U);
        }
    }
    return static_cast<std::uint16_t>(~sum);
}

// The IP layouts return whether a whole UDP datagram follows, as RoCE has it.

bool describe_ipv4(Cursor& at, RoceHeaders& headers, std::size_t udp_length) {
    const std::size_t start = at.offset();
    std::size_t words = ipv4_size / 4;
    bool more_fragments = false;
    unsigned fragment_offset = 0;
    Protocol protocol = Protocol::Udp;
    IpAddress source = low_bits(headers.ip.sgid);
    IpAddress destination = low_bits(headers.ip.dgid);
    at.header("ipv4", "IPv4");
    at.constant("ip.version", "Version", 4, 4);
    at.field("ipv4.header-length", "Header Length", 4, words);
    describe_traffic_class(at, headers.ip);
    at.constant("ipv4.length", "Total Length", 16, ipv4_size + udp_length);
    at.field("ipv4.id", "Identification", 16, headers.identification).hex();
    at.reserved(1);
    at.field("ipv4.df", "Don't Fragment", 1, headers.dont_fragment);
    at.field("ipv4.fragment", "More Fragments", 1, more_fragments);
    at.field("ipv4.fragment", "Fragment Offset", 13, fragment_offset);
    at.field("ip.hop-limit", "Time to Live", 8, headers.ip.hop_limit).varies();
    at.field("ip.protocol", "Protocol", 8, protocol);
    const std::size_t place = at.offset();
    at.constant("ipv4.checksum", "Header Checksum", 16, 0).hex().varies();
    describe(at, "ip.source", "Source Address", source);
    describe(at, "ip.destination", "Destination Address", destination);
    headers.ip.sgid = mapped_gid(source);
    headers.ip.dgid = mapped_gid(destination);
    if (at.cut_short() || 4 * words != ipv4_size) {
        return false;
    }
    at.settle_checksum(place, 16, ip_checksum(at.bytes().subspan(start, ipv4_size), place - start));
    return protocol == Protocol::Udp && !more_fragments && fragment_offset == 0;
}

bool describe_ipv6(Cursor& at, Grh& ip, std::size_t udp_length) {
    Protocol protocol = Protocol::Udp;
    at.header("ipv6", "IPv6");
    at.constant("ip.version", "Version", 4, 6);
    describe_traffic_class(at, ip);
    at.field("grh.flow", "Flow Label", 20, ip.flow_label).varies();
    at.constant("ipv6.length", "Payload Length", 16, udp_length);
    at.field("ip.protocol", "Next Header", 8, protocol);
    at.field("ip.hop-limit", "Hop Limit", 8, ip.hop_limit).varies();
    at.field("ip.source", "Source Address", ip.sgid);
    at.field("ip.destination", "Destination Address", ip.dgid);
    return protocol == Protocol::Udp;
}

/// Returns false if the bytes make no sense as a RoCE v2 frame.
bool describe(Cursor& at, RoceHeaders& headers, ByteView& payload) {
    std::size_t udp_length =
        udp_size + transport_size(headers.transport.bth.opcode, payload.size());
    const EtherType type = describe_ethernet(at, headers);
    const std::size_t ip_start = at.offset();
    const bool is_udp = type == EtherType::Ipv4
                            ? describe_ipv4(at, headers, udp_length)
                            : type == EtherType::Ipv6 && describe_ipv6(at, headers.ip, udp_length);
    if (!is_udp) {
        return false;
    }
    const std::size_t udp_start = at.offset();
    std::uint16_t port = roce_udp_port;
    at.header("udp", "UDP");
    at.field("udp.source", "Source Port", 16, headers.source_port);
    at.field("udp.destination", "Destination Port", 16, port);
    at.field("udp.length", "Length", 16, udp_length);
    at.constant("udp.checksum", "Checksum", 16, 0).hex().varies();
    if (port != roce_udp_port) {
        return false;
    }
    const std::size_t end = udp_start + udp_length - icrc_size;
    const bool understood = describe(at, headers.transport, payload, end);
    if (at.offset() != end) {
        return false;
    }
    describe_icrc(at, ip_start);
    return understood;
}

} // namespace

Bytes emit(const RoceHeaders& headers, ByteView payload) {
    constexpr std::size_t longest_before_bth = 128;
    Bytes bytes(longest_before_bth + transport_size(headers.transport.bth.opcode, payload.size()));
    Cursor at = Cursor::writing(bytes);
    RoceHeaders copy = headers;
    describe(at, copy, payload);
    bytes.resize(at.offset());
    return bytes;
}

std::optional<ParsedFrame> parse_roce(ByteView frame) {
    Cursor at = Cursor::reading(frame);
    ParsedFrame parsed;
    // More bytes may follow: Ethernet pads a frame to 60.
    if (!describe(at, parsed.headers, parsed.payload) || at.cut_short()) {
        return std::nullopt;
    }
    parsed.intact = at.checksums_right();
    return parsed;
}

void dissect_frame(Cursor& at) {
    ParsedFrame frame;
    describe(at, frame.headers, frame.payload);
}

} // namespace rdmalab::wire
