#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmalab {

/// An IPv4 address, in the host's byte order. 0 means any address.
struct IpAddress {
    std::uint32_t value = 0;

    constexpr bool is_any() const { return value == 0; }
    constexpr bool is_multicast() const { return value >> 28U == 0xe; }
    friend constexpr auto operator<=>(IpAddress, IpAddress) = default;
};

std::string to_text(IpAddress address);
std::optional<IpAddress> parse_ip_address(std::string_view text);

} // namespace rdmalab
