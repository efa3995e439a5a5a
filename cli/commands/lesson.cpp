#include "cli/agreement.hpp"
#include "cli/commands/authoring.hpp"
#include "cli/commands/stepping.hpp"
#include "cli/language.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "cli/reports.hpp"
#include "cli/settings.hpp"
#include "core/base/user_folders.hpp"
#include "gui/export/page.hpp"
#include "lessons/progress.hpp"
#include "lessons/runner/commands.hpp"
#include "views/terminal/course_text.hpp"
#include "views/terminal/lesson_text.hpp"
#include "views/terminal/verdict_text.hpp"

#include <unistd.h>

#include <algorithm>

namespace rdmalab::cli {
namespace {

using views::Screen;

/// Returns the extent of each scenario's trace, for --json.
json::Value export_run(const Arguments& arguments, const lessons::LessonRun& whole,
                       Language language) {
    if (const auto path = arguments.value("--html")) {
        save_text(*path, gui::lesson_page(whole, language));
    }
    const trace::RecordingOptions wanted = recording_options(arguments);
    if (!wanted.events) {
        return {};
    }
    // The lesson's checks have read its events, so only now may they be filtered.
    const lessons::LessonRun run = filtered(whole, wanted.filter, wanted.most_events);
    if (const auto path = arguments.value("--trace")) {
        lessons::save_run(*path, run);
        remark(fmt::format("Wrote the run to {0}; open it with: rdmalab gui {0}", *path));
    }
    if (const auto path = arguments.value("--pcap")) {
        std::vector<const trace::Trace*> traces;
        traces.reserve(run.scenarios.size());
        for (const lessons::ScenarioRun& scenario : run.scenarios) {
            traces.push_back(&scenario.trace);
        }
        save_packets(*path, traces);
    }
    json::Value extents = json::Object{};
    for (std::size_t at = 0; at < run.scenarios.size(); ++at) {
        const std::string& name = run.lesson.scenarios[at].name;
        tell_extent(run.scenarios[at].trace, language, name);
        extents.add(name, extent_of(run.scenarios[at].trace));
    }
    return extents;
}

/// Meets the other machine, if a lesson is to run on two. The server only lends its device, which
/// it has done when this returns true.
bool serve_or_borrow(const Arguments& arguments, lessons::RunSettings& settings) {
    if (settings.backend != trace::BackendKind::Hardware) {
        return false;
    }
    const hw::Options options = hardware_options(arguments, "lesson");
    if (options.peer && options.peer->serving()) {
        hw::lend(options);
        return true;
    }
    settings.peer = options.peer;
    return false;
}

Exit run_lesson(const Arguments& arguments, Screen& screen) {
    if (arguments.has("--step") && arguments.has("--json")) {
        throw InputError("--step", "this is for a reader and --json is for a program; keep one");
    }
    recording_options(arguments); // What is wrong with them is told before the run.
    lessons::RunSettings settings = run_settings(arguments);
    const lessons::Lesson lesson = lessons::load_lesson(arguments.operands.at(0));
    if (serve_or_borrow(arguments, settings)) {
        return Exit::Success;
    }
    seek_agreement(arguments, lesson, settings);
    lessons::LessonRun run = lessons::run_lesson(lesson, settings);
    warn(run.warnings);
    if (arguments.has("--step")) {
        const bool finished = step_through(screen, run);
        screen.flush();
        export_run(arguments, run, screen.language());
        return run.passed() || !finished ? Exit::Success : Exit::Failed;
    }
    // Before the text, whose reader may close the pipe.
    json::Value extents = export_run(arguments, run, screen.language());
    if (arguments.has("--json")) {
        json::Value report = report_of(run, screen.language());
        if (extents.is<json::Object>()) {
            report.add("traces", std::move(extents));
        }
        print(report);
    } else {
        views::LessonText(screen, run).whole_lesson();
    }
    return run.passed() ? Exit::Success : Exit::Failed;
}

Exit check_lesson(const Arguments& arguments, Screen& screen) {
    lessons::RunSettings settings = run_settings(arguments);
    lessons::Problems problems;
    const lessons::Lesson lesson = lessons::load_lesson(arguments.operands.at(0), problems);
    check_finding_names(lesson, problems);
    if (serve_or_borrow(arguments, settings)) {
        return Exit::Success;
    }
    lessons::LessonRun run;
    // The commands of a broken exercise cannot be shown, so nothing runs.
    if (!lesson.scenarios.empty() && problems.attempt([&] { lessons::commands_of(lesson); })) {
        seek_agreement(arguments, lesson, settings);
        run = lessons::run_lesson(lesson, settings, problems);
    }
    warn(run.warnings);
    const bool is_broken = problems.has_mistakes();
    if (arguments.has("--json")) {
        json::Value report = is_broken ? json::Object{{"lesson", lesson.name}, {"passed", false}}
                                       : report_of(run, screen.language());
        report.add("problems", report_of(problems));
        print(report);
    } else {
        if (!is_broken) {
            views::list_checks(screen, run);
        }
        screen.gap();
        for (const lessons::Problem& problem : problems.all()) {
            screen.line({{problem.text(translated)}});
        }
        if (is_broken) {
            screen.gap();
            screen.paragraph(
                {screen.say("terminal.check.mistakes", {{"count", problems.all().size()}})});
        }
    }
    if (is_broken) {
        return Exit::BadInput;
    }
    return run.passed() ? Exit::Success : Exit::Failed;
}

Exit list_lessons(const Arguments& arguments, Screen& screen) {
    const auto course = lessons::load_course();
    const lessons::ProgressFile student(lessons::ProgressFile::usual_path());
    if (arguments.has("--json")) {
        print(report_of(course, student.progress(), screen.language()));
    } else {
        views::list_lessons(screen, course, student.progress());
    }
    return Exit::Success;
}

Exit open_gui(const Arguments& arguments, Screen& /*screen*/) {
    gui::Options options = gui_options(arguments);
    // A lecture should not show the answers that were given in preparing it.
    if (!options.screenshot && !options.presenting) {
        options.progress_file = lessons::ProgressFile::usual_path();
    }
    if (const auto folder = user_folder(UserFolder::State); folder && !options.screenshot) {
        options.recovery_folder = *folder / "unsaved";
    }
    if (!serve_or_borrow(arguments, options.settings)) {
        gui::run(options);
    }
    return Exit::Success;
}

Exit welcome(const Arguments& given, Screen& screen) {
    Arguments arguments = given;
    arguments.operands = {""};
    if (gui::has_display()) {
        try {
            return open_gui(arguments, screen);
        } catch (const MissingFacility& lack) {
            // A DISPLAY left over from another login should not cost a newcomer the lesson.
            remark(fmt::format("{} The lesson follows in the terminal.", lack.what()));
        }
    }
    const auto course = lessons::load_course();
    arguments.operands = {course.at(0).name};
    if (isatty(STDIN_FILENO) == 1) {
        const lessons::ProgressFile student(lessons::ProgressFile::usual_path());
        arguments.operands = {lessons::lesson_to_resume(course, student.progress()).name};
        arguments.options["--step"] = {};
    }
    return run_lesson(arguments, screen);
}

} // namespace

std::vector<Command> lesson_commands() {
    constexpr Option set{"--set", "NAME=VALUE", "Change a parameter of the lesson",
                         Option::Kind::Repeatable};
    constexpr Option step{"--step", "",
                          "Wait after each step, ask the questions, and take changes"};
    constexpr Option html{"--html", "FILE", "Save the lesson as a web page that works offline",
                          Option::Kind::Output};
    constexpr Option screenshot{"--screenshot", "FILE.png",
                                "Save a picture instead of opening a window", Option::Kind::Output};
    constexpr Option at_step{"--at-step", "N", "Open at this step, counted from 1"};
    constexpr Option size{"--window-size", "WxH", "The size in pixels, as 1920x1080"};
    constexpr Option theme{"--theme", "light|dark", "The colours"};
    constexpr Option text_size{"--text-size", "PERCENT",
                               "From 100 to 200 (default: by the window)"};
    constexpr Option view{"--view", "VIEW", "Open this view, as ladder, packet or load"};
    constexpr Option workbench{"--workbench", "", "Build a fabric and try things, with no lesson"};
    constexpr Option present{"--present", "", "Fill the screen with one view"};
    std::vector<Command> commands{
        {.name = "",
         .help = "Learn RDMA, and test RDMA code without hardware.\n"
                 "With no command, opens the first lesson: in a window if there is a display.",
         .options = {option::softroce},
         .run = welcome},
        {"gui",
         "Open a lesson, a saved run or a fabric in a window",
         {{"LESSON|TRACE|FABRIC", "a lesson, a file from --trace, a fabric, or compare:EXPERIMENT",
           true}},
         option::with_backends({set, screenshot, at_step, size, theme, text_size, view, present,
                                workbench, allow_commands}),
         open_gui},
        {"lesson", "Take, write or check lessons"},
        {"lesson list", "List the lessons of the course", {}, {option::json}, list_lessons},
        {"lesson run",
         "Take a lesson in the terminal",
         {operand::lesson},
         option::with_backends(with_trace_filters(
             {step, set, html, allow_commands, option::json, option::pcap, option::trace})),
         run_lesson},
        {"lesson check",
         "Run a lesson, and report its checks and every problem",
         {operand::lesson},
         option::with_backends({set, allow_commands, option::json}),
         check_lesson},
    };
    std::ranges::move(author_commands(), std::back_inserter(commands));
    return commands;
}

} // namespace rdmalab::cli
