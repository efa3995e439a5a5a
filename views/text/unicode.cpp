#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <cwchar>

namespace rdmalab::views {
namespace {

constexpr char32_t replacement = 0xfffd;
constexpr unsigned continuation_mark = 0x80;

struct Range {
    char32_t first;
    char32_t last;
};

// C0, C1, and the characters that reorder or break lines.
constexpr auto controls = std::to_array<Range>(
    {{0x00, 0x1f}, {0x7f, 0x9f}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}});

bool is_control(char32_t character) {
    return std::ranges::any_of(
        controls, [&](Range range) { return character >= range.first && character <= range.last; });
}

/// As the C library has it for terminals, but whatever the user's locale is.
std::size_t columns_of_character(char32_t character) {
    if (character < 0x80) {
        return 1;
    }
    static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const before = uselocale(unicode);
    const int columns = wcwidth(static_cast<wchar_t>(character));
    uselocale(before);
    return columns < 0 ? 1 : columns;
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

std::string in_utf8(char32_t character) {
    if (character < continuation_mark) {
        return {static_cast<char>(character)};
    }
    std::string bytes;
    for (char32_t lead_room = 0x3f; character > lead_room; lead_room >>= 1U, character >>= 6U) {
        bytes.insert(0, 1, static_cast<char>(continuation_mark | (character & 0x3fU)));
    }
    return static_cast<char>(0xff80U >> bytes.size() | character) + bytes;
}

void erase_last_character(std::string& text) {
    while (!text.empty()) {
        const auto last = static_cast<unsigned char>(text.back());
        text.pop_back();
        if ((last & 0xc0U) != continuation_mark) {
            return;
        }
    }
}

bool is_wide(char32_t character) {
    return columns_of_character(character) == 2;
}

std::size_t columns_of(std::string_view text) {
    std::size_t columns = 0;
    while (!text.empty()) {
        columns += columns_of_character(pop_character(text));
    }
    return columns;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string_view before = text;
        const char32_t character = pop_character(text);
        const std::string_view bytes = before.substr(0, before.size() - text.size());
        if (!is_control(character) && (character != replacement || bytes.size() > 1)) {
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
