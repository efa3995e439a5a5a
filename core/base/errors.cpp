#include "core/base/errors.hpp"

#include "core/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace rdmalab {
namespace {

constexpr std::size_t longest_compared = 200;

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

/// A part of a name, as "write" is of "rdma-write", is nearer than any misspelling.
bool is_part_of(std::string_view part, std::string_view name) {
    return part.size() > 2 && name.find(part) != std::string_view::npos;
}

/// Whether `given` may be a slip for `choice`, rather than something else altogether.
bool resembles(std::string_view given, std::string_view choice) {
    const std::string a = lower_case(given.substr(0, longest_compared));
    const std::string b = lower_case(choice);
    return (parse_unsigned(a) && parse_unsigned(b)) || is_part_of(a, b) || is_part_of(b, a) ||
           std::ranges::is_permutation(a, b) ||
           2 * edit_distance(a, b) <= std::max(a.size(), b.size());
}

/// A NUL that is quoted from the input would end the message there.
std::string without_nuls(std::string_view message) {
    std::string shown;
    for (const char c : message) {
        shown += c == '\0' ? std::string_view("\\x00") : std::string_view(&c, 1);
    }
    return shown;
}

} // namespace

InputError::InputError(std::string_view place, std::string_view cause)
    : std::runtime_error(
          without_nuls(place.empty() ? std::string(cause) : fmt::format("{}: {}", place, cause))) {}

std::string nearest(std::string_view given, const std::vector<std::string>& choices) {
    const std::string wanted = lower_case(given.substr(0, longest_compared));
    const auto number = parse_unsigned(given);
    if (number && !choices.empty() && std::ranges::all_of(choices, [](const auto& choice) {
            return parse_unsigned(choice).has_value();
        })) {
        return std::ranges::min(choices, {}, [&](const std::string& choice) {
            const std::uint64_t other = parse_unsigned(choice).value_or(0);
            return std::max(*number, other) - std::min(*number, other);
        });
    }
    const auto best = std::ranges::min_element(choices, {}, [&](const std::string& choice) {
        const std::string name = lower_case(choice);
        return std::pair{!is_part_of(wanted, name), edit_distance(wanted, name)};
    });
    return best == choices.end() ? std::string{} : *best;
}

std::string unknown_choice(std::string_view what, std::string_view given,
                           const std::vector<std::string>& choices) {
    constexpr std::size_t most_beside_guess = 16;
    constexpr std::size_t most_listed = 40;
    std::string message = fmt::format("unknown {} '{}'", what, given);
    if (choices.empty()) {
        return message;
    }
    const std::string guess = nearest(given, choices);
    if (!resembles(given, guess)) {
        return message + (choices.size() <= most_listed
                              ? fmt::format(" (choices: {})", join(choices, ", "))
                              : fmt::format(" (the nearest of {} is '{}')", choices.size(), guess));
    }
    message += fmt::format("; did you mean '{}'?", guess);
    if (choices.size() > 1 && choices.size() <= most_beside_guess) {
        message += fmt::format(" (choices: {})", join(choices, ", "));
    }
    return message;
}

void invariant_broken(std::source_location where) {
    throw std::logic_error(fmt::format("{}:{}: an invariant of rdmalab does not hold in {}",
                                       where.file_name(), where.line(), where.function_name()));
}

} // namespace rdmalab
