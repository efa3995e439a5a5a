#include "cli/agreement.hpp"
#include "cli/commands/authoring.hpp"
#include "cli/grade/apart.hpp"
#include "cli/grade/sheets.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "cli/watch.hpp"
#include "core/base/json_codec.hpp"
#include "core/base/parallel.hpp"
#include "lessons/programs/command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace rdmalab::cli {
namespace {

namespace fs = std::filesystem;
using grading::Exercise;
using grading::Submission;

std::vector<Submission> submissions_of(const Arguments& arguments, const grading::Wanted& wanted) {
    const std::string& work = arguments.operands[1];
    if (work.empty()) {
        throw InputError("rdmalab grade", "needs the WORK to grade, or --starter FOLDER");
    }
    auto submissions = grading::submissions_in(work, wanted);
    // What an earlier grading has saved there is nobody's work.
    for (const char* option : {"--csv", "--junit"}) {
        std::erase_if(submissions, [&](const Submission& submission) {
            std::error_code absent;
            return fs::equivalent(submission.path, arguments.value(option).value_or(""), absent);
        });
    }
    if (submissions.empty()) {
        throw InputError(work, "there is nothing to grade but the file that is to be written");
    }
    return submissions;
}

void agree_to_exercise(const Arguments& arguments, lessons::Lesson lesson) {
    lesson.scenarios.clear(); // Its steps are not run.
    lessons::RunSettings settings;
    seek_agreement(arguments, lesson, settings);
}

Exit write_starter(const Arguments& arguments, const Exercise& exercise, views::Screen& screen) {
    for (const std::string_view option : {"--answers", "--csv", "--junit", "--json"}) {
        if (arguments.has(option)) {
            throw InputError(option, "--starter grades nothing; leave one of them out");
        }
    }
    grading::Files work = exercise.starter;
    if (!arguments.operands[1].empty()) {
        const auto submissions = submissions_of(arguments, wanted_by(exercise));
        if (submissions.size() > 1) {
            throw InputError(arguments.operands[1], "--starter takes one student's work");
        }
        work = work_of(exercise, submissions.front(), screen.language());
    }
    const fs::path folder = arguments.value("--starter").value_or("");
    std::error_code error;
    if (fs::exists(folder, error) && !(fs::is_directory(folder) && fs::is_empty(folder, error))) {
        throw InputError(folder.string(), "something is there already; name a new folder");
    }
    lay_out(exercise, work, folder);
    std::vector<std::string> paths;
    for (const auto& [name, text] : work) {
        paths.push_back(folder / name);
    }
    screen.paragraph({screen.say("grade.starter", {{"files", join(paths, ", ")}})});
    screen.line({{"  " + programs::line_of({"rdmalab", "grade", arguments.operands[0], folder}),
                  views::Ink::Code}});
    return Exit::Success;
}

std::vector<Grade> grade_programs(const Arguments& arguments, const Exercise& exercise,
                                  const views::Screen& screen) {
    const auto submissions = submissions_of(arguments, wanted_by(exercise));
    const std::size_t jobs =
        jobs_asked(arguments).value_or(jobs_that_fit(exercise.memory.value_or(1)));
    if (const auto obstacle = programs::obstacle()) {
        throw MissingFacility(*obstacle);
    }
    if (submissions.size() > 1) {
        remark(screen.say("grade.no-sandbox"));
    }
    const bool shows_progress = submissions.size() > 1 && isatty(STDERR_FILENO) == 1;
    const views::ScreenOptions options = screen_options(arguments);
    catch_endings();
    const auto results = run_apart(
        submissions.size(), jobs, longest_grading(exercise),
        [&](std::size_t i) {
            return json::dump(json::to_json(mark_program(exercise, submissions[i], options)));
        },
        [&](std::size_t done) {
            if (shows_progress) {
                std::cerr << screen.say("grade.progress",
                                        {{"done", done}, {"count", submissions.size()}})
                          << '\r';
            }
        });
    std::cerr << (shows_progress ? "\x1b[K" : "");
    std::vector<Grade> grades;
    grades.reserve(submissions.size());
    for (const std::optional<std::string>& result : results) {
        const Submission& submission = submissions[grades.size()];
        grades.push_back({submission.student, submission.path,
                          result ? json::from_json<std::vector<Mark>>(json::parse(*result, ""))
                                 : marks_for_all(exercise, grading::Verdict::NotGraded,
                                                 screen.say("grade.why.not-graded"))});
    }
    return grades;
}

std::vector<Grade> grade_answers(const Arguments& arguments, const lessons::Lesson& lesson,
                                 Language language) {
    std::vector<Grade> grades;
    for (const Submission& submission : submissions_of(arguments, wanted_answers())) {
        grades.push_back(
            {submission.student, submission.path, mark_answers(lesson, submission, language)});
    }
    if (grades.front().marks.empty()) {
        throw InputError(lesson.name, "this lesson asks no questions");
    }
    return grades;
}

Exit grade_work(const Arguments& arguments, views::Screen& screen) {
    const lessons::Lesson lesson = lessons::load_lesson(arguments.operands[0]);
    if (arguments.has("--starter")) {
        return write_starter(arguments, grading::exercise_of(lesson), screen);
    }
    const bool is_for_reader = prints_table(arguments);
    std::vector<Grade> grades;
    if (arguments.has("--answers")) {
        grades = grade_answers(arguments, lesson, screen.language());
    } else {
        const Exercise exercise = grading::exercise_of(lesson);
        lessons::Problems problems;
        check_finding_names(lesson, problems);
        problems.refuse_mistakes();
        agree_to_exercise(arguments, lesson);
        grades = grade_programs(arguments, exercise, screen);
    }
    // Half a class's grades must not be taken for all.
    if (interrupt_flag()) {
        return Exit::Failed;
    }
    if (const auto path = arguments.value("--csv"); path == "-") {
        std::cout << grades_as_csv(grades);
    } else if (path) {
        save_text(*path, grades_as_csv(grades));
    }
    if (const auto path = arguments.value("--junit")) {
        save_text(*path, grades_as_junit(lesson.name, grades));
    }
    if (arguments.has("--json")) {
        print(grades_as_json(lesson.name, grades));
    } else if (is_for_reader) {
        show_grades(screen, grades);
    }
    return std::ranges::any_of(grades, &Grade::first_failure) ? Exit::Failed : Exit::Success;
}

} // namespace

std::vector<Command> grade_commands() {
    return {{"grade",
             "Grade students' programs or answers; this is no sandbox",
             {{"LESSON", "A lesson's name, number or folder"},
              {"WORK", "One student's file or folder, or a folder of those", true}},
             {{"--starter", "FOLDER", "Grade nothing, but write the files to begin with there"},
              {"--answers", "", "Grade the answers to the lesson's questions"},
              {"--csv", "FILE", "Save a row for each student; - prints it", Option::Kind::Output},
              {"--junit", "FILE", "Save every case as JUnit XML", Option::Kind::Output},
              allow_commands,
              option::jobs,
              option::json},
             grade_work}};
}

} // namespace rdmalab::cli
