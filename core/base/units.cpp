#include "core/base/units.hpp"

#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace rdmalab {
namespace {

struct Unit {
    std::string_view name;
    double factor;
};

constexpr auto time_units =
    std::to_array<Unit>({{"s", 1e12}, {"ms", 1e9}, {"us", 1e6}, {"ns", 1e3}, {"ps", 1}});

/// The micro sign, the Greek letter, and the former as a Western Windows saves it.
constexpr auto other_time_units = std::to_array<Unit>({{"µs", 1e6},
                                                       {"μs", 1e6},
                                                       {"\xb5s", 1e6},
                                                       {"nsec", 1e3},
                                                       {"usec", 1e6},
                                                       {"msec", 1e9},
                                                       {"sec", 1e12},
                                                       {"min", 60e12},
                                                       {"h", 3600e12}});

constexpr auto bytes_themselves = std::to_array<std::string_view>({"", "b", "byte", "bytes"});

/// As in GNU's tools: a letter alone is binary, and with only a B after it decimal.
constexpr auto size_units = std::to_array<Unit>({{"kB", 1e3},
                                                 {"MB", 1e6},
                                                 {"GB", 1e9},
                                                 {"TB", 1e12},
                                                 {"KiB", 0x1p10},
                                                 {"MiB", 0x1p20},
                                                 {"GiB", 0x1p30},
                                                 {"TiB", 0x1p40},
                                                 {"K", 0x1p10},
                                                 {"M", 0x1p20},
                                                 {"G", 0x1p30},
                                                 {"T", 0x1p40}});

std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
    const auto [number, suffix] = split_number(text);
    for (const auto& [name, factor] : units) {
        const double amount = number * factor;
        if (equal_ignoring_case(name, suffix) && amount >= 0 && amount < 0x1p62) {
            return std::llround(amount);
        }
    }
    return std::nullopt;
}

} // namespace

std::string to_text(Duration duration) {
    const auto ps = static_cast<double>(duration.count());
    for (const auto& [name, factor] : time_units) {
        if (std::abs(ps) >= factor) {
            return fmt::format("{:.4g} {}", ps / factor, name);
        }
    }
    return "0 s";
}

std::optional<Duration> parse_duration(std::string_view text) {
    const std::string typed = as_typed(text);
    text = typed;
    if (const auto [number, unit] = split_number(text); number == 0 && unit.empty()) {
        return Duration{};
    }
    auto ps = parse_quantity(text, time_units);
    ps = ps ? ps : parse_quantity(text, other_time_units);
    return ps ? std::optional(Duration{*ps}) : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::string typed = as_typed(text);
    text = trim(typed);
    const std::string_view unit = split_number(text).second;
    if (std::ranges::count(bytes_themselves, lower_case(unit)) == 0) {
        return parse_quantity(text, size_units);
    }
    const auto bytes = parse_whole(text.substr(0, text.size() - unit.size()));
    return bytes < std::uint64_t{1} << 62U ? bytes : std::nullopt;
}

} // namespace rdmalab
