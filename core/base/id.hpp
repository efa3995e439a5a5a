#pragma once

#include <fmt/core.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <string>

namespace rdmalab {

/// A number that names one kind of thing, and cannot be passed for another kind.
/// It is written in hexadecimal if `HexDigits` is not zero.
template <class Tag, class T, int HexDigits = 0>
struct Id {
    T value{};

    friend constexpr auto operator<=>(Id, Id) = default;
};

template <class Tag, class T, int HexDigits>
std::string to_text(Id<Tag, T, HexDigits> id) {
    if constexpr (HexDigits == 0) {
        return std::to_string(id.value);
    } else {
        return fmt::format("0x{:0{}x}", id.value, HexDigits);
    }
}

/// The id of the element at `index` of a table.
template <class I>
constexpr I id_at(std::size_t index) {
    return I{static_cast<decltype(I::value)>(index)};
}

} // namespace rdmalab

template <class Tag, class T, int HexDigits>
struct std::hash<rdmalab::Id<Tag, T, HexDigits>> {
    std::size_t operator()(rdmalab::Id<Tag, T, HexDigits> id) const { return id.value; }
};
