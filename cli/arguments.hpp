#pragma once

#include "core/base/errors.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <map>

namespace rdmalab::cli {

struct Command;

/// A command line whose command and options exist. Their values are still as typed.
struct Arguments {
    const Command* command = nullptr;
    /// One for each of the command's operands. One that was left out is empty.
    std::vector<std::string> operands{};
    /// By name, as "--seed". A flag has no values.
    std::map<std::string, std::vector<std::string>, std::less<>> options{};
    /// The options that take two words, in their order: each one's name, and those.
    std::vector<std::array<std::string, 3>> pairs{};
    /// The words of an operand that takes the rest.
    std::vector<std::string> rest{};

    bool has(std::string_view option) const;
    std::optional<std::string> value(std::string_view option) const;
    std::vector<std::string> values(std::string_view option) const;

    /// At most a day. Throws InputError.
    std::optional<Duration> duration(std::string_view option, Duration least = {}) const;

    /// `what` is the kind of thing that the value names. Throws InputError.
    template <NamedEnum E>
    std::optional<E> named(std::string_view option, std::string_view what) const {
        const auto given = value(option);
        const auto parsed = given ? parse_name<E>(*given) : std::nullopt;
        if (given && !parsed) {
            throw InputError(option, unknown_choice(what, *given, all_names<E>()));
        }
        return parsed;
    }

    /// Throws InputError.
    template <std::unsigned_integral T>
    std::optional<T> number(std::string_view option, T least = 0,
                            T most = std::numeric_limits<T>::max()) const {
        const auto given = value(option);
        const auto parsed = given ? parse_unsigned(*given) : std::nullopt;
        if (given && (!parsed || *parsed < least || *parsed > most)) {
            throw InputError(option, fmt::format("'{}' is not a whole number from {} to {}", *given,
                                                 least, most));
        }
        return parsed ? std::optional(static_cast<T>(*parsed)) : std::nullopt;
    }
};

/// The first of `commands` is the program's own, without a name. Gives nothing if it has printed
/// the help or the version. Throws InputError.
std::optional<Arguments> parse_arguments(const std::vector<Command>& commands,
                                         std::vector<std::string> words);

} // namespace rdmalab::cli
