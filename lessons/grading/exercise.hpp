#pragma once

// A lesson's exercise.json: what students hand in, and how it is built and tried.

#include "core/base/file_format.hpp"
#include "lessons/format/folder.hpp"
#include "lessons/lesson.hpp"
#include "lessons/programs/programs.hpp"

namespace rdmalab::grading {

inline constexpr const char* exercise_file = "exercise.json";
inline constexpr FileFormat exercise_format{"rdmalab-exercise", 1};

using lessons::Files;

struct Expected {
    programs::Program program{};
    int status = 0;
    /// Whole lines of its standard output, in their order. * stands for any text.
    std::vector<std::string> lines{};
};

struct Case {
    std::string id{};
    std::uint32_t points = 1;
    std::vector<Expected> programs{};
    /// As `rdmalab run --fabric` takes it in the exercise's folder.
    std::string fabric_name{};
    fabric::Fabric fabric{};
    std::vector<fabric::Fault> faults{};
    /// It runs once for each, as under `rdmalab run --seeds`. With none it runs once, unvaried.
    std::uint32_t seeds = 0;
    /// For each run, of simulated and of real time.
    Duration timeout{};
    bool is_strict = false;
    /// The ids of findings that must be made, and of those that must not.
    json::Array findings{};
    json::Array no_findings{};
};

struct Exercise {
    std::string name{};
    /// What a student hands in, as it is before they begin.
    Files starter{};
    /// What lies beside that. Students' own copies of these are ignored.
    Files given{};
    /// A line of shell. It may be empty.
    std::string build{};
    Duration build_timeout{};
    std::optional<std::uint64_t> memory{};
    std::vector<Case> cases{};
};

bool has_exercise(const lessons::Lesson& lesson);
/// Throws InputError, with the line; also if the lesson has none.
Exercise exercise_of(const lessons::Lesson& lesson);
/// Goes on past mistakes, after which the exercise is not fit to be run.
Exercise exercise_of(const lessons::Lesson& lesson, lessons::Problems& problems);

/// All that grading runs, each once.
std::vector<lessons::ShellCommand> commands_run_by(const Exercise& exercise);

} // namespace rdmalab::grading
