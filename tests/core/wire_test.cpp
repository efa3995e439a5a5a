#include "core/base/errors.hpp"
#include "core/base/json.hpp"
#include "core/wire/cm.hpp"
#include "core/wire/dissect.hpp"
#include "core/wire/performance.hpp"
#include "core/wire/sa.hpp"
#include "core/wire/smp.hpp"
#include "tests/core/sample_packets.hpp"
#include "tests/support/support.hpp"

#include <set>

namespace rdmalab::test {
namespace {

using namespace wire;

/// Empty if no parser takes it.
Bytes parsed_and_emitted(ByteView mad) {
    const auto again = [](const auto& parsed) { return parsed ? copy_of(emit(*parsed)) : Bytes(); };
    Bytes all;
    for (const Bytes& one :
         {again(parse_smp(mad)), again(parse_performance(mad)), again(parse_ping(mad)),
          again(parse_cm(mad)), again(parse_sa_segment(mad))}) {
        all.insert(all.end(), one.begin(), one.end());
    }
    return all;
}

DissectedField field_of(ByteView bytes, LinkLayer link_layer, std::string_view id) {
    for (const DissectedHeader& header : dissect(bytes, link_layer).headers) {
        for (const DissectedField& field : header.fields) {
            if (field.id == id) {
                return field;
            }
        }
    }
    return {};
}

TEST_CASE("the CRCs are those of a packet captured on a real adapter") {
    // An ibdump capture, as Wireshark showed it in the linux-rdma thread "umad_send with service
    // level higher than 0 does not work" (December 2012). It gives the VCRC, which covers the ICRC.
    const Headers headers{
        .lrh = {.lane = 6, .service_level = 6, .dlid = {19}, .slid = {16}},
        .transport = {.bth = {.opcode = Opcode{100}, .solicited = true, .dest_qp = gsi_qpn},
                      .deth = {gsi_qkey, {0x380050}}}};
    const SaMad query{.transaction = 0x0010'000f'3800'5000,
                      .components = 0x30,
                      .record =
                          PathRecord{.dlid = {15}, .slid = {16}, .reversible = false, .pkey = {}}};
    const Bytes packet = emit(headers, emit(query));
    CHECK(packet.size() == 290);
    CHECK(to_hex(std::span(packet).last(2)) == "ad4e");
}

TEST_CASE("every SoftRoCE frame is parsed and emitted again byte for byte") {
    const auto frames = softroce_frames();
    CHECK(frames.size() == 57);
    int mads = 0;
    for (const Bytes& frame : frames) {
        const ParsedFrame parsed = parse_roce(frame).value();
        CHECK(parsed.intact);
        Bytes payload = copy_of(parsed.payload);
        if (parsed.headers.transport.bth.dest_qp == gsi_qpn) {
            payload = parsed_and_emitted(payload);
            ++mads;
        }
        CHECK(to_hex(emit(parsed.headers, payload)) == to_hex(frame));
    }
    CHECK(mads >= 5);
}

TEST_CASE("SoftRoCE's frames mean what its programs did") {
    const auto labels = [](std::string_view capture) {
        std::vector<std::string> all;
        for (const Bytes& frame : softroce_frames(capture)) {
            const ParsedFrame parsed = parse_roce(frame).value();
            all.push_back(label(parsed.headers.transport, parsed.payload));
        }
        return join(all, ", ");
    };
    CHECK(labels("write-multi") == "WRITE First, WRITE Middle, WRITE Middle, WRITE Last, ACK");
    CHECK(labels("access-nak") == "WRITE Only, NAK (remote access)");
    CHECK(labels("sequence-nak") == Containing{"SEND Only, NAK (PSN sequence)"});
    CHECK(labels("rdma-cm") == Containing{"CM REQ, CM REP, CM RTU"});

    const Bytes first = softroce_frames("rdma-cm").front();
    const auto request =
        std::get<CmRequest>(parse_cm(parse_roce(first).value().payload).value().message);
    CHECK(request.service == service_of_port(7174));
    CHECK(to_text(parse_ip_private_data(request.private_data).value().destination) == "192.0.2.2");
}

TEST_CASE("every opcode and MAD has its size and its label, and is parsed back") {
    for (const SamplePacket& sample : sample_packets()) {
        CAPTURE(sample.label);
        const Bytes bytes = emit(sample.headers, sample.payload);
        CHECK(bytes.size() == wire_size(sample.headers, sample.payload.size()));
        const ParsedPacket parsed = parse_packet(bytes).value();
        CHECK(parsed.intact);
        CHECK(label(parsed.headers.transport, parsed.payload) == sample.label);
        CHECK(to_hex(emit(parsed.headers, parsed.payload)) == to_hex(bytes));
        if (sample.payload.size() == mad_size) {
            CHECK(to_hex(parsed_and_emitted(sample.payload)) == to_hex(sample.payload));
        }
        if (sample.headers.grh) {
            CHECK(to_hex(emit_grh(sample.headers, sample.payload.size())) ==
                  to_hex(std::span(bytes).subspan(8, Grh::size)));
        }
    }
}

TEST_CASE("the ICRC ignores exactly what may change on the way") {
    const auto icrc = [](const Headers& headers) {
        return field_of(emit(headers, {}), LinkLayer::InfiniBand, "crc.icrc").value;
    };
    CHECK(icrc({.lrh = {.lane = 3}, .transport = {.bth = {.fecn = true}}}) == icrc({}));
    CHECK(icrc({.lrh = {.dlid = {3}}}) != icrc({}));
    CHECK(icrc({.lrh = {.dlid = {3}},
                .grh = Grh{.traffic_class = 1, .hop_limit = 2, .flow_label = 3}}) ==
          icrc({.grh = Grh{}}));
    CHECK(icrc({.grh = Grh{.dgid = {{1}}}}) != icrc({.grh = Grh{}}));
}

TEST_CASE("PortInfo codes speeds and widths as opensm and libibmad read them") {
    // LinkWidthActive is byte 31; LinkSpeedActive and LinkSpeedExtActive start bytes 35 and 62.
    const std::map<std::string, std::array<int, 3>> codes{
        {"1xSDR", {1, 1, 0}}, {"4xDDR", {2, 2, 0}},  {"8xQDR", {4, 4, 0}},  {"4xFDR10", {2, 4, 0}},
        {"4xFDR", {2, 4, 1}}, {"12xEDR", {8, 4, 2}}, {"2xHDR", {16, 4, 4}}, {"4xNDR", {2, 4, 8}}};
    for (const auto& [rate, code] : codes) {
        SmpData data{};
        data[31] = static_cast<std::byte>(code[0]);
        data[35] = static_cast<std::byte>(code[1] << 4);
        data[62] = static_cast<std::byte>(code[2] << 4);
        CHECK(to_text(unpack<PortInfo>(data).rate()) == (rate == "4xFDR10" ? "4xQDR" : rate));
        CHECK_FALSE(unpack<PortInfo>(data).state);
    }
    CHECK(unpack<NodeDescription>(pack(NodeDescription{std::string(70, 'x')})).text.size() == 64);
}

TEST_CASE("a path's rate is coded as enum ibv_rate") {
    const std::map<std::string, int> codes{{"1xSDR", 2},  {"4xQDR", 7},  {"4xFDR", 12},
                                           {"4xEDR", 16}, {"2xHDR", 16}, {"4xNDR", 21}};
    for (const auto& [rate, code] : codes) {
        CHECK(rate_code(fabric::parse_link_rate(rate).value()) == code);
    }
}

TEST_CASE("SIDR's fields lie where Linux's ibta_vol1_c12.h has them") {
    const auto body = [](CmMessage message, std::size_t from, std::size_t size) {
        return to_hex(ByteView(emit(CmMad{0, std::move(message)})).subspan(24 + from, size));
    };
    const ServiceId service = service_of_port(0x1234, QpType::Ud);
    const Bytes data{std::byte{0xab}};
    CHECK(body(CmServiceRequest{{7}, {0x8001}, service, data}, 0, 17) ==
          "00000007800100000000000001111234ab");
    const CmServiceReply reply{{7}, CmServiceReply::Status::Rejected, {0x35}, service, {0x99},
                               data};
    CHECK(body(reply, 0, 24) == "000000070200000000003500000000000111123400000099");
    CHECK(body(reply, 96, 1) == "ab");
}

TEST_CASE("a fault's opcode is checked against the labels") {
    CHECK(label_matches("READ Response First", "read-response"));
    CHECK_FALSE(label_matches("RNR NAK", "ack"));
    for (const std::string_view good : {"write-middle", "ACK", "nak", "cm-rep", "pathrecord"}) {
        CHECK_NOTHROW(check_label_pattern(good));
    }
    CHECK(error_of<InputError>([] { check_label_pattern("wirte-middle"); }) ==
          Containing{"did you mean 'write-middle'?"});
}

TEST_CASE("a dissection gives each field's place and value, and judges the CRCs") {
    Bytes frame = softroce_frames("rnr-nak").at(1);
    const DissectedField psn = field_of(frame, LinkLayer::Ethernet, "bth.psn");
    CHECK(psn.bit_offset == 8 * (14 + 20 + 8 + 9));
    CHECK(psn.bit_width == 24);
    CHECK(psn.value == "100");
    CHECK(field_of(frame, LinkLayer::Ethernet, "bth.opcode").value == "17 (RC ACK)");
    CHECK(field_of(frame, LinkLayer::Ethernet, "aeth.timer").value == "12 (640 us)");
    CHECK(field_of(frame, LinkLayer::Ethernet, "crc.icrc").valid == true);
    frame[psn.bit_offset / 8] ^= std::byte{1};
    CHECK(field_of(frame, LinkLayer::Ethernet, "crc.icrc").valid == false);
    CHECK(field_of(frame, LinkLayer::Ethernet, "ipv4.checksum").valid == true);
    CHECK_FALSE(parse_roce(frame).value().intact);
}

TEST_CASE("the catalogue explains exactly what can be dissected") {
    std::set<std::string> ids;
    const auto collect = [&](const Bytes& bytes, LinkLayer link_layer) {
        for (const DissectedHeader& header : dissect(bytes, link_layer).headers) {
            ids.insert(fmt::format("header.{}", header.id));
            for (const DissectedField& field : header.fields) {
                ids.insert(fmt::format("field.{}", field.id));
            }
        }
    };
    for (const SamplePacket& sample : sample_packets()) {
        collect(emit(sample.headers, sample.payload), LinkLayer::InfiniBand);
        for (const RoceHeaders& form : roce_forms_of(sample)) {
            collect(emit(form, sample.payload), LinkLayer::Ethernet);
        }
    }
    for (const SampleFrame& sample : sample_frames()) {
        collect(emit(sample.frame, sample.transport, sample.payload), LinkLayer::Ethernet);
    }
    collect(emit(ipoib_headers(), emit_ipoib({.body = Arp{}}, {})), LinkLayer::InfiniBand);
    const Headers gsi = sample_packets().back().headers;
    collect(emit(gsi, emit(CmMad{})), LinkLayer::InfiniBand);
    collect(emit(gsi, MadBytes{}), LinkLayer::InfiniBand);
    collect(Bytes(60), LinkLayer::Ethernet);

    const json::Value catalogue =
        json::parse(read_file(source_path("views/messages/fields.json")), "fields.json");
    for (const json::Member& entry : catalogue.object()) {
        CHECK_MESSAGE(ids.erase(entry.key) == 1, entry.key);
    }
    CHECK(join({ids.begin(), ids.end()}, " ") == "");
}

} // namespace
} // namespace rdmalab::test
