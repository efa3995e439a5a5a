// Frames that are not RoCE v2, by themselves and against what others wrote.

#include "core/base/text.hpp"
#include "core/wire/dissect.hpp"
#include "tests/core/sample_packets.hpp"
#include "tests/support/support.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

using namespace wire;

Frame tcp_frame(const Tcp& tcp) {
    return {.ip = {.source = {0xc000'0201}, .destination = {0xc000'0202}}, .body = tcp};
}

TEST_CASE("every kind of frame has its size and its label, and is parsed back") {
    for (const SampleFrame& sample : sample_frames()) {
        CAPTURE(sample.label);
        const Bytes bytes = emit(sample.frame, sample.transport, sample.payload);
        CHECK(bytes.size() + fcs_size ==
              frame_size(sample.frame, sample.transport, sample.payload.size()));
        CHECK(label(sample.frame, sample.transport, sample.payload) == sample.label);
        CHECK_NOTHROW(check_label_pattern(sample.label));
        const DecodedFrame parsed = parse_frame(bytes).value();
        CHECK(parsed.intact);
        CHECK(parsed.frame.body.index() == sample.frame.body.index());
        CHECK(to_hex(parsed.payload) == to_hex(sample.payload));
        CHECK(to_hex(emit(parsed.frame, parsed.transport, parsed.payload)) == to_hex(bytes));
    }
}

TEST_CASE("frames have the sizes that the standards give") {
    const Tcp stamped{.timestamps = Tcp::Timestamps{}};
    const Transport write{.bth = {.opcode = opcode_for(QpType::Rc, Message::Write)}};
    CHECK(frame_size({.body = Pause{}}, {}, 0) == 64);
    CHECK(frame_size({.body = Arp{}}, {}, 0) == 64);
    CHECK(frame_size(tcp_frame(stamped), {}, 1448) == 1518);
    CHECK(frame_size({}, write, 4096) == 4174);
    CHECK(frame_size({.tag = VlanTag{}}, write, 4096) == 4178);
    CHECK(frame_size(roce_v1_frame({}), write, 4096) == 4186);
    CHECK(frame_size({}, cnp_for({}), 0) == 78);
    CHECK(shortest_frame + frame_spacing == 84);
}

TEST_CASE("a SACK option that claims more than four blocks is refused") {
    Bytes bytes = emit(tcp_frame({.sack_count = 4}), {}, Bytes(4));
    const std::size_t tcp = mac_header_size + Ip::size;
    bytes[tcp + 12] = std::byte{15 << 4}; // The payload becomes part of the options.
    bytes[tcp + Tcp::shortest] = std::byte{5};
    bytes[tcp + Tcp::shortest + 1] = std::byte{40};
    CHECK_FALSE(parse_frame(bytes).has_value());
}

TEST_CASE("IPoIB carries the same IP packets and ARP messages after 4 bytes") {
    for (const SampleFrame& sample : sample_frames()) {
        if (sample.frame.is<Roce>() || sample.frame.is<Pause>()) {
            continue;
        }
        CAPTURE(sample.label);
        const Bytes datagram = emit_ipoib(sample.frame, sample.payload);
        const DecodedFrame parsed = parse_ipoib(datagram).value();
        CHECK(parsed.intact);
        CHECK(to_hex(emit_ipoib(parsed.frame, parsed.payload)) == to_hex(datagram));
        CHECK(label(ipoib_headers().transport, datagram) == sample.label + " (IPoIB)");
        const auto headers =
            dissect(emit(ipoib_headers(), datagram), LinkLayer::InfiniBand).headers;
        CHECK(headers.at(3).id == "ipoib");
        CHECK(headers.back().fields.front().valid == true);
    }
}

TEST_CASE("a datagram that is cut into fragments is read again once they are joined") {
    const Frame whole{.ip = {.source = {1}, .destination = {2}}, .body = Udp{7, 9}};
    const Bytes data(3000, std::byte{0x5a});
    Bytes joined = emit_ip_payload(whole, data);
    const DecodedFrame parsed = parse_ip_payload(whole.ip, IpProtocol::Udp, joined).value();
    CHECK(parsed.intact);
    CHECK(five_tuple_of(parsed.frame) == five_tuple_of(whole));
    CHECK(parsed.payload.size() == data.size());
    joined[2000] ^= std::byte{1};
    CHECK_FALSE(parse_ip_payload(whole.ip, IpProtocol::Udp, joined).value().intact);
}

TEST_CASE("an ICMP error's quote names the flow and the segment that it is about") {
    const Frame segment = tcp_frame({.source_port = 40000, .destination_port = 80, .sequence = 77});
    const Frame quoted = parse_quote(quote(segment, {}, Bytes(1000))).value();
    CHECK(five_tuple_of(quoted) == five_tuple_of(segment));
    CHECK(quoted.as<Tcp>()->sequence == 77);
    const Frame roce{.body = Roce{.source_port = 50000}};
    CHECK(five_tuple_of(parse_quote(quote(roce, {}, {})).value()) == five_tuple_of(roce));
}

TEST_CASE("what a router changes leaves the ICRC as it was") {
    Frame frame{.body = Roce{}};
    const auto icrc = [&] { return to_hex(ByteView(emit(frame, {}, Bytes(64))).last(4)); };
    const std::string before = icrc();
    frame.destination = {7};
    frame.ip.ttl = 3;
    frame.ip.ecn = Ecn::Marked;
    CHECK(icrc() == before);
    frame.ip.destination = {7};
    CHECK(icrc() != before);
}

TEST_CASE("a UD receive over IPv4 finds the IP header in the second half of its 40 bytes") {
    const Frame frame{.ip = {.source = {0xc000'0201}, .destination = {0xc000'0202}}};
    const std::string header = to_hex(emit_grh(frame, ipoib_headers().transport, 8));
    CHECK(header.starts_with(std::string(40, '0') + "4500003c"));
    CHECK(header.ends_with("c0000201c0000202"));
}

} // namespace
} // namespace rdmalab::test
