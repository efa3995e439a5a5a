#include "core/base/files.hpp"
#include "core/base/user_folders.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/grading/trials.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"
#include "lessons/workloads/workloads.hpp"

namespace rdmalab::lessons {
namespace {

/// A file of the lesson's. Only the student may name one of their own.
std::string text_of_work(const Lesson& lesson, const json::Value& name) {
    if (!is_typed(name) || file_named(lesson, name.string()) != nullptr) {
        return own_file(lesson, name);
    }
    return blaming(name, [&] {
        return read_text_file(expand_home(name.string()), limits::lesson_text_bytes);
    });
}

} // namespace

json::Value graded_work(Stage& stage, const Arguments& arguments) {
    using grading::Verdict;
    const grading::Exercise exercise = grading::exercise_of(stage.lesson());
    const json::Value& work = arguments.at("work");
    if (exercise.starter.size() > 1) {
        work.fail("this step can grade only an exercise in which one file is handed in");
    }
    const grading::Examiner examiner(
        exercise, {{exercise.starter.begin()->first, text_of_work(stage.lesson(), work)}}, nullptr);
    const bool is_built = examiner.build().verdict == Verdict::Passed;
    json::Value rows = json::Object{};
    for (const grading::Case& one : exercise.cases) {
        const auto trial = is_built ? examiner.attempt(one) : grading::Trial{Verdict::NotBuilt};
        const bool has_passed = trial.verdict == Verdict::Passed;
        rows.add(one.id, json::Object{{"verdict", to_text(trial.verdict)},
                                      {"runs", is_built ? trial.report.trace.seed : 0},
                                      {"points", has_passed ? one.points : 0},
                                      {"out_of", one.points}});
    }
    return rows;
}

std::vector<std::string> verdict_words() {
    return all_names<grading::Verdict>();
}

} // namespace rdmalab::lessons
