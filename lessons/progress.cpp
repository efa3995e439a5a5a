#include "lessons/progress.hpp"

#include <algorithm>

namespace rdmalab::lessons {

void take_standing(const Lesson& lesson, const Standing& standing, LessonProgress& kept) {
    const std::vector<const Step*> steps = steps_of(lesson);
    kept.at = steps.at(standing.step)->id;
    kept.reached = steps.at(std::max(standing.furthest, standing.step))->id;
    for (const auto& [number, choice] : standing.answers) {
        kept.answers.try_emplace(steps.at(number)->id, choice);
    }
}

Standing standing_in(const Lesson& lesson, const CourseProgress& progress) {
    Standing standing;
    const auto kept = progress.find(progress_key(lesson.name));
    if (kept == progress.end()) {
        return standing;
    }
    const auto& [at, reached, answers] = kept->second;
    const std::vector<const Step*> steps = steps_of(lesson);
    for (std::size_t number = 0; number < steps.size(); ++number) {
        const Step& step = *steps[number];
        if (step.id == at) {
            standing.step = number;
        }
        if (step.id == reached || step.id == at) {
            standing.furthest = number;
        }
        if (const auto answer = answers.find(step.id);
            answer != answers.end() && step.question &&
            answer->second < step.question->choices.size()) {
            standing.answers[number] = answer->second;
        }
    }
    return standing;
}

Standing standing_to_resume(const Lesson& lesson, const CourseProgress& progress) {
    Standing standing = standing_in(lesson, progress);
    if (standing.step + 1 == steps_of(lesson).size()) {
        standing.step = 0;
    }
    return standing;
}

Standing carried_over(const Standing& standing, const Lesson& from, const Lesson& to) {
    CourseProgress progress;
    LessonProgress& kept = progress[progress_key(to.name)];
    take_standing(from, standing, kept);
    const std::vector<const Step*> steps = steps_of(to);
    if (std::ranges::count(steps, kept.at, &Step::id) == 0) {
        kept.at = steps[std::min(standing.step, steps.size() - 1)]->id;
    }
    return standing_in(to, progress);
}

Tally tally_of(const Lesson& lesson, const CourseProgress& progress) {
    const Standing standing = standing_in(lesson, progress);
    Tally tally{.reached = standing == Standing{} ? 0 : standing.furthest + 1,
                .answered = standing.answers.size()};
    for (const Step* step : steps_of(lesson)) {
        const auto answer = standing.answers.find(tally.steps++);
        if (step->question) {
            ++tally.questions;
            if (answer != standing.answers.end() && answer->second == step->question->answer) {
                ++tally.right;
            }
        }
    }
    return tally;
}

const Lesson& lesson_to_resume(const std::vector<Lesson>& course, const CourseProgress& progress) {
    return *std::ranges::min_element(course, {}, [&](const Lesson& lesson) {
        const Tally tally = tally_of(lesson, progress);
        return std::pair{tally.reached == tally.steps, tally.reached == 0};
    });
}

} // namespace rdmalab::lessons
