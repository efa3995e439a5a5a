#include "lessons/runner/comparing.hpp"

#include "core/base/text.hpp"
#include "core/fabric/link_keys.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/spelling.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace rdmalab::lessons {
namespace {

std::optional<double> plain_number_in(const std::string& text) {
    if (const auto whole = parse_unsigned(text)) {
        return static_cast<double>(*whole);
    }
    double number = 0;
    const char* end = text.data() + text.size();
    const auto read = std::from_chars(text.data(), end, number);
    return read.ec == std::errc{} && read.ptr == end && std::isfinite(number)
               ? std::optional(number)
               : std::nullopt;
}

/// Of a number, a size in bytes or a time in picoseconds.
std::optional<double> magnitude_of(const std::string& text) {
    if (const auto number = plain_number_in(text)) {
        return number;
    }
    if (const auto duration = parse_duration(text)) {
        return static_cast<double>(duration->count());
    }
    const auto size = parse_size(text);
    return size ? std::optional(static_cast<double>(*size)) : std::nullopt;
}

std::optional<fabric::LinkRate> link_rate_in(const std::string& text) {
    try {
        return fabric::read_link_keys(json::Object{{"rate", text}}).rate;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::string without_spaces(std::string_view text) {
    std::string key = name_key(text);
    std::erase(key, ' ');
    return key;
}

/// Taken for picoseconds, a bare number would make the check say the same of any time.
void require_unit(const json::Value& found, const json::Value& wanted) {
    if (plain_number_in(found.text()) || !parse_duration(found.text())) {
        return;
    }
    for (const json::Value& item : one_or_many(&wanted)) {
        if (plain_number_in(item.text()).value_or(0) != 0) {
            item.fail(fmt::format("'{}' is compared with a time, so give it a unit, as in 1.5us",
                                  item.text()));
        }
    }
}

} // namespace

bool fits(const json::Value& found, const json::Value& wanted) {
    if (wanted.is<json::Array>()) {
        return std::ranges::any_of(wanted.array(), [&](auto& item) { return fits(found, item); });
    }
    if (const auto magnitude = magnitude_of(wanted.text())) {
        return magnitude_of(found.text()) == magnitude;
    }
    return fits_pattern(name_key(found.text()), name_key(wanted.text()));
}

bool holds(const json::Value& found, Comparison comparison, const json::Value& wanted) {
    using enum Comparison;
    require_unit(found, wanted);
    if (comparison == Is || comparison == IsNot) {
        return fits(found, wanted) == (comparison == Is);
    }
    const auto bound = magnitude_of(wanted.text());
    if (!bound) {
        wanted.fail(fmt::format("'{}' is not a number, a size or a time", wanted.text()));
    }
    const auto magnitude = magnitude_of(found.text());
    if (!magnitude) {
        return false;
    }
    switch (comparison) {
    case AtLeast: return *magnitude >= *bound;
    case AtMost: return *magnitude <= *bound;
    case Above: return *magnitude > *bound;
    default: return *magnitude < *bound;
    }
}

std::string_view sign_of(Comparison comparison) {
    constexpr auto signs = std::to_array<std::string_view>({"=", "!=", ">=", "<=", ">", "<"});
    return signs.at(number_of(comparison));
}

const std::string* choice_meant(const std::string& typed, const std::vector<std::string>& choices) {
    auto meant = std::ranges::find(choices, without_spaces(typed), without_spaces);
    if (const auto magnitude = magnitude_of(typed); meant == choices.end() && magnitude) {
        meant = std::ranges::find(choices, magnitude, magnitude_of);
    }
    if (const auto rate = link_rate_in(typed); meant == choices.end() && rate) {
        meant = std::ranges::find(choices, rate, link_rate_in);
    }
    return meant != choices.end() ? &*meant : nullptr;
}

} // namespace rdmalab::lessons
