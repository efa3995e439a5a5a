#include "core/verbs/mac_address.hpp"

#include "core/base/json_codec.hpp"
#include "core/verbs/codecs.hpp"

#include <fmt/format.h>

#include <charconv>

namespace rdmalab {

std::string to_text(MacAddress address) {
    const auto octet = [&](unsigned shift) { return (address.value >> shift) & 0xffU; };
    return fmt::format("{:02x}:{:02x}:{:02x}:{:02x}:{:02x}:{:02x}", octet(40), octet(32), octet(24),
                       octet(16), octet(8), octet(0));
}

std::optional<MacAddress> parse_mac_address(std::string_view text) {
    if (text.size() != std::string_view("00:00:00:00:00:00").size()) {
        return std::nullopt;
    }
    MacAddress address;
    for (std::size_t at = 0; at < text.size(); at += 3) {
        const char* const end = text.data() + at + 2;
        std::uint8_t octet = 0;
        if (std::from_chars(end - 2, end, octet, 16).ptr != end ||
            (at > 0 && text[at - 1] != ':')) {
            return std::nullopt;
        }
        address.value = address.value << 8U | octet;
    }
    return address;
}

namespace json {

Value encode(Codec /*codec*/, MacAddress address) {
    return to_text(address);
}

void decode(const Value& json, MacAddress& address) {
    const auto parsed = parse_mac_address(json.string());
    if (!parsed) {
        json.fail(fmt::format("'{}' is not a MAC address", json.string()));
    }
    address = *parsed;
}

} // namespace json
} // namespace rdmalab
