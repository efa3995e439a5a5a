#include "core/verbs/ids.hpp"

#include "core/base/json_codec.hpp"

#include <arpa/inet.h>

namespace rdmalab {

Gid Gid::from(std::uint64_t prefix, Guid port) {
    Gid gid;
    for (std::size_t i = 0; i < 8; ++i) {
        gid.bytes[7 - i] = static_cast<std::uint8_t>(prefix >> (8 * i));
        gid.bytes[15 - i] = static_cast<std::uint8_t>(port.value >> (8 * i));
    }
    return gid;
}

std::string to_text(Psn psn) {
    return std::to_string(psn.value());
}

std::string to_text(const Gid& gid) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(AF_INET6, gid.bytes.data(), text.data(), text.size());
    return text.data();
}

std::optional<Gid> parse_gid(const std::string& text) {
    Gid gid;
    if (inet_pton(AF_INET6, text.c_str(), gid.bytes.data()) != 1) {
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
