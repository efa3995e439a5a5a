#pragma once

#include "core/base/exceptions.hpp"

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace rdmalab {

/// The choice with the smallest edit distance from `given`; empty if there are no choices.
std::string nearest(std::string_view given, const std::vector<std::string>& choices);

/// "unknown host 'h9'; did you mean 'h1'? (choices: h0, h1)"
std::string unknown_choice(std::string_view what, std::string_view given,
                           const std::vector<std::string>& choices);

[[noreturn]] void invariant_broken(std::source_location where);

/// Checks one of our own invariants, in every build.
inline void require(bool holds, std::source_location where = std::source_location::current()) {
    if (!holds) [[unlikely]] {
        invariant_broken(where);
    }
}

} // namespace rdmalab
