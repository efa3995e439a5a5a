#pragma once

#include "sim/link/world.hpp"

namespace rdmalab::sim {

struct Limit {
    /// As libibverbs spells it.
    std::string_view name;
    std::optional<std::uint64_t> given;
    std::uint64_t most;
};

inline std::optional<Problem> first_over_limit(std::initializer_list<Limit> limits) {
    for (const auto& [name, given, most] : limits) {
        if (given && *given > most) {
            return Problem{.id = "over-limit",
                           .details = {{"name", name}, {"given", *given}, {"limit", most}}};
        }
    }
    return std::nullopt;
}

} // namespace rdmalab::sim
