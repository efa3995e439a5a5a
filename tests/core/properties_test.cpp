// No input, however damaged, may do more than be refused.

#include "core/base/errors.hpp"
#include "core/trace/trace_file.hpp"
#include "core/wire/cm.hpp"
#include "core/wire/dissect.hpp"
#include "core/wire/performance.hpp"
#include "core/wire/sa.hpp"
#include "core/wire/smp.hpp"
#include "tests/core/sample_packets.hpp"
#include "tests/support/property.hpp"

namespace rdmalab::test {
namespace {

std::size_t below(std::size_t limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

/// Whether the fields follow each other without gaps, inside their headers and inside the bytes.
bool is_tiled(const wire::Dissection& dissection, std::size_t size) {
    std::size_t bit = 0;
    bool tiled = true;
    for (const wire::DissectedHeader& header : dissection.headers) {
        tiled = tiled && std::size_t{8} * header.offset == bit && !header.fields.empty();
        for (const wire::DissectedField& field : header.fields) {
            tiled = tiled && field.bit_offset == bit && field.bit_width > 0;
            bit += field.bit_width;
        }
        tiled = tiled && header.offset + header.size == (bit + 7) / 8;
    }
    return tiled && (dissection.cut_short ? bit <= 8 * size : bit == 8 * size);
}

void read_every_way(ByteView bytes) {
    RC_ASSERT(is_tiled(wire::dissect(bytes, LinkLayer::InfiniBand), bytes.size()));
    RC_ASSERT(is_tiled(wire::dissect(bytes, LinkLayer::Ethernet), bytes.size()));
    wire::parse_roce(bytes);
    wire::parse_frame_start(bytes);
    wire::parse_quote(bytes);
    const wire::ParsedPacket packet =
        wire::parse_packet(bytes).value_or(wire::ParsedPacket{.payload = bytes});
    RC_ASSERT(!label(packet.headers.transport, packet.payload).empty());
    wire::parse_smp(packet.payload);
    wire::parse_performance(packet.payload);
    wire::parse_ping(packet.payload);
    wire::parse_sa_segment(packet.payload);
    wire::parse_cm(packet.payload);
    wire::parse_sa(packet.payload);
    wire::parse_ip_private_data(packet.payload);
}

/// Changes, removes or repeats a few pieces.
std::string damaged(std::string text) {
    constexpr std::string_view letters = "0123456789x\"[](){}:,#- \n\xff";
    for (std::size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
        const std::size_t at = below(text.size());
        switch (below(3)) {
        case 0: text[at] = letters[below(letters.size())]; break;
        case 1: text.erase(at, below(60)); break;
        default: text.insert(at, text.substr(below(text.size()), below(60)));
        }
    }
    return text;
}

TEST_CASE("damaged and truncated packets are parsed and dissected safely") {
    for (const SamplePacket& sample : sample_packets()) {
        const std::array forms{emit(sample.headers, sample.payload),
                               emit(roce_forms_of(sample)[1], sample.payload)};
        CAPTURE(sample.label);
        check_property([&] {
            Bytes bytes = forms.at(below(forms.size()));
            for (std::size_t edits = below(4); edits > 0; --edits) {
                bytes[below(std::min<std::size_t>(bytes.size(), 128))] =
                    static_cast<std::byte>(below(256));
            }
            read_every_way(std::span(bytes).first(std::min(bytes.size(), below(2 * bytes.size()))));
        });
    }
    check_property([](const std::vector<std::uint8_t>& noise) {
        read_every_way(std::as_bytes(std::span(noise)));
    });
}

TEST_CASE("damaged and truncated frames and IPoIB datagrams are parsed and dissected safely") {
    for (const SampleFrame& sample : sample_frames()) {
        std::vector<Bytes> forms{emit(sample.frame, sample.transport, sample.payload)};
        if (!sample.frame.is<wire::Roce>() && !sample.frame.is<wire::Pause>()) {
            forms.push_back(emit(ipoib_headers(), emit_ipoib(sample.frame, sample.payload)));
        }
        CAPTURE(sample.label);
        check_property([&] {
            Bytes bytes = forms.at(below(forms.size()));
            for (std::size_t edits = below(4); edits > 0; --edits) {
                bytes[below(bytes.size())] = static_cast<std::byte>(below(256));
            }
            read_every_way(std::span(bytes).first(std::min(bytes.size(), below(2 * bytes.size()))));
        });
    }
}

TEST_CASE("any TCP segment is read back as it was written, and not with a bit flipped") {
    check_property([](std::uint32_t sequence, const std::vector<std::uint8_t>& data) {
        wire::Tcp tcp{.sequence = sequence, .sack_permitted = below(2) == 0};
        if (below(2) == 0) {
            tcp.timestamps = wire::Tcp::Timestamps{sequence, ~sequence};
        }
        if (below(2) == 0) {
            tcp.mss = 1460;
            tcp.window_scale = static_cast<std::uint8_t>(below(15));
        } else {
            tcp.sack_count = static_cast<std::uint8_t>(below(4));
        }
        const wire::Frame frame{.ip = {.source = {sequence}}, .body = tcp};
        Bytes bytes = emit(frame, {}, std::as_bytes(std::span(data)));
        const wire::DecodedFrame read = wire::parse_frame(bytes).value();
        RC_ASSERT((read.intact && read.payload.size() == data.size()));
        RC_ASSERT(emit(read.frame, {}, read.payload) == bytes);
        bytes[wire::mac_header_size + below(network_size(frame, {}, data.size()))] ^= std::byte{1}
                                                                                      << below(8);
        RC_ASSERT(!wire::parse_frame(bytes).value_or(wire::DecodedFrame{}).intact);
    });
}

TEST_CASE("any UDP datagram has a checksum that is right") {
    check_property([](std::uint16_t port, const std::vector<std::uint8_t>& data) {
        const wire::Frame frame{.body = wire::Udp{port, 9}};
        RC_ASSERT(
            wire::parse_frame(emit(frame, {}, std::as_bytes(std::span(data)))).value().intact);
    });
}

TEST_CASE("a flipped bit never passes the CRCs, and a truncated packet is never whole") {
    const auto samples = sample_packets();
    check_property([&] {
        const SamplePacket& sample = samples[below(samples.size())];
        Bytes bytes = emit(sample.headers, sample.payload);
        const ByteView start = std::span(bytes).first(below(bytes.size()));
        RC_ASSERT(!wire::parse_packet(start));
        RC_ASSERT(wire::dissect(start, LinkLayer::InfiniBand).cut_short);
        bytes[below(bytes.size())] ^= std::byte{1} << below(8);
        RC_ASSERT(!wire::parse_packet(bytes).value_or(wire::ParsedPacket{}).intact);
    });
}

TEST_CASE("a damaged fabric is refused, or else is sound enough to be saved and read again") {
    const TempFolder folder;
    for (const std::string name : {"small-fabric.json", "lab.ibnetdiscover"}) {
        const std::string text = read_file(source_path("tests/core/data/" + name));
        check_property([&] {
            const auto path = folder.write("f", damaged(text));
            fabric::Fabric loaded;
            if (error_of<InputError>([&] { loaded = fabric::load(path).fabric; }).empty()) {
                const std::string saved = dump(to_json(loaded));
                RC_ASSERT(dump(to_json(fabric::from_json(json::parse(saved, "saved")))) == saved);
            }
        });
    }
}

TEST_CASE("a damaged trace is refused, or else refers only to what it holds") {
    const TempFolder folder;
    const std::string text = read_file(source_path("tests/core/data/small-trace.jsonl"));
    check_property([&] {
        const auto path = folder.write("t", damaged(text));
        trace::TraceFile file;
        error_of<InputError>([&] { file = trace::read_trace_file(path); });
        for (const trace::Trace& run : file.runs) {
            for (const trace::Event& event : run.events) {
                RC_ASSERT((!event.host || event.host->value < run.fabric.hosts.size()));
                RC_ASSERT((!event.cause || run[*event.cause].time <= event.time));
            }
        }
    });
}

} // namespace
} // namespace rdmalab::test
