#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace rdmalab::views {
namespace {

constexpr char32_t replacement = 0xfffd;

struct Range {
    char32_t first;
    char32_t last;
};

// The large blocks of Unicode's East Asian Width classes W and F. The C library's wcwidth would
// make the output depend on the locale.
constexpr auto wide = std::to_array<Range>({{0x1100, 0x115f},
                                            {0x2e80, 0x303e},
                                            {0x3041, 0xa4cf},
                                            {0xac00, 0xd7a3},
                                            {0xf900, 0xfaff},
                                            {0xfe30, 0xfe6f},
                                            {0xff00, 0xff60},
                                            {0xffe0, 0xffe6},
                                            {0x1f300, 0x1f64f},
                                            {0x1f900, 0x1f9ff},
                                            {0x20000, 0x3fffd}});
constexpr auto zero_width =
    std::to_array<Range>({{0x0300, 0x036f}, {0x200b, 0x200d}, {0xfe00, 0xfe0f}});
// C0, C1, and the characters that reorder or break lines.
constexpr auto controls = std::to_array<Range>(
    {{0x00, 0x1f}, {0x7f, 0x9f}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}});

bool within(std::span<const Range> ranges, char32_t character) {
    return std::ranges::any_of(
        ranges, [&](Range range) { return character >= range.first && character <= range.last; });
}

} // namespace

char32_t pop_character(std::string_view& text) {
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    text.remove_prefix(1);
    if (length == 0) {
        return lead;
    }
    if (length == 1 || length >= smallest.size() || text.size() < length - 1) {
        return replacement;
    }
    char32_t character = lead & (0x7fU >> length);
    for (const char next : text.substr(0, length - 1)) {
        const auto byte = static_cast<unsigned char>(next);
        if (std::countl_one(byte) != 1) {
            return replacement;
        }
        character = (character << 6U) | (byte & 0x3fU);
    }
    const bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < smallest.at(length) || character > 0x10ffff || is_surrogate) {
        return replacement;
    }
    text.remove_prefix(length - 1);
    return character;
}

bool is_wide(char32_t character) {
    return character >= wide.front().first && within(wide, character);
}

std::size_t columns_of(std::string_view text) {
    std::size_t columns = 0;
    while (!text.empty()) {
        const char32_t character = pop_character(text);
        if (!within(zero_width, character)) {
            columns += is_wide(character) ? 2 : 1;
        }
    }
    return columns;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string_view before = text;
        const char32_t character = pop_character(text);
        const std::string_view bytes = before.substr(0, before.size() - text.size());
        if (!within(controls, character) && (character != replacement || bytes.size() > 1)) {
            result += bytes;
            continue;
        }
        for (const char byte : bytes) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
        }
    }
    return result;
}

} // namespace rdmalab::views
