#include "core/verbs/ip_address.hpp"

#include "core/base/json_codec.hpp"
#include "core/verbs/codecs.hpp"

#include <arpa/inet.h>

namespace rdmalab {

std::string to_text(IpAddress address) {
    const auto octet = [&](unsigned shift) { return (address.value >> shift) & 0xffU; };
    return fmt::format("{}.{}.{}.{}", octet(24), octet(16), octet(8), octet(0));
}

std::optional<IpAddress> parse_ip_address(std::string_view text) {
    in_addr parsed{};
    if (inet_pton(AF_INET, std::string(text).c_str(), &parsed) != 1) {
        return std::nullopt;
    }
    return IpAddress{ntohl(parsed.s_addr)};
}

namespace json {

Value encode(Codec /*codec*/, IpAddress address) {
    return to_text(address);
}

void decode(const Value& json, IpAddress& address) {
    const auto parsed = parse_ip_address(json.string());
    if (!parsed) {
        json.fail(fmt::format("'{}' is not an IPv4 address", json.string()));
    }
    address = *parsed;
}

} // namespace json
} // namespace rdmalab
