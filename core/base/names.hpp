#pragma once

// An enum gets its spellings from one table, a function `names(E)` beside it. Printing, parsing
// and the list of choices in an error message all come from that table.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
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

} // namespace rdmalab
