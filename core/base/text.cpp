#include "core/base/text.hpp"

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

} // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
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
