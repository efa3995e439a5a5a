#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace rdmalab {

/// An Ethernet address, in the low 48 bits. The byte that is sent first is the highest.
struct MacAddress {
    std::uint64_t value = 0;

    /// True of broadcast too.
    constexpr bool is_multicast() const { return (value >> 40U & 1U) != 0; }
    friend constexpr auto operator<=>(MacAddress, MacAddress) = default;
};

inline constexpr MacAddress broadcast_mac{0xffff'ffff'ffff};

/// As "02:00:0a:00:00:01".
std::string to_text(MacAddress address);
std::optional<MacAddress> parse_mac_address(std::string_view text);

} // namespace rdmalab

template <>
struct std::hash<rdmalab::MacAddress> {
    std::size_t operator()(rdmalab::MacAddress address) const noexcept { return address.value; }
};
