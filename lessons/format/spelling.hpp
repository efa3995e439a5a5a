#pragma once

// People type the same name or value in many ways: in another letter case, with spaces around it,
// or in the full-width characters of a Chinese keyboard.

#include "core/base/json.hpp"

#include <optional>

namespace rdmalab::lessons {

/// With ASCII in place of each full-width letter, digit, mark and space.
std::string half_width(std::string_view text);
/// Trimmed, and half-width unless it has other characters too, and so is Chinese on purpose.
std::string tidy(std::string_view typed);
/// A file's keys and values, each made tidy but for the text of messages and commands.
json::Value tidied(json::Value value);

/// What all spellings of a name have in common.
std::string name_key(std::string_view name);
bool same_name(std::string_view a, std::string_view b);

struct Assignment {
    /// As `name_key` gives it.
    std::string name;
    std::string value;
};
/// "NAME=VALUE"
std::optional<Assignment> assignment_in(std::string_view typed);

/// From "b", "B." or "(b)". Choices are counted from 0.
std::optional<std::size_t> choice_named(std::string_view typed);
std::string letter_of(std::size_t choice);
inline constexpr std::size_t most_choices = 'z' - 'a' + 1;

/// In `pattern`, * stands for any text, and every other character for itself.
bool fits_pattern(std::string_view text, std::string_view pattern);

} // namespace rdmalab::lessons
