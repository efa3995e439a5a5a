#include "views/panels/inspector.hpp"

#include "core/wire/dissect.hpp"
#include "views/catalogue.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

constexpr std::size_t bytes_in_line = 4;
constexpr std::size_t most_lines = 4;

bool is_one_of(std::string_view id, std::initializer_list<std::string_view> ids) {
    return std::ranges::find(ids, id) != ids.end();
}

Tone tone_of_layer(std::string_view header) {
    if (is_one_of(header, {"lrh", "ethernet", "crc"})) {
        return Tone::Muted;
    }
    if (is_one_of(header, {"grh", "ipv4", "ipv6", "udp"})) {
        return Tone::Good;
    }
    if (is_one_of(header,
                  {"bth", "deth", "reth", "aeth", "atomiceth", "atomicacketh", "immdt", "ieth"})) {
        return Tone::Accent;
    }
    return is_one_of(header, {"payload", "other"}) ? Tone::Busy : Tone::Control;
}

std::string_view layer_message(std::string_view header) {
    switch (tone_of_layer(header)) {
    case Tone::Muted: return header == "crc" ? "gui.layer.checks" : "gui.layer.link";
    case Tone::Good: return header == "udp" ? "gui.layer.tunnel" : "gui.layer.network";
    case Tone::Accent: return "gui.layer.transport";
    case Tone::Busy: return "gui.layer.upper";
    default: return "gui.layer.management";
    }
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

Tone tone_of(const trace::PacketSent& packet) {
    const auto mentions = [&](std::string_view word) {
        return packet.label.find(word) != std::string::npos;
    };
    if (mentions("NAK") || mentions("REJ")) {
        return Tone::Bad;
    }
    if (packet.management || packet.dest_qp.value <= 1) {
        return Tone::Control;
    }
    return mentions("ACK") || mentions("Response") ? Tone::Good : Tone::Accent;
}

Inspection inspect(const trace::PacketSent& packet, Language language, std::string_view prose) {
    const wire::Dissection dissection = wire::dissect(packet.bytes, packet.link_layer);
    Inspection inspection{.cut_short = dissection.cut_short};
    bool found_telling = false;
    for (const wire::DissectedHeader& header : dissection.headers) {
        // An RDMA or ACK header, or the first one inside a management datagram; or else the BTH.
        const bool is_wrapping = is_one_of(header.id, {"bth", "deth", "mad", "smp", "sa"});
        const Tone tone = tone_of_layer(header.id);
        if (!found_telling && (tone == Tone::Accent || tone == Tone::Control)) {
            inspection.telling = inspection.headers.size();
            found_telling = !is_wrapping;
        }
        InspectedHeader& shown = inspection.headers.emplace_back(
            InspectedHeader{std::string(header.name), header.offset, header.size,
                            std::string(text(layer_message(header.id), language)), tone,
                            explanation("header", header.id, language)});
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
