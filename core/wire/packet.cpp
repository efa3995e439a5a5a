#include "core/wire/packet.hpp"

#include "core/wire/layouts.hpp"

#include <fmt/core.h>

#include <utility>

namespace rdmalab::wire {
namespace {

constexpr std::size_t vcrc_size = 2;

enum class NextHeader : std::uint8_t { Local = 2, Global = 3 };
constexpr auto names(NextHeader /*tag*/) {
    return std::to_array<Name<NextHeader>>(
        {{NextHeader::Local, "BTH"}, {NextHeader::Global, "GRH"}});
}

/// For x^16 + x^12 + x^3 + x + 1, lowest bit first: the remainder of each byte when N zero bytes
/// follow it. With these, eight bytes take one step.
constexpr auto vcrc_tables = [] {
    std::array<std::array<std::uint16_t, 256>, 8> tables{};
    for (unsigned byte = 0; byte < 256; ++byte) {
        unsigned crc = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) {
                crc = crc >> 1U ^ (crc % 2 == 0 ? 0 : 0xd008U);
            }
            table.at(byte) = static_cast<std::uint16_t>(crc);
        }
    }
    return tables;
}();

/// The bytes are whole words, so no step is of a single byte.
std::uint16_t vcrc_of(ByteView bytes) {
    unsigned crc = 0xffff;
    while (!bytes.empty()) {
        const std::size_t step = std::min(bytes.size(), vcrc_tables.size());
        unsigned carried = std::exchange(crc, 0);
        for (std::size_t i = 0; i < step; ++i, carried >>= 8U) {
            crc ^=
                vcrc_tables[step - 1 - i][(carried ^ std::to_integer<unsigned>(bytes[i])) & 0xffU];
        }
        bytes = bytes.subspan(step);
    }
    return static_cast<std::uint16_t>(~crc);
}

/// `words` counts from the LRH to the ICRC.
void describe(Cursor& at, Lrh& lrh, NextHeader& next, std::uint32_t& words) {
    at.header("lrh", "LRH");
    at.field("lrh.vl", "Virtual Lane", 4, lrh.lane).varies();
    at.constant("lrh.version", "Link Version", 4, 0);
    at.field("lrh.sl", "Service Level", 4, lrh.service_level);
    at.reserved(2);
    at.field("lrh.next", "Link Next Header", 2, next);
    at.field("lrh.dlid", "DLID", 16, lrh.dlid);
    at.reserved(5);
    at.field("lrh.length", "Packet Length", 11, words).means([](std::uint64_t count) {
        return fmt::format("{} B", 4 * count);
    });
    at.field("lrh.slid", "SLID", 16, lrh.slid);
}

/// Returns false if the bytes make no sense as a packet.
bool describe(Cursor& at, Headers& headers, ByteView& payload) {
    NextHeader next = headers.grh ? NextHeader::Global : NextHeader::Local;
    std::uint32_t words = wire_size(headers, payload.size()) / 4;
    describe(at, headers.lrh, next, words);
    if (next == NextHeader::Global) {
        std::size_t length = transport_size(headers.transport.bth.opcode, payload.size());
        describe(at, headers.grh.made(), length);
    } else if (next != NextHeader::Local) {
        return false;
    }
    const std::size_t end = std::max<std::size_t>(std::size_t{4} * words, icrc_size) - icrc_size;
    const bool understood = describe(at, headers.transport, payload, end);
    if (at.offset() != end) {
        return false;
    }
    // A router replaces the LRH of a packet that has a GRH.
    describe_icrc(at, headers.grh ? lrh_size : 0);
    const std::size_t place = at.offset();
    const std::uint16_t vcrc = at.cut_short() ? 0 : vcrc_of(at.bytes().first(place));
    at.constant("crc.vcrc", "VCRC", 16, 0).hex();
    at.settle_checksum(place, 16, __builtin_bswap16(vcrc));
    return understood;
}

} // namespace

void describe(Cursor& at, Grh& grh, std::size_t& payload_length) {
    constexpr std::uint8_t bth_follows = 0x1b;
    at.header("grh", "GRH");
    at.constant("grh.version", "IP Version", 4, 6);
    at.field("grh.class", "Traffic Class", 8, grh.traffic_class).varies();
    at.field("grh.flow", "Flow Label", 20, grh.flow_label).varies();
    at.field("grh.length", "Payload Length", 16, payload_length);
    at.constant("grh.next", "Next Header", 8, bth_follows).hex();
    at.field("grh.hop-limit", "Hop Limit", 8, grh.hop_limit).varies();
    at.field("grh.sgid", "SGID", grh.sgid);
    at.field("grh.dgid", "DGID", grh.dgid);
}

std::uint32_t wire_size(const Headers& headers, std::size_t payload_size) {
    constexpr std::uint32_t framing = lrh_size + vcrc_size;
    return framing + (headers.grh ? Grh::size : 0) +
           transport_size(headers.transport.bth.opcode, payload_size);
}

Bytes emit(const Headers& headers, ByteView payload) {
    Bytes bytes(wire_size(headers, payload.size()));
    Cursor at = Cursor::writing(bytes);
    Headers copy = headers;
    describe(at, copy, payload);
    return bytes;
}

std::optional<ParsedPacket> parse_packet(ByteView bytes) {
    Cursor at = Cursor::reading(bytes);
    ParsedPacket packet;
    if (!describe(at, packet.headers, packet.payload) || at.offset() != bytes.size()) {
        return std::nullopt;
    }
    packet.intact = at.checksums_right();
    return packet;
}

std::array<std::byte, Grh::size> emit_grh(const Headers& headers, std::size_t payload_size) {
    std::array<std::byte, Grh::size> bytes{};
    if (headers.grh) {
        Cursor at = Cursor::writing(bytes);
        Grh grh = *headers.grh;
        std::size_t length = transport_size(headers.transport.bth.opcode, payload_size);
        describe(at, grh, length);
    }
    return bytes;
}

void dissect_packet(Cursor& at) {
    ParsedPacket packet;
    describe(at, packet.headers, packet.payload);
}

} // namespace rdmalab::wire
