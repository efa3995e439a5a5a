#include "core/fabric/cable.hpp"

#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rdmalab::fabric {
namespace {

/// All are estimates, typical of the cables that are sold.
struct Medium {
    double ns_per_metre;
    /// In metres, from SDR to NDR.
    std::array<double, 8> reach;
};

constexpr Medium medium_of(CableKind kind) {
    switch (kind) {
    case CableKind::Backplane: return {6.5, {1, 1, 1, 1, 1, 1, 0.75, 0.5}};
    case CableKind::Dac:
    case CableKind::Splitter: return {4.5, {17, 10, 7, 7, 5, 5, 2, 2}};
    case CableKind::Aoc: break;
    }
    return {5, {300, 150, 100, 100, 100, 100, 100, 50}};
}

} // namespace

Duration Cable::delay() const {
    return Duration{std::llround(1000 * metres * medium_of(kind).ns_per_metre)};
}

double reach(CableKind kind, Generation generation) {
    return medium_of(kind).reach.at(number_of(generation));
}

std::string to_text(const Cable& cable) {
    return fmt::format("{}-{}m{}", to_text(cable.kind), cable.metres,
                       cable.rating ? "-" + to_text(*cable.rating) : "");
}

std::optional<Cable> parse_cable(std::string_view text) {
    constexpr double shortest = 0.01;
    constexpr double longest = 100'000;
    constexpr double usual_backplane = 0.5;
    const auto parts = split(text, '-');
    const auto kind = parse_name<CableKind>(parts.front());
    if (kind == CableKind::Backplane && parts.size() == 1) {
        return Cable{*kind, usual_backplane};
    }
    if (!kind || parts.size() < 2 || parts.size() > 3) {
        return std::nullopt;
    }
    const auto [metres, unit] = split_number(parts[1]);
    const Cable cable{*kind, metres, parse_name<Generation>(parts.back())};
    const bool has_length =
        equal_ignoring_case(unit, "m") && metres >= shortest && metres <= longest;
    return has_length && (parts.size() == 2 || cable.rating) ? std::optional(cable) : std::nullopt;
}

} // namespace rdmalab::fabric
