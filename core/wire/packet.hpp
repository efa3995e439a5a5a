#pragma once

#include "core/wire/headers.hpp"

namespace rdmalab::wire {

/// A packet's length from the LRH to the VCRC, with padding.
std::uint32_t wire_size(const Headers& headers, std::size_t payload_size);

/// The whole packet, with its ICRC and VCRC.
Bytes emit(const Headers& headers, ByteView payload);

struct ParsedPacket {
    Headers headers{};
    /// Within the bytes that were parsed.
    ByteView payload{};
    /// Whether both CRCs are right.
    bool intact = false;
};

/// Nothing, if the bytes are not one whole packet with a defined opcode.
std::optional<ParsedPacket> parse_packet(ByteView bytes);

/// The packet's GRH, as a UD receive finds it in its first 40 bytes.
std::array<std::byte, Grh::size> emit_grh(const Headers& headers, std::size_t payload_size);

/// What a person calls the packet: "WRITE First", "ACK", "RNR NAK", "NAK (remote access)",
/// "SubnGet(NodeInfo)", "CM REQ". These are protocol terms, the same in every language.
std::string label(const Transport& transport, ByteView payload);

/// Whether a fault's `opcode` selects a packet with this label: whether the label contains it,
/// ignoring case and punctuation.
bool label_matches(std::string_view label, std::string_view pattern);
/// Throws InputError, with the nearest choice, if no packet's label could match.
void check_label_pattern(std::string_view pattern);

} // namespace rdmalab::wire
