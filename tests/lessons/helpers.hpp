#pragma once

#include "lessons/run.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

/// For the simulator, or for the real device when the test runs in the SoftRoCE guest.
lessons::RunSettings usual_settings();

lessons::LessonRun run_with(const std::string& lesson,
                            std::map<std::string, std::string> parameters = {});

const lessons::StepResult& step_of(const lessons::LessonRun& run, std::string_view id);

/// A line for each step that failed or was blocked.
std::string failures_of(const lessons::LessonRun& run);

/// The ids of a scenario's findings.
std::string findings_of(const lessons::LessonRun& run, std::size_t scenario = 0);

/// A lesson with one scenario, "main", of these steps, and a heading for each of `ids`.
lessons::Lesson small_lesson(const std::string& steps, const std::vector<std::string>& ids);

} // namespace rdmalab::test
