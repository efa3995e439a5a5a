#pragma once

// The layouts that several files of the codec share.

#include "core/verbs/ip_address.hpp"
#include "core/wire/cursor.hpp"
#include "core/wire/headers.hpp"
#include "core/wire/mad.hpp"

namespace rdmalab::wire {

inline constexpr std::size_t icrc_size = 4;
inline constexpr std::size_t lrh_size = 8;

/// What brings a payload to a multiple of four bytes.
constexpr std::uint8_t pad_for(std::size_t payload_size) {
    return static_cast<std::uint8_t>(-payload_size % 4);
}

/// The bytes from the BTH to the ICRC, both included.
std::uint32_t transport_size(Opcode opcode, std::size_t payload_size);

/// The BTH, the headers that its opcode calls for, the payload and the padding, which stop at the
/// offset `end`. Returns false if the opcode is not defined or they do not fit.
bool describe(Cursor& at, Transport& transport, ByteView& payload, std::size_t end);

/// The ICRC. It covers the bytes from `start` on. Where the LRH will not reach the destination, or
/// there is none, `start` is after it and it counts as all ones.
void describe_icrc(Cursor& at, std::size_t start);

/// "RC WRITE First"
std::string opcode_meaning(std::uint64_t opcode);
std::string nak_meaning(std::uint8_t code);
/// Of a QP's `timeout`, and of all that is coded like it.
std::string timeout_meaning(std::uint64_t code);
std::string rate_meaning(std::uint64_t code);

Cursor& describe(Cursor& at, std::string_view id, std::string_view name, IpAddress& address);

enum class MadClass : std::uint8_t {
    Subnet = 0x01,
    Administration = 0x03,
    Communication = 0x07,
    DirectedRoute = 0x81,
};
constexpr auto names(MadClass /*tag*/) {
    using enum MadClass;
    return std::to_array<Name<MadClass>>({{Subnet, "Subn, LID-routed"},
                                          {Administration, "SubnAdm"},
                                          {Communication, "CM"},
                                          {DirectedRoute, "Subn, directed-route"}});
}

// The attributes that SmpAttribute does not name.
enum class OtherAttribute : std::uint16_t { Notice = 0x02, Path = 0x35, Member = 0x38 };
constexpr auto names(OtherAttribute /*tag*/) {
    using enum OtherAttribute;
    return std::to_array<Name<OtherAttribute>>(
        {{Notice, "Notice"}, {Path, "PathRecord"}, {Member, "MCMemberRecord"}});
}

enum class CmAttribute : std::uint16_t { Req = 0x10, Mra, Rej, Rep, Rtu, Dreq, Drep };
constexpr auto names(CmAttribute /*tag*/) {
    using enum CmAttribute;
    return std::to_array<Name<CmAttribute>>({{Req, "REQ"},
                                             {Mra, "MRA"},
                                             {Rej, "REJ"},
                                             {Rep, "REP"},
                                             {Rtu, "RTU"},
                                             {Dreq, "DREQ"},
                                             {Drep, "DREP"}});
}

struct MadHeader {
    MadClass mad_class{};
    Method method{};
    MadStatus status{};
    std::uint64_t transaction = 0;
    std::uint16_t attribute = 0;
    std::uint32_t modifier = 0;
    // Of a directed-route SMP:
    bool returning = false;
    std::uint8_t hop_pointer = 0;
    std::uint8_t hop_count = 0;
};

void describe(Cursor& at, MadHeader& header);
/// Nothing, unless the bytes are a whole MAD of this class.
std::optional<MadHeader> read_mad_header(Cursor& at, MadClass wanted);

bool carries_mad(const Transport& transport);
/// "SubnGet(NodeInfo)", "CM REQ"
std::string label(const MadHeader& header);

// Each dissects as much as it knows of what follows the header.
void dissect_mad(Cursor& at);
void dissect_smp(Cursor& at, const MadHeader& header);
void dissect_cm(Cursor& at, const MadHeader& header);
void dissect_sa(Cursor& at, const MadHeader& header);
/// Returns false if the attribute is not known.
bool dissect_attribute(Cursor& at, const MadHeader& header);

void dissect_packet(Cursor& at);
void dissect_frame(Cursor& at);

} // namespace rdmalab::wire
