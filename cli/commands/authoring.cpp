// The commands for writing a lesson, and those about a student's progress.

#include "cli/commands/authoring.hpp"

#include "cli/output.hpp"
#include "core/base/errors.hpp"
#include "core/base/json_codec.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/starter.hpp"
#include "lessons/grading/exercise.hpp"
#include "lessons/programs/command_line.hpp"
#include "lessons/progress.hpp"
#include "views/catalogue.hpp"

namespace rdmalab::cli {
namespace {

Exit new_lesson(const Arguments& arguments, views::Screen& screen) {
    std::filesystem::path folder = arguments.operands.at(0);
    // A bare name may be that of a lesson of the course.
    folder = folder.has_parent_path() ? folder : "." / folder;
    for (const auto& file : lessons::write_starter(folder)) {
        screen.line({{file.string()}});
    }
    screen.gap();
    screen.paragraph({screen.say("terminal.new.next")});
    const std::string word = programs::line_of({folder.string()});
    for (const char* command : {"gui", "lesson check"}) {
        screen.line({{fmt::format("  rdmalab {} {}", command, word), views::Ink::Code}});
    }
    return Exit::Success;
}

Exit print_schema(const Arguments& /*arguments*/, views::Screen& /*screen*/) {
    print(lessons::lesson_schema());
    return Exit::Success;
}

/// Nothing if no lesson is named.
std::optional<std::string> lesson_named_in(const Arguments& arguments) {
    const std::string& given = arguments.operands.at(0);
    return given.empty() ? std::nullopt : std::optional(lessons::load_lesson(given).name);
}

Exit print_answers(const Arguments& arguments, views::Screen& /*screen*/) {
    const auto wanted = lesson_named_in(arguments);
    const auto file = lessons::ProgressFile::usual_path();
    lessons::CourseProgress progress;
    if (file && std::filesystem::exists(*file)) {
        progress = lessons::read_progress(*file);
    }
    std::erase_if(progress, [&](const auto& entry) {
        return wanted && entry.first != lessons::progress_key(*wanted);
    });
    if (progress.empty()) {
        remark("There are no answers yet. They are kept by the window and by lesson run --step.");
    }
    print(lessons::progress_as_json(progress));
    return Exit::Success;
}

Exit reset_progress(const Arguments& arguments, views::Screen& screen) {
    const auto lesson = lesson_named_in(arguments);
    if (lesson.has_value() == arguments.has("--all")) {
        throw InputError("rdmalab lesson reset", "name one lesson, or else give --all");
    }
    lessons::ProgressFile(lessons::ProgressFile::usual_path()).forget(lesson);
    screen.paragraph({lesson ? screen.say("terminal.reset.one", {{"name", *lesson}})
                             : screen.say("terminal.reset.all")});
    return Exit::Success;
}

} // namespace

void check_finding_names(const lessons::Lesson& lesson, lessons::Problems& problems) {
    constexpr std::string_view prefix = "remedy.";
    std::vector<std::string> known;
    for (const std::string& id : views::all_message_ids()) {
        if (id.starts_with(prefix)) {
            known.push_back(id.substr(prefix.size()));
        }
    }
    for (const lessons::Step* step : lessons::steps_of(lesson)) {
        for (const json::Value& check : lessons::one_or_many(step->definition.find("check"))) {
            for (const json::Value& name : lessons::one_or_many(check.find("finding"))) {
                if (name.text().find_first_of("*$") == std::string::npos &&
                    !views::has_text("finding." + lower_case(name.text()))) {
                    problems.add(name.place(), unknown_choice("finding", name.text(), known));
                }
            }
        }
    }
    if (!grading::has_exercise(lesson)) {
        return;
    }
    for (const grading::Case& one : grading::exercise_of(lesson, problems).cases) {
        for (const json::Array* ids : {&one.findings, &one.no_findings}) {
            for (const json::Value& id : *ids) {
                if (!views::has_text("finding." + id.string())) {
                    problems.add(id.place(), unknown_choice("finding", id.string(), known));
                }
            }
        }
    }
}

json::Value report_of(const lessons::Problems& problems) {
    json::Array all;
    for (const lessons::Problem& problem : problems.all()) {
        all.emplace_back(json::Object{
            {"kind", problem.kind == lessons::Problem::Kind::Mistake ? "mistake" : "failure"},
            {"file", problem.file},
            {"line", problem.line == 0 ? json::Value() : json::Value(problem.line)},
            {"message", problem.cause()}});
    }
    return all;
}

std::vector<Command> author_commands() {
    constexpr Operand lesson{operand::lesson.name, operand::lesson.help, true};
    return {
        {"lesson answers",
         "Print your progress and answers, to hand in",
         {lesson},
         {option::json},
         print_answers},
        {"lesson reset",
         "Forget your progress and answers",
         {lesson},
         {{"--all", "", "In every lesson"}},
         reset_progress},
        {"lesson new",
         "Make a small working lesson to edit",
         {{"FOLDER", "where to put its files"}},
         {},
         new_lesson},
        {"lesson schema",
         "Print the JSON Schema of lesson.json, for editors",
         {},
         {option::json},
         print_schema},
    };
}

} // namespace rdmalab::cli
