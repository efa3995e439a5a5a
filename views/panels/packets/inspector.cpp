#include "views/panels/packets/inspector.hpp"

#include "core/wire/dissect.hpp"
#include "views/catalogue.hpp"
#include "views/story/packet_kinds.hpp"
#include "views/story/trace_index.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

constexpr std::size_t bytes_in_line = 4;
constexpr std::size_t most_lines = 4;

bool is_one_of(std::string_view id, std::initializer_list<std::string_view> ids) {
    return std::ranges::find(ids, id) != ids.end();
}

/// An RDMA or ACK header, or the first one inside a management datagram; or else the last.
std::size_t most_telling_header(const wire::Dissection& dissection) {
    std::size_t telling = 0;
    for (std::size_t at = 0; at < dissection.headers.size(); ++at) {
        const std::string_view id = dissection.headers[at].id;
        const Layer layer = layer_of(id);
        if (layer < Layer::Payload && id != "padding") {
            telling = at;
        }
        const bool is_wrapping = is_one_of(id, {"udp", "bth", "deth", "mad", "smp", "rmpp", "sa"});
        if (!is_wrapping && (layer == Layer::Transport || layer == Layer::Management)) {
            break;
        }
    }
    return telling;
}

std::vector<std::string> hex_lines(ByteView bytes) {
    std::vector<std::string> lines;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        if (at == bytes_in_line * most_lines) {
            lines.emplace_back("…");
            break;
        }
        std::string& line = at % bytes_in_line == 0 ? lines.emplace_back() : lines.back() += ' ';
        line += to_hex(bytes.subspan(at, 1));
    }
    return lines;
}

std::vector<std::string> bit_lines(ByteView packet, std::size_t begin, std::size_t end) {
    std::vector<std::string> lines;
    for (std::size_t bit = begin / 8 * 8; bit < (end + 7) / 8 * 8; ++bit) {
        std::string& line = bit % 8 == 0 ? lines.emplace_back() : lines.back();
        line += bit % 8 == 4 ? " " : "";
        const bool set = ((std::to_integer<unsigned>(packet[bit / 8]) >> (7 - bit % 8)) & 1U) != 0;
        line += bit < begin || bit >= end ? '.' : static_cast<char>('0' + static_cast<int>(set));
    }
    return lines;
}

std::string explanation(std::string_view kind, std::string_view id, Language language) {
    const std::string message = fmt::format("{}.{}", kind, id);
    return has_text(message) ? std::string(text(message, language)) : "";
}

InspectedField inspect(const wire::DissectedField& field, ByteView packet, Language language) {
    const std::size_t end =
        std::min<std::size_t>(field.bit_offset + field.bit_width, packet.size() * 8);
    const std::size_t begin = std::min<std::size_t>(field.bit_offset, end);
    const bool whole_bytes = begin % 8 == 0 && end % 8 == 0;
    return {whole_bytes || end - begin > 8 * most_lines
                ? hex_lines(packet.subspan(begin / 8, (end + 7) / 8 - begin / 8))
                : bit_lines(packet, begin, end),
            field.name, field.value, explanation("field", field.id, language),
            field.valid == false};
}

} // namespace

Tone tone_of(Layer layer) {
    switch (layer) {
    case Layer::Network: return Tone::Good;
    case Layer::Transport: return Tone::Accent;
    case Layer::Management: return Tone::Control;
    case Layer::Payload: return Tone::Busy;
    default: return Tone::Muted;
    }
}

Tone tone_of(const trace::PacketSent& packet) {
    const auto mentions = [&](std::string_view word) {
        return packet.label.find(word) != std::string::npos;
    };
    if (is_refusal(packet) || mentions("REJ")) {
        return Tone::Bad;
    }
    if (mentions("PFC") || mentions("CNP")) {
        return Tone::Busy;
    }
    const bool is_ip = mentions("TCP") || mentions("UDP") || mentions("ICMP") || mentions("IP fr");
    if (packet.management || mentions("ARP") || (packet.dest_qp.value <= 1 && !is_ip)) {
        return Tone::Control;
    }
    return mentions("ACK") || mentions("Response") || mentions("reply") ? Tone::Good : Tone::Accent;
}

Inspection inspect(const trace::PacketSent& packet, Language language, std::string_view prose) {
    const wire::Dissection dissection = wire::dissect(packet.bytes, packet.link_layer);
    Inspection inspection{.telling = most_telling_header(dissection),
                          .cut_short = dissection.cut_short};
    const bool has_bth =
        std::ranges::count(dissection.headers, "bth", &wire::DissectedHeader::id) > 0;
    for (const wire::DissectedHeader& header : dissection.headers) {
        const Layer layer = layer_of(header.id);
        const bool is_tunnel =
            header.id == "udp" && has_bth && packet.link_layer == LinkLayer::Ethernet;
        InspectedHeader& shown = inspection.headers.emplace_back(InspectedHeader{
            std::string(header.name), header.offset, header.size,
            explanation("gui", "layer." + (is_tunnel ? "tunnel" : to_text(layer)), language),
            tone_of(is_tunnel ? Layer::Network : layer),
            explanation("header", header.id, language)});
        if (dissection.cut_short && layer == Layer::Payload) { // The trace has only its start.
            shown.size = std::max(shown.size, packet.payload);
        }
        for (const wire::DissectedField& field : header.fields) {
            shown.fields.push_back(inspect(field, packet.bytes, language));
        }
    }
    const auto mention = [&](const InspectedHeader& header) {
        return prose.find("**" + header.name + "**");
    };
    if (const auto first = std::ranges::min_element(inspection.headers, {}, mention);
        first != inspection.headers.end() && mention(*first) != std::string_view::npos) {
        inspection.telling = first - inspection.headers.begin();
    }
    return inspection;
}

} // namespace rdmalab::views
