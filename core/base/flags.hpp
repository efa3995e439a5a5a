#pragma once

#include "core/base/names.hpp"

#include <cstdint>

namespace rdmalab {

/// Specialise as true for an enum whose values are single bits, so that `a | b` makes Flags.
template <class E>
inline constexpr bool is_flag = false;

template <class E>
struct Flags {
    std::uint32_t bits = 0;

    constexpr Flags() = default;
    constexpr Flags(E flag) : bits(number_of(flag)) {}
    static constexpr Flags from_bits(std::uint32_t bits) {
        Flags flags;
        flags.bits = bits;
        return flags;
    }

    constexpr bool empty() const { return bits == 0; }
    constexpr bool has(Flags all) const { return (bits & all.bits) == all.bits; }
    constexpr bool has_any(Flags some) const { return (bits & some.bits) != 0; }
    constexpr Flags without(Flags some) const { return from_bits(bits & ~some.bits); }
    constexpr Flags& operator|=(Flags more) { return *this = *this | more; }

    friend constexpr Flags operator|(Flags a, Flags b) { return from_bits(a.bits | b.bits); }
    friend constexpr Flags operator&(Flags a, Flags b) { return from_bits(a.bits & b.bits); }
    friend constexpr bool operator==(Flags, Flags) = default;
};

template <class E>
    requires is_flag<E>
constexpr Flags<E> operator|(E a, E b) {
    return Flags<E>(a) | Flags<E>(b);
}

/// "LOCAL_WRITE | REMOTE_WRITE", or "0".
template <NamedEnum E>
std::string to_text(Flags<E> flags) {
    std::string set;
    for (const auto& [value, text] : names(E{})) {
        if (flags.has(value)) {
            set.append(set.empty() ? "" : " | ").append(text);
        }
    }
    return set.empty() ? "0" : set;
}

} // namespace rdmalab
