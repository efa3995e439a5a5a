#pragma once

#include "lessons/run.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

/// Counted through the whole lesson, from 0.
inline std::size_t step_named(const lessons::Lesson& lesson, std::string_view id) {
    std::size_t number = 0;
    for (const lessons::Scenario& scenario : lesson.scenarios) {
        for (const lessons::Step& step : scenario.steps) {
            if (step.id == id) {
                return number;
            }
            ++number;
        }
    }
    FAIL("no step ", std::string(id), " in ", lesson.name);
    return 0;
}

inline lessons::LessonRun simulate(const std::string& lesson,
                                   const lessons::RunSettings& settings = {}) {
    return lessons::run_lesson(lessons::load_lesson(lesson), settings);
}

} // namespace rdmalab::test
