#include "lessons/format/spelling.hpp"

#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace rdmalab::lessons {
namespace {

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
    // What a Chinese keyboard gives for these keys is not their full-width form.
    constexpr auto others =
        std::to_array<std::pair<std::string_view, char>>({{"。", '.'}, {"【", '['}, {"】", ']'}});
    const std::string typed = rdmalab::as_typed(text);
    std::string plain;
    for (std::string_view rest = typed; !rest.empty();) {
        const auto* other = std::ranges::find_if(
            others, [&](const auto& one) { return rest.starts_with(one.first); });
        plain += other != others.end() ? other->second : rest.front();
        rest.remove_prefix(other != others.end() ? other->first.size() : 1);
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
    constexpr std::string_view wide_sign = "＝";
    const std::size_t sign = std::min(typed.find('='), typed.find(wide_sign));
    if (sign == std::string_view::npos) {
        return std::nullopt;
    }
    return Assignment{name_key(typed.substr(0, sign)),
                      tidy(typed.substr(sign + (typed[sign] == '=' ? 1 : wide_sign.size())))};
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
