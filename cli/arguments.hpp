#pragma once

#include "core/base/language.hpp"

#include <map>

namespace rdmalab::cli {

enum class Command : std::uint8_t {
    /// `rdmalab` alone.
    Welcome,
    Gui,
    LessonList,
    LessonRun,
    LessonCheck,
    FabricShow,
    Doctor,
};

/// A command line whose command and options exist. Their values are still as typed.
struct Arguments {
    Command command = Command::Welcome;
    /// The LESSON, TRACE or FABRIC.
    std::string subject{};
    /// By name, as "--seed". A flag has no values.
    std::map<std::string, std::vector<std::string>, std::less<>> options{};

    bool has(std::string_view option) const;
    std::optional<std::string> value(std::string_view option) const;
    std::vector<std::string> values(std::string_view option) const;
};

/// Gives nothing if it has printed the help or the version. Throws InputError.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

} // namespace rdmalab::cli
