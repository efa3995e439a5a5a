#pragma once

// An enum gets its spellings from one table, a function `names(E)` beside it. Printing, parsing
// and the list of choices in an error message all come from that table.

#include "core/base/text.hpp"

#include <array>
#include <type_traits>

namespace rdmalab {

template <class E>
struct Name {
    E value;
    std::string_view text;
};

template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E e) { names(e); };

template <class E>
    requires std::is_enum_v<E>
constexpr auto number_of(E e) {
    return static_cast<std::underlying_type_t<E>>(e);
}

/// A value without a name, as a newer device may report, is written as its number.
template <NamedEnum E>
std::string to_text(E e) {
    for (const auto& [value, text] : names(e)) {
        if (value == e) {
            return std::string(text);
        }
    }
    return std::to_string(number_of(e));
}

template <NamedEnum E>
std::optional<E> parse_name(std::string_view given) {
    for (const auto& [value, text] : names(E{})) {
        if (equal_ignoring_case(text, trim(given))) {
            return value;
        }
    }
    return std::nullopt;
}

template <NamedEnum E>
std::vector<std::string> all_names() {
    std::vector<std::string> texts;
    for (const auto& name : names(E{})) {
        texts.emplace_back(name.text);
    }
    return texts;
}

} // namespace rdmalab
