#pragma once

#include "lessons/run.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::cli {

/// Takes the student through the run, reading standard input, from where they stopped. Their place
/// and their answers are kept. A change of a parameter replaces
/// `run`. Once the input ends, the rest is shown without waiting. Returns false if they quit.
bool step_through(views::Screen& screen, lessons::LessonRun& run);

} // namespace rdmalab::cli
