// Packets, frames and MADs, as bytes.

#include "core/wire/cm.hpp"
#include "core/wire/dissect.hpp"
#include "core/wire/packet.hpp"
#include "core/wire/performance.hpp"
#include "core/wire/roce.hpp"
#include "core/wire/sa.hpp"
#include "core/wire/smp.hpp"
#include "tests/fuzz/targets.hpp"

namespace rdmalab::fuzz {
namespace {

/// The inspector relies on headers and fields that lie in order, within the bytes.
void check_dissection(ByteView bytes, LinkLayer layer) {
    std::size_t end = 0;
    for (const wire::DissectedHeader& header : wire::dissect(bytes, layer).headers) {
        require(header.offset == end && !header.fields.empty());
        end += header.size;
        for (const wire::DissectedField& field : header.fields) {
            require(field.bit_offset + field.bit_width <= 8 * std::min(end, bytes.size()));
        }
    }
    require(end <= bytes.size());
}

/// Whether `parse` takes the bytes. What is then emitted, it takes too, and nothing changes again.
bool emits_stably(ByteView bytes, auto parse, auto emit) {
    const auto parsed = parse(bytes);
    if (parsed) {
        const auto once = emit(*parsed);
        require(emit(parse(once).value()) == once);
    }
    return parsed.has_value();
}

bool fuzz_packet(std::string_view input) {
    const ByteView bytes = bytes_of(input);
    check_dissection(bytes, LinkLayer::InfiniBand);
    return emits_stably(bytes, wire::parse_packet, [](const wire::ParsedPacket& packet) {
        label(packet.headers.transport, packet.payload);
        return emit(packet.headers, packet.payload);
    });
}

bool fuzz_frame(std::string_view input) {
    const ByteView bytes = bytes_of(input);
    check_dissection(bytes, LinkLayer::Ethernet);
    wire::parse_frame_start(bytes);
    wire::parse_roce(bytes);
    const ByteView beyond_mac =
        bytes.subspan(std::min<std::size_t>(bytes.size(), wire::mac_header_size));
    wire::parse_quote(beyond_mac);
    for (const auto protocol :
         {wire::IpProtocol::Icmp, wire::IpProtocol::Tcp, wire::IpProtocol::Udp}) {
        wire::parse_ip_payload({}, protocol, beyond_mac);
    }
    return emits_stably(bytes, wire::parse_frame, [](const wire::DecodedFrame& all) {
        label(all.frame, all.transport, all.payload);
        return emit(all.frame, all.transport, all.payload);
    });
}

bool fuzz_ipoib(std::string_view input) {
    wire::parse_ipoib_start(bytes_of(input));
    return emits_stably(bytes_of(input), wire::parse_ipoib, [](const wire::DecodedFrame& all) {
        return emit_ipoib(all.frame, all.payload);
    });
}

bool fuzz_mad(std::string_view input) {
    std::string padded(input);
    padded.resize(wire::mad_size);
    const ByteView mad = bytes_of(padded);
    wire::Headers headers;
    headers.transport.bth.opcode = wire::Opcode{0x64}; // UD SEND Only
    headers.transport.bth.dest_qp = is_smp(wire::class_of(mad)) ? wire::smi_qpn : wire::gsi_qpn;
    label(headers.transport, mad);
    check_dissection(emit(headers, mad), LinkLayer::InfiniBand);
    if (const auto rmpp = wire::rmpp_of(mad)) {
        part_in(mad, *rmpp);
    }
    const auto emit = [](const auto& parsed) { return wire::emit(parsed); };
    emits_stably(bytes_of(input), wire::parse_ip_private_data, emit);
    const std::array taken{emits_stably(mad, wire::parse_smp, emit),
                           emits_stably(mad, wire::parse_sa, emit),
                           emits_stably(mad, wire::parse_sa_segment, emit),
                           emits_stably(mad, wire::parse_cm, emit),
                           emits_stably(mad, wire::parse_performance, emit),
                           emits_stably(mad, wire::parse_ping, emit)};
    return std::ranges::count(taken, true) > 0;
}

/// One of each label.
Inputs recorded_packets(LinkLayer layer) {
    std::map<std::string, std::string> by_label;
    for (const trace::Trace& run : sample_runs()) {
        for (const trace::Event& event : run.events) {
            if (const auto* sent = event.as<trace::PacketSent>();
                sent != nullptr && sent->link_layer == layer) {
                by_label.emplace(sent->label, text_of(sent->bytes));
            }
        }
    }
    Inputs packets;
    for (auto& [label, bytes] : by_label) {
        packets.push_back(std::move(bytes));
    }
    return packets;
}

Inputs packet_seeds() {
    Inputs seeds = recorded_packets(LinkLayer::InfiniBand);
    for (std::uint8_t number = 0; number < 0x80; ++number) {
        wire::Headers headers;
        headers.transport.bth = {.opcode = wire::Opcode{number}, .dest_qp = Qpn{0x11}};
        if (number % 2 == 1) {
            headers.grh.made();
        }
        if (is_defined(headers.transport.bth.opcode)) {
            seeds.push_back(text_of(emit(headers, {})));
        }
    }
    return seeds;
}

Inputs frame_seeds() {
    Inputs seeds = recorded_packets(LinkLayer::Ethernet);
    wire::Frame tagged = wire::roce_v2_frame({}, 49152);
    tagged.tag.emplace();
    for (const wire::Frame& frame : {tagged, wire::roce_v1_frame({})}) {
        seeds.push_back(text_of(emit(frame, wire::cnp_for(Qpn{0x11}), {})));
    }
    return seeds;
}

Inputs ipoib_seeds() {
    Inputs seeds;
    for (const std::string& bytes : recorded_packets(LinkLayer::InfiniBand)) {
        const ByteView payload = wire::parse_packet(bytes_of(bytes)).value().payload;
        if (wire::parse_ipoib(payload)) {
            seeds.push_back(text_of(payload));
        }
    }
    return seeds;
}

template <class... Kinds>
void for_each_kind(const std::variant<Kinds...>& /*tag*/, auto action) {
    (action(Kinds{}), ...);
}

} // namespace

Inputs sample_mads() {
    Inputs mads;
    const auto add = [&](const auto& mad) { mads.push_back(text_of(wire::emit(mad))); };
    for (const auto& [attribute, name] : names(wire::SmpAttribute{})) {
        add(wire::Smp{.directed = false, .attribute = attribute});
        add(wire::Smp{.method = wire::Method::Set,
                      .hop_count = 1,
                      .attribute = attribute,
                      .modifier = attribute == wire::SmpAttribute::PortInfo ? 1U : 0U,
                      .initial_path = {0, 1}});
    }
    add(wire::Smp{.directed = false,
                  .method = wire::Method::Trap,
                  .attribute = wire::Notice::attribute,
                  .data = pack(wire::Notice{})});
    for_each_kind(wire::SaRecord{}, [&](auto record) {
        add(wire::SaMad{.method = wire::Method::GetTable, .record = record});
    });
    add(wire::SaMad{.method = wire::Method::Set,
                    .components = wire::MemberRecord::creation,
                    .record = wire::MemberRecord{}});
    add(wire::SaSegment{.rmpp = {.type = wire::Rmpp::Type::Data, .first = true, .segment = 1}});
    for_each_kind(wire::CmMessage{}, [&](auto message) { add(wire::CmMad{.message = message}); });
    for_each_kind(wire::PerfMad{}.data, [&](auto data) { add(wire::PerfMad{.data = data}); });
    add(wire::Ping{});
    return mads;
}

std::vector<Target> wire_targets() {
    using enum Target::Form;
    return {{"packet", Binary, fuzz_packet, packet_seeds},
            {"frame", Binary, fuzz_frame, frame_seeds},
            {"ipoib", Binary, fuzz_ipoib, ipoib_seeds},
            {"mad", Binary, fuzz_mad, sample_mads}};
}

} // namespace rdmalab::fuzz
