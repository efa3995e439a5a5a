#pragma once

#include "core/base/id.hpp"
#include "core/verbs/ip_address.hpp"
#include "core/verbs/mac_address.hpp"

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace rdmalab {

// Numbers that travel in packets.
using Lid = Id<struct LidTag, std::uint16_t>;
using Guid = Id<struct GuidTag, std::uint64_t, 16>;
using Qpn = Id<struct QpnTag, std::uint32_t, 6>;
using PKey = Id<struct PKeyTag, std::uint16_t, 4>;
using QKey = Id<struct QKeyTag, std::uint32_t, 8>;
/// An lkey or an rkey. They are one type because a region's two keys are often one number.
using MemoryKey = Id<struct MemoryKeyTag, std::uint32_t, 8>;
/// An address in a program's memory, as an adapter is told it.
using Address = Id<struct AddressTag, std::uint64_t, 12>;
/// Ports count from 1. Port 0 of a switch is the switch itself.
using PortNumber = std::uint8_t;

// Numbers by which a device knows its objects.
using PdId = Id<struct PdTag, std::uint32_t>;
using CqId = Id<struct CqTag, std::uint32_t>;
using SrqId = Id<struct SrqTag, std::uint32_t>;
using AhId = Id<struct AhTag, std::uint32_t>;
using MwId = Id<struct MwTag, std::uint32_t>;
using ChannelId = Id<struct ChannelTag, std::uint32_t>;

/// An index into a fabric's hosts.
using HostId = Id<struct HostTag, std::uint32_t>;

inline constexpr Lid first_multicast_lid{0xc000};
/// Accepted by any port, so that management works before LIDs are assigned.
inline constexpr Lid permissive_lid{0xffff};
inline constexpr Qpn multicast_qpn{0xffffff};
inline constexpr PKey default_pkey{0xffff};

constexpr bool is_multicast(Lid lid) {
    return lid >= first_multicast_lid && lid != permissive_lid;
}

constexpr Address operator+(Address address, std::uint64_t offset) {
    return {address.value + offset};
}

/// A packet sequence number: 24 bits that wrap.
class Psn {
public:
    static constexpr std::uint32_t modulus = 1U << 24U;

    constexpr Psn() = default;
    explicit constexpr Psn(std::uint32_t value) : value_(value % modulus) {}

    constexpr std::uint32_t value() const { return value_; }

    friend constexpr Psn operator+(Psn psn, std::uint32_t n) { return Psn(psn.value_ + n); }
    friend constexpr Psn operator-(Psn psn, std::uint32_t n) { return Psn(psn.value_ - n); }
    /// How far `a` is ahead of `b`. Half of the circle counts as behind, and is negative.
    friend constexpr std::int32_t operator-(Psn a, Psn b) {
        return static_cast<std::int32_t>((a.value_ - b.value_) << 8U) / 256;
    }
    friend constexpr bool operator==(Psn, Psn) = default;

private:
    std::uint32_t value_ = 0;
};

/// A port's global address, in the form of an IPv6 address.
struct Gid {
    std::array<std::uint8_t, 16> bytes{};

    static constexpr std::uint64_t default_prefix = 0xfe80'0000'0000'0000;
    static Gid from(std::uint64_t prefix, Guid port);
    /// As ::ffff:a.b.c.d.
    static Gid from(IpAddress address);
    /// The link-local address that IPv6 makes of it.
    static Gid from(MacAddress address);

    /// Nothing, unless it has the form ::ffff:a.b.c.d.
    std::optional<IpAddress> ipv4() const;
    /// The address that a link-local GID was made of.
    MacAddress mac() const;
    bool is_link_local() const { return bytes[0] == 0xfe && bytes[1] == 0x80; }
    /// RoCE v2 also has IPv4's groups.
    bool is_multicast() const;
    friend auto operator<=>(const Gid&, const Gid&) = default;
};

std::string to_text(Psn psn);
std::string to_text(const Gid& gid);
std::optional<Gid> parse_gid(std::string_view text);

} // namespace rdmalab
