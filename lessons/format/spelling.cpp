#include "lessons/format/spelling.hpp"

#include "core/base/text.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace rdmalab::lessons {
namespace {

/// Of each full-width character in UTF-8.
constexpr std::size_t wide_length = 3;

/// What the full-width character at the start of `text` stands for, if there is one.
std::optional<char> narrow_form_of(std::string_view text) {
    // What a Chinese keyboard gives for these keys is not their full-width form.
    constexpr auto others = std::to_array<std::pair<std::string_view, char>>(
        {{"\u3000", ' '}, {"。", '.'}, {"【", '['}, {"】", ']'}});
    const std::string_view wide = text.substr(0, wide_length);
    if (wide.size() == wide_length && wide >= "！" && wide <= "～") {
        // These are in the order of ASCII, and each byte of UTF-8 holds six bits.
        const auto bits = [&](std::size_t at) { return wide[at] & 0x3f; };
        return static_cast<char>(' ' + ((bits(1) & 1) << 6 | bits(2)));
    }
    const auto* other = std::ranges::find(others, wide, &decltype(others)::value_type::first);
    return other != others.end() ? std::optional(other->second) : std::nullopt;
}

bool is_ascii(char letter) {
    return static_cast<unsigned char>(letter) < 0x80;
}

bool holds_literal_text(std::string_view key) {
    constexpr auto keys = std::to_array<std::string_view>(
        {"text", "peer_text", "command", "until", "read", "build", "prints"});
    return std::ranges::count(keys, lower_case(key)) != 0;
}

} // namespace

std::string half_width(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const auto narrow = is_ascii(text.front()) ? std::nullopt : narrow_form_of(text);
        plain += narrow.value_or(text.front());
        text.remove_prefix(narrow ? wide_length : 1);
    }
    return plain;
}

std::string tidy(std::string_view typed) {
    const std::string plain = half_width(trim(typed));
    return std::string(trim(std::ranges::all_of(plain, is_ascii) ? plain : typed));
}

json::Value tidied(json::Value value) {
    if (auto* text = std::get_if<std::string>(&value.data())) {
        *text = tidy(*text);
    } else if (auto* items = std::get_if<json::Array>(&value.data())) {
        for (json::Value& item : *items) {
            item = tidied(std::move(item));
        }
    } else if (auto* members = std::get_if<json::Object>(&value.data())) {
        for (auto& [key, member] : *members) {
            if (std::string plain = tidy(key); plain != key) {
                if (value.find(plain) != nullptr) {
                    member.fail(fmt::format("the key '{}' is given twice", plain));
                }
                key = std::move(plain);
            }
            if (!holds_literal_text(key)) {
                member = tidied(std::move(member));
            }
        }
    }
    return value;
}

std::string name_key(std::string_view name) {
    return lower_case(trim(half_width(name)));
}

bool same_name(std::string_view a, std::string_view b) {
    return name_key(a) == name_key(b);
}

std::optional<Assignment> assignment_in(std::string_view typed) {
    const std::size_t sign = std::min(typed.find('='), typed.find("＝"));
    if (sign == std::string_view::npos) {
        return std::nullopt;
    }
    return Assignment{name_key(typed.substr(0, sign)),
                      tidy(typed.substr(sign + (typed[sign] == '=' ? 1 : wide_length)))};
}

std::optional<std::size_t> choice_named(std::string_view typed) {
    std::string letter = name_key(typed);
    std::erase_if(letter, [](char mark) {
        return std::string_view("()[]. ").find(mark) != std::string::npos;
    });
    if (letter.size() != 1 || letter[0] < 'a' || letter[0] > 'z') {
        return std::nullopt;
    }
    return letter[0] - 'a';
}

std::string letter_of(std::size_t choice) {
    return {static_cast<char>('a' + choice)};
}

bool fits_pattern(std::string_view text, std::string_view pattern) {
    std::string escaped;
    for (const char letter : pattern) {
        escaped += letter == '[' || letter == '?' || letter == '\\' ? "\\" : "";
        escaped += letter;
    }
    return fnmatch(escaped.c_str(), std::string(text).c_str(), 0) == 0;
}

} // namespace rdmalab::lessons
