#pragma once

#include <array>
#include <charconv>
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
        std::array<char, 2 * sizeof(T)> digits{};
        const std::string hex(
            digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), id.value, 16).ptr);
        const std::size_t zeros = hex.size() < HexDigits ? HexDigits - hex.size() : 0;
        return std::string("0x").append(zeros, '0').append(hex);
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
