#include "core/base/text.hpp"

#include "core/base/odd_spaces.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace rdmalab {
namespace {

constexpr char lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr std::string_view hex_digits = "0123456789abcdef";

/// Of each character; 255 if it is no digit. Most of a trace is such digits.
constexpr auto hex_values = [] {
    std::array<std::uint8_t, 256> values{};
    for (std::size_t c = 0; c < values.size(); ++c) {
        values.at(c) = static_cast<std::uint8_t>(hex_digits.find(lower(static_cast<char>(c))));
    }
    return values;
}();

std::optional<std::uint64_t> parse_digits(std::string_view digits, int base) {
    std::uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
    if (error != std::errc{} || stop != end) {
        return std::nullopt;
    }
    return value;
}

enum class Edge : std::uint8_t { Front, Back };

/// How many bytes the blank at that edge has; 0 if none is there.
template <Edge edge>
std::size_t blank_at(std::string_view text) {
    if (text.empty()) {
        return 0;
    }
    const char byte = edge == Edge::Front ? text.front() : text.back();
    if (static_cast<unsigned char>(byte) <= '~') {
        return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n' ? 1 : 0;
    }
    for (const OddSpace& space : odd_spaces) {
        if (edge == Edge::Front ? text.starts_with(space.utf8) : text.ends_with(space.utf8)) {
            return space.utf8.size();
        }
    }
    return 0;
}

} // namespace

std::string_view trim(std::string_view text) {
    while (const std::size_t size = blank_at<Edge::Front>(text)) {
        text.remove_prefix(size);
    }
    while (const std::size_t size = blank_at<Edge::Back>(text)) {
        text.remove_suffix(size);
    }
    return text;
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), lower);
    return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, {}, lower, lower);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (;;) {
        const auto end = text.find(separator);
        pieces.push_back(trim(text.substr(0, end)));
        if (end == std::string_view::npos) {
            return pieces;
        }
        text.remove_prefix(end + 1);
    }
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string result;
    for (const auto& piece : pieces) {
        if (&piece != &pieces.front()) {
            result += separator;
        }
        result += piece;
    }
    return result;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
    text = trim(text);
    if (text.starts_with("0x") || text.starts_with("0X")) {
        return parse_digits(text.substr(2), 16);
    }
    return parse_digits(text, 10);
}

std::string to_hex(ByteView bytes) {
    std::string text(2 * bytes.size(), '0');
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        text[2 * i] = hex_digits[std::to_integer<unsigned>(bytes[i]) >> 4U];
        text[2 * i + 1] = hex_digits[std::to_integer<unsigned>(bytes[i]) & 0xfU];
    }
    return text;
}

std::optional<Bytes> parse_hex(std::string_view text) {
    Bytes bytes(text.size() / 2);
    bool valid = text.size() % 2 == 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        const unsigned high = hex_values[static_cast<unsigned char>(text[2 * i])];
        const unsigned low = hex_values[static_cast<unsigned char>(text[2 * i + 1])];
        valid = valid && (high | low) < hex_digits.size();
        bytes[i] = static_cast<std::byte>(high << 4U | low);
    }
    return valid ? std::optional(std::move(bytes)) : std::nullopt;
}

} // namespace rdmalab
