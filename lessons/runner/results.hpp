#pragma once

#include "lessons/run.hpp"

namespace rdmalab::lessons {

/// A step needs something that an earlier step did not make. The text is its name.
class Unavailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// All that a "$reference" can name in one scenario: the student's parameters, and what the
/// steps so far have made or measured, as "h1.qp.qpn".
class Results {
public:
    /// The parameters' values are noted in `run` as steps use them.
    Results(const Lesson& lesson, const RunSettings& settings, ScenarioRun& run)
        : lesson_(lesson), settings_(settings), run_(run) {}

    /// The members of an object can be named too, as "NAME.MEMBER".
    void set(const std::string& name, const json::Value& value);

    /// A copy in which each reference is replaced by its value. "$my." stands for `role`.
    json::Value resolve(const json::Value& value, std::string_view role = {});
    /// The value named `name`, with the place of `user` for any complaint about it.
    json::Value look_up(const std::string& name, const json::Value& user) const;

    /// A step was refused, blocked or skipped, so from now on an unknown name may be something
    /// that it would have made, rather than a slip of the author's.
    void expect_gaps() { has_gaps_ = true; }
    /// Throws Unavailable if there are gaps, and otherwise InputError.
    [[noreturn]] void lack(std::string_view what, const std::string& name,
                           const std::vector<std::string>& known, const json::Value& user) const;

private:
    json::Value value_of(const Parameter& parameter, std::string_view role);

    const Lesson& lesson_;
    const RunSettings& settings_;
    ScenarioRun& run_;
    std::map<std::string, json::Value> values_;
    bool has_gaps_ = false;
};

/// What the student typed for a parameter. Complaints about it name the parameter.
/// Throws InputError if it is not among the parameter's choices.
json::Value typed_value(const Parameter& parameter, std::string_view typed);
/// Whether it came from there.
bool is_typed(const json::Value& value);

} // namespace rdmalab::lessons
