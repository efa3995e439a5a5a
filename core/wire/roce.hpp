#pragma once

// RoCE v2 frames as a capture has them: from the MAC header to the ICRC, without the FCS.

#include "core/wire/headers.hpp"

namespace rdmalab::wire {

inline constexpr std::uint16_t roce_udp_port = 4791;

using MacAddress = std::array<std::uint8_t, 6>;

/// An 802.1Q tag.
struct VlanTag {
    std::uint8_t priority = 0;
    bool drop_eligible = false;
    std::uint16_t vlan = 0;
};

struct RoceHeaders {
    MacAddress destination_mac{};
    MacAddress source_mac{};
    std::optional<VlanTag> tag{};
    /// The IP header, as verbs see it. GIDs of the form ::ffff:a.b.c.d make it IPv4.
    Grh ip{};
    // Of IPv4 only:
    std::uint16_t identification = 0;
    bool dont_fragment = true;
    /// Differs between QPs, to spread them over equal paths.
    std::uint16_t source_port = 0;
    Transport transport{};
};

struct ParsedFrame {
    RoceHeaders headers{};
    /// Within the bytes that were parsed.
    ByteView payload{};
    /// Whether the ICRC and any IP checksum are right.
    bool intact = false;
};

Bytes emit(const RoceHeaders& headers, ByteView payload);
/// Nothing, if the bytes are not a whole RoCE v2 frame with a defined opcode.
std::optional<ParsedFrame> parse_roce(ByteView frame);

} // namespace rdmalab::wire
