#include "core/base/units.hpp"

#include "core/base/text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace rdmalab {
namespace {

struct Unit {
    std::string_view name;
    double factor;
};

constexpr auto time_units = std::to_array<Unit>(
    {{"s", 1e12}, {"ms", 1e9}, {"us", 1e6}, {"µs", 1e6}, {"μs", 1e6}, {"ns", 1e3}, {"ps", 1}});

constexpr auto size_units = std::to_array<Unit>({{"", 1},
                                                 {"B", 1},
                                                 {"kB", 1e3},
                                                 {"MB", 1e6},
                                                 {"GB", 1e9},
                                                 {"KiB", 0x1p10},
                                                 {"MiB", 0x1p20},
                                                 {"GiB", 0x1p30}});

std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
    text = trim(text);
    double number = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{}) {
        return std::nullopt;
    }
    const auto suffix = trim(text.substr(stop - text.data()));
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
    const auto ps = trim(text) == "0" ? 0 : parse_quantity(text, time_units);
    return ps ? std::optional(Duration{*ps}) : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    return parse_quantity(text, size_units);
}

} // namespace rdmalab
