// A lesson's folder, and a student's progress.

#include "core/base/text.hpp"
#include "lessons/grading/exercise.hpp"
#include "lessons/progress.hpp"
#include "lessons/run.hpp"
#include "tests/fuzz/targets.hpp"
#include "verbs_api/backend.hpp"
#include "views/text/markdown.hpp"

namespace rdmalab::fuzz {
namespace {

// A folder is its files one after another, each under a line "==> NAME".
constexpr std::string_view file_mark = "==> ";

lessons::Lesson lesson_in(std::string_view folder) {
    std::map<std::string, std::string> files;
    while (folder.starts_with(file_mark)) {
        const std::size_t start = std::min(folder.find('\n'), folder.size());
        const std::size_t end = std::min(folder.find(file_mark, start), folder.size());
        const std::string_view text = folder.substr(start, end - start);
        files.emplace(folder.substr(file_mark.size(), start - file_mark.size()),
                      text.substr(text.empty() ? 0 : 1));
        folder.remove_prefix(end);
    }
    return lessons::parse_lesson("fuzzed", std::move(files), "folder");
}

std::string folder_of(const lessons::Lesson& lesson) {
    std::string folder;
    for (const auto& [name, text] : lesson.files) {
        if (name != "zh.md") {
            folder += fmt::format("{}{}\n{}", file_mark, name, text);
        }
    }
    return folder;
}

bool fuzz_lesson(std::string_view folder) {
    if (is_too_costly(folder)) {
        return false;
    }
    const lessons::Lesson lesson = lesson_in(folder);
    for (const lessons::Step* step : steps_of(lesson)) {
        require(!step->question || step->question->answer < step->question->choices.size());
    }
    if (lesson.files.contains(grading::exercise_file)) {
        commands_run_by(grading::exercise_of(lesson));
    }
    return true;
}

/// Much of a step is read only when it runs. It runs no command, since none has been agreed to,
/// and of the workloads, which may be as long as their author likes, only the shortest.
bool fuzz_lesson_run(std::string_view folder) {
    if (is_too_costly(folder)) {
        return false;
    }
    const lessons::Lesson lesson = lesson_in(folder);
    for (const lessons::Step* step : steps_of(lesson)) {
        const json::Value* workload = step->definition.find("workload");
        if (workload != nullptr && workload->text() != "connected-pair") {
            return false;
        }
    }
    try {
        return run_lesson(lesson, {}).passed();
    } catch (const RunStuck&) {
        return false;
    }
}

bool fuzz_prose(std::string_view markdown) {
    constexpr double width = 12;
    for (const views::Block& block : views::parse_markdown(markdown)) {
        break_lines(block.spans, width, [](std::string_view text, views::SpanStyle /*style*/) {
            return static_cast<double>(text.size());
        });
    }
    return true;
}

bool fuzz_progress(std::string_view text) {
    static const lessons::Lesson lesson = lessons::load_lesson("packet-layers");
    const lessons::CourseProgress progress = lessons::parse_progress(text, "progress");
    const lessons::Tally tally = tally_of(lesson, progress);
    require(tally.right <= tally.answered && tally.answered <= tally.questions);
    require(standing_in(lesson, progress).step < tally.steps);
    const std::string written = dump(lessons::progress_as_json(progress));
    require(written == without_refusal([&] {
                return dump(progress_as_json(lessons::parse_progress(written, "saved")));
            }));
    return true;
}

Inputs lesson_seeds() {
    return {folder_of(lessons::load_lesson(in_repository("tests/formats/v1/lesson"))),
            folder_of(lessons::load_lesson("packet-layers"))};
}

/// Beside a lesson that is as short as can be.
Inputs exercise_seeds() {
    lessons::Lesson lesson = lessons::load_lesson(in_repository("tests/formats/v1/lesson"));
    lesson.files.at("lesson.json") = shortest_lesson().at("lesson.json");
    lesson.files.at("en.md") = shortest_lesson().at("en.md");
    return {folder_of(lesson)};
}

Inputs prose_seeds() {
    return {"# A\n\n**b** *c* `d` [e](f) <g> &amp;\n\n1. h\n   - i\n\n> j  \nk\n\n```\nl\n```\n",
            "队列对（QP）由两个队列组成，即“发送”和“接收”。Averyveryverylongword"};
}

} // namespace

std::map<std::string, std::string> shortest_lesson() {
    return {{"lesson.json", R"({"scenarios": [{"id": "a", "fabric": "direct:tech=roce",
                "steps": [{"id": "b", "call": "ibv_open_device", "on": "h0"}]}]})"},
            {"en.md", "# Short\n\nIt opens.\n\n## A {#a}\n\n## B {#b}\n\nIt does.\n"}};
}

std::vector<Target> lesson_targets() {
    using enum Target::Form;
    return {{"lesson", Text, fuzz_lesson, lesson_seeds},
            {"lesson-run", Text, fuzz_lesson_run},
            {"exercise", Text, fuzz_lesson, exercise_seeds},
            {"prose", Text, fuzz_prose, prose_seeds},
            {"progress", Text, fuzz_progress}};
}

} // namespace rdmalab::fuzz
