#pragma once

// A scenario runs as a lesson, and is saved as the same lesson.

#include "lessons/run.hpp"
#include "views/workbench/scenario.hpp"

namespace rdmalab::workbench {

using Files = std::map<std::string, std::string>;

inline constexpr const char* scenario_id = "workbench";
inline constexpr const char* fabric_file = "lab.json";

/// A JSON fabric, with the places of its boxes.
std::string fabric_text(const Scenario& scenario);

/// The run's first step brings the fabric up, and the scenario's own follow. After a last one that
/// posts a request, one more lets its packets travel. A step that the runner refuses is left
/// undone, with the verdict Failed and the reason as `found`. The fabric must have a host.
lessons::LessonRun run(const Scenario& scenario, std::uint64_t seed, Language language,
                       const std::atomic<bool>* cancel = nullptr);

/// The files of a lesson, whose last step checks for the warnings and errors of `run`.
/// Throws Refusal if a step of that could not be done.
Files lesson_files(const Scenario& scenario, const lessons::LessonRun& run,
                   const std::string& title);

/// The same without checks, of any scenario.
Files draft_files(const Scenario& scenario);
/// The steps and the faults of such a lesson. Throws Refusal for one that holds anything else.
void take_steps(const lessons::Lesson& lesson, Scenario& scenario);

} // namespace rdmalab::workbench
