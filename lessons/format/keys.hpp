#pragma once

// The keys of lesson.json. The reader refuses any other, and the schema is made from these.

#include "core/base/file_format.hpp"
#include "lessons/lesson.hpp"

namespace rdmalab::lessons {

class Problems;

inline constexpr FileFormat lesson_format{"rdmalab-lesson", 1};

enum class Comparison : std::uint8_t { Is, IsNot, AtLeast, AtMost, Above, Below };
constexpr auto names(Comparison /*tag*/) {
    using enum Comparison;
    return std::to_array<Name<Comparison>>({{Is, "is"},
                                            {IsNot, "is_not"},
                                            {AtLeast, "at_least"},
                                            {AtMost, "at_most"},
                                            {Above, "above"},
                                            {Below, "below"}});
}

std::vector<std::string> keys_of_lesson();
std::vector<std::string> keys_of_scenario();
std::vector<std::string> keys_of_view();
std::vector<std::string> keys_of_watch();
std::vector<std::string> keys_allowed_in(const Step& step);
/// By the key that says what a check looks at.
std::map<std::string, std::vector<std::string>> keys_of_checks();
/// What `where` may name, by the name of the event.
const std::map<std::string, std::vector<std::string>>& fields_of_events();

/// Notes what can be seen to be wrong in a step's "check" and "watch" without a run, and then
/// returns false.
bool validate_checks(const json::Value& step, const std::vector<std::string>& steps_so_far,
                     Problems& problems);

} // namespace rdmalab::lessons
