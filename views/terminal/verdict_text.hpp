#pragma once

// What came of a lesson's checks.

#include "lessons/run.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

/// The simulator and its seed, or the devices.
std::string backend_of(const Screen& screen, const lessons::LessonRun& run);
/// Nothing for a step that checks nothing.
void show_verdict(Screen& screen, const lessons::Step& step, const lessons::StepResult& result);
void show_totals(Screen& screen, const lessons::LessonRun& run);
/// Only the checks, one to a line.
void list_checks(Screen& screen, const lessons::LessonRun& run);

} // namespace rdmalab::views
