#include "core/verbs/ids.hpp"

#include "core/base/json_codec.hpp"
#include "core/verbs/codecs.hpp"

#include <arpa/inet.h>

namespace rdmalab {
namespace {

constexpr std::uint64_t mapped_ipv4 = 0xffff;
constexpr std::uint64_t local_mac_bit = 0x0200'0000'0000;

std::uint64_t half_of(const Gid& gid, std::size_t half) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < 8; ++i) {
        value = value << 8U | gid.bytes[8 * half + i];
    }
    return value;
}

} // namespace

Gid Gid::from(std::uint64_t prefix, Guid port) {
    Gid gid;
    for (std::size_t i = 0; i < 8; ++i) {
        gid.bytes[7 - i] = static_cast<std::uint8_t>(prefix >> (8 * i));
        gid.bytes[15 - i] = static_cast<std::uint8_t>(port.value >> (8 * i));
    }
    return gid;
}

Gid Gid::from(IpAddress address) {
    return from(0, Guid{mapped_ipv4 << 32U | address.value});
}

Gid Gid::from(MacAddress address) {
    const std::uint64_t mac = address.value ^ local_mac_bit;
    return from(default_prefix, Guid{mac >> 24U << 40U | 0xff'fe00'0000U | (mac & 0xff'ffffU)});
}

std::optional<IpAddress> Gid::ipv4() const {
    const std::uint64_t low = half_of(*this, 1);
    return half_of(*this, 0) == 0 && low >> 32U == mapped_ipv4
               ? std::optional(IpAddress{static_cast<std::uint32_t>(low)})
               : std::nullopt;
}

MacAddress Gid::mac() const {
    const std::uint64_t low = half_of(*this, 1);
    return {(low >> 40U << 24U | (low & 0xff'ffffU)) ^ local_mac_bit};
}

bool Gid::is_multicast() const {
    return bytes[0] == 0xff || ipv4().value_or(IpAddress{}).is_multicast();
}

std::string to_text(Psn psn) {
    return std::to_string(psn.value());
}

std::string to_text(const Gid& gid) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(AF_INET6, gid.bytes.data(), text.data(), text.size());
    return text.data();
}

std::optional<Gid> parse_gid(std::string_view text) {
    Gid gid;
    if (inet_pton(AF_INET6, std::string(text).c_str(), gid.bytes.data()) != 1) {
        return std::nullopt;
    }
    return gid;
}

namespace json {

Value encode(Codec /*codec*/, Psn psn) {
    return psn.value();
}

Value encode(Codec /*codec*/, const Gid& gid) {
    return to_text(gid);
}

void decode(const Value& json, Psn& psn) {
    psn = Psn(static_cast<std::uint32_t>(json.whole(Psn::modulus - 1)));
}

void decode(const Value& json, Gid& gid) {
    const auto parsed = parse_gid(json.string());
    if (!parsed) {
        json.fail(fmt::format("'{}' is not a GID; write it as an IPv6 address", json.string()));
    }
    gid = *parsed;
}

} // namespace json
} // namespace rdmalab
