#pragma once

#include "core/base/json.hpp"

#include <compare>
#include <optional>

namespace rdmalab {

/// An IPv4 address, in the host's byte order. 0 means any address.
struct IpAddress {
    std::uint32_t value = 0;

    constexpr bool is_any() const { return value == 0; }
    constexpr bool is_multicast() const { return value >> 28U == 0xe; }
    friend constexpr auto operator<=>(IpAddress, IpAddress) = default;
};

std::string to_text(IpAddress address);
std::optional<IpAddress> parse_ip_address(const std::string& text);

namespace json {
struct Codec;
Value encode(Codec codec, IpAddress address);
void decode(const Value& json, IpAddress& address);
} // namespace json

} // namespace rdmalab
