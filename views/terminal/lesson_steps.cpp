#include "views/terminal/lesson_steps.hpp"

namespace rdmalab::views {

std::vector<StepPosition> all_steps(const lessons::Lesson& lesson) {
    std::vector<StepPosition> positions;
    for (std::size_t scenario = 0; scenario < lesson.scenarios.size(); ++scenario) {
        for (std::size_t step = 0; step < lesson.scenarios[scenario].steps.size(); ++step) {
            positions.push_back({scenario, step});
        }
    }
    return positions;
}

const lessons::Step& step_at(const lessons::LessonRun& run, StepPosition at) {
    return run.lesson.scenarios.at(at.scenario).steps.at(at.step);
}

const lessons::StepResult& result_at(const lessons::LessonRun& run, StepPosition at) {
    return run.scenarios.at(at.scenario).steps.at(at.step);
}

std::size_t step_number(const lessons::LessonRun& run, StepPosition at) {
    std::size_t number = at.step + 1;
    for (const lessons::Scenario& earlier : std::span(run.lesson.scenarios).first(at.scenario)) {
        number += earlier.steps.size();
    }
    return number;
}

} // namespace rdmalab::views
