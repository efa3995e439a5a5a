// What a session begins with: a lesson, a trace, a fabric, a comparison or the workbench.

#include "core/base/errors.hpp"
#include "core/fabric/shapes.hpp"
#include "gui/session/job.hpp"
#include "gui/workbench/workbench.hpp"
#include "lessons/runner/commands.hpp"
#include "views/panels/survey.hpp"

#include <algorithm>
#include <fstream>

namespace rdmalab::gui {
namespace {

using trace::BackendKind;
using views::Walkthrough;

enum class Subject : std::uint8_t { Lesson, Trace, Fabric, Comparison };

bool begins_as_trace(const std::filesystem::path& file) {
    std::string start(256, ' ');
    std::ifstream(file).read(start.data(), std::ssize(start));
    return start.find("rdmalab-trace") != std::string::npos;
}

/// A name with an extension that is no folder is taken for a file, so that a mistyped trace is
/// reported as a missing file.
Subject kind_of_subject(const std::string& name) {
    const std::filesystem::path path = name;
    std::error_code unreadable;
    if (name == "compare" || name.starts_with("compare:")) {
        return Subject::Comparison;
    }
    if (std::ranges::count(fabric::shape_names(), lower_case(name.substr(0, name.find(':')))) > 0) {
        return Subject::Fabric;
    }
    if (std::filesystem::is_directory(path, unreadable) || path.filename() == "lesson.json") {
        return Subject::Lesson;
    }
    if (std::filesystem::is_regular_file(path, unreadable)) {
        return path.extension() == ".trace" || begins_as_trace(path) ? Subject::Trace
                                                                     : Subject::Fabric;
    }
    if (name.find(':') != std::string::npos) {
        return Subject::Fabric;
    }
    return path.has_extension() ? Subject::Trace : Subject::Lesson;
}

std::optional<std::size_t> checked_step(std::optional<std::size_t> step,
                                        const lessons::Lesson& lesson) {
    std::size_t count = 0;
    for (const lessons::Scenario& scenario : lesson.scenarios) {
        count += scenario.steps.size();
    }
    if (count == 0) {
        throw InputError(lesson.name, "it holds no run to show");
    }
    if (step && (*step == 0 || *step > count)) {
        throw InputError("--at-step", fmt::format("there is no step {}; {} has steps 1 to {}",
                                                  *step, lesson.name, count));
    }
    return step ? std::optional(*step - 1) : std::nullopt;
}

} // namespace

Session::Session(const Options& options, Programs programs, const std::atomic<bool>* cancel)
    : programs_(std::move(programs)), course_(lessons::load_course()),
      first_settings_(options.settings), student_(options.progress_file),
      recovery_folder_(options.recovery_folder),
      arrangement_{.language = options.language,
                   .theme = options.theme.value_or(Theme::Light),
                   .text_size = options.text_size,
                   .presenting = options.presenting} {
    if (options.workbench) {
        workbench_ = workbench_named_by(options);
        first_settings_ = {.seed = options.settings.seed};
        run_workbench({.keeps_place = false});
        // As a lesson's is, the first run is on screen from the start.
        while (!wait_for_run(100ms)) {
            if (cancel != nullptr && *cancel) {
                job_->stop();
            }
        }
        return;
    }
    const Subject subject = kind_of_subject(options.subject);
    if (subject == Subject::Comparison) {
        comparison_ = comparison_named_by(options);
        compares_ = true;
        first_settings_ = {};
        return;
    }
    if (subject == Subject::Trace) {
        lessons::LessonRun run = lessons::open_run(options.subject);
        first_step_ = checked_step(options.step, run.lesson);
        if (options.allows_commands) {
            run.settings.agreed = lessons::commands_of(run.lesson);
        }
        first_settings_ = run.settings;
        show({.is_record = true}, std::make_unique<Walkthrough>(std::move(run), options.language));
        return;
    }
    if (subject == Subject::Fabric) {
        if (options.settings.fabric) {
            throw InputError("--fabric", fmt::format("{} is a fabric already", options.subject));
        }
        first_lesson_ = views::survey_of(fabric::load(options.subject).fabric);
        first_settings_.fabric = options.subject;
        arrangement_.fabric_enlarged = true;
    } else {
        first_lesson_ = options.subject.empty()
                            ? lessons::lesson_to_resume(course_, student_.progress())
                            : lessons::load_lesson(options.subject);
        source_ = {lessons::folder_of_lesson(options.subject.empty() ? first_lesson_.name
                                                                     : options.subject),
                   first_lesson_.name, first_lesson_.number};
    }
    first_step_ = checked_step(options.step, first_lesson_);
    if (options.settings.backend == BackendKind::Hardware &&
        (first_settings_.fabric || !options.settings.faults.empty())) {
        throw InputError("--backend hw", "--fabric and --fault need the simulator");
    }
    if (options.allows_commands) {
        first_settings_.agreed = lessons::commands_of(first_lesson_);
    }
    if (options.settings.backend == BackendKind::Simulator &&
        !lessons::needs_agreement(first_lesson_, first_settings_)) {
        show({},
             std::make_unique<Walkthrough>(
                 lessons::run_lesson(first_lesson_, first_settings_, cancel), options.language));
    } else {
        start({first_lesson_, first_settings_});
    }
}

Session::Session(lessons::LessonRun run, Language language) {
    arrangement_.language = language;
    show({.is_record = true}, std::make_unique<Walkthrough>(std::move(run), language));
}

} // namespace rdmalab::gui
