#pragma once

#include "lessons/run.hpp"

namespace rdmalab::views {

struct StepPosition {
    std::size_t scenario = 0;
    std::size_t step = 0;
};

/// Every step of the lesson, in order.
std::vector<StepPosition> all_steps(const lessons::Lesson& lesson);

const lessons::Step& step_at(const lessons::LessonRun& run, StepPosition at);
const lessons::StepResult& result_at(const lessons::LessonRun& run, StepPosition at);
/// Through the whole lesson, from 1.
std::size_t step_number(const lessons::LessonRun& run, StepPosition at);

} // namespace rdmalab::views
