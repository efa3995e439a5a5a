#include "cli/commands.hpp"

#include "cli/reports.hpp"
#include "cli/settings.hpp"
#include "cli/stepping.hpp"
#include "core/base/errors.hpp"
#include "core/trace/pcap.hpp"
#include "views/terminal/lesson_text.hpp"
#include "views/terminal/machine_text.hpp"
#include "views/unicode.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace rdmalab::cli {
namespace {

using views::Screen;

void print(const json::Value& report) {
    std::cout << json::dump(report, json::Layout::Indented) << '\n';
}

void remark(const std::string& message) {
    std::cerr << views::printable(message) << '\n';
}

void warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        remark("warning: " + warning);
    }
}

void save_packets(const std::string& path, const lessons::LessonRun& run) {
    std::vector<const trace::Trace*> traces;
    for (const lessons::ScenarioRun& scenario : run.scenarios) {
        traces.push_back(&scenario.trace);
    }
    const auto has_packets = [](const trace::Trace* trace) {
        const auto capturing = trace->counters.find("capturing");
        return trace->backend == trace::BackendKind::Simulator ||
               (capturing != trace->counters.end() && capturing->second != 0);
    };
    if (std::ranges::none_of(traces, has_packets)) {
        throw MissingFacility("--pcap: this device's packets could not be captured; that takes "
                              "SoftRoCE and CAP_NET_RAW, as './start --softroce' has");
    }
    const std::size_t count = trace::write_pcap(path, traces);
    remark(fmt::format("Wrote {} packet{} to {}", count, count == 1 ? "" : "s", path));
}

void export_run(const Arguments& arguments, const lessons::LessonRun& run) {
    if (const auto path = arguments.value("--trace")) {
        lessons::save_run(*path, run);
        remark(fmt::format("Wrote the run to {0}; open it with: rdmalab gui {0}", *path));
    }
    if (const auto path = arguments.value("--pcap")) {
        save_packets(*path, run);
    }
}

Exit run_lesson(const Arguments& arguments, Screen& screen) {
    if (arguments.has("--step") && arguments.has("--json")) {
        throw InputError("--step", "this is for a reader and --json is for a program; keep one");
    }
    const lessons::RunSettings settings = run_settings(arguments);
    lessons::LessonRun run = lessons::run_lesson(lessons::load_lesson(arguments.subject), settings);
    warn(run.warnings);
    if (arguments.has("--step")) {
        const bool finished = step_through(screen, run);
        screen.flush();
        export_run(arguments, run);
        return run.passed() || !finished ? Exit::Success : Exit::Failed;
    }
    // Before the text, whose reader may close the pipe.
    export_run(arguments, run);
    if (arguments.has("--json")) {
        print(report_of(run, screen.language()));
    } else if (arguments.command == Command::LessonCheck) {
        views::list_checks(screen, run);
    } else {
        views::LessonText(screen, run).whole_lesson();
    }
    return run.passed() ? Exit::Success : Exit::Failed;
}

Exit list_lessons(const Arguments& arguments, Screen& screen) {
    const auto course = lessons::load_course();
    if (arguments.has("--json")) {
        print(report_of(course, screen.language()));
    } else {
        views::list_lessons(screen, course);
    }
    return Exit::Success;
}

Exit show_fabric(const Arguments& arguments, Screen& screen) {
    const fabric::LoadedFabric loaded = fabric::load(arguments.subject);
    warn(loaded.warnings);
    if (arguments.has("--json")) {
        print(report_of(loaded));
    } else {
        views::show_fabric(screen, loaded.fabric, arguments.has("--all"));
    }
    return Exit::Success;
}

Exit doctor(const Arguments& arguments, Screen& screen) {
    const hw::Checkup checkup = hw::examine(hw::survey());
    if (arguments.has("--json")) {
        print(report_of(checkup, screen.language()));
    } else {
        views::show_checkup(screen, checkup);
    }
    return checkup.ready ? Exit::Success : Exit::MissingFacility;
}

Exit open_gui(const Arguments& arguments) {
    gui::run(gui_options(arguments));
    return Exit::Success;
}

Exit welcome(Arguments arguments, Screen& screen) {
    if (gui::has_display()) {
        try {
            return open_gui(arguments);
        } catch (const MissingFacility& lack) {
            // A DISPLAY left over from another login should not cost a newcomer the lesson.
            remark(fmt::format("{} The lesson follows in the terminal.", lack.what()));
        }
    }
    arguments.subject = lessons::load_course().at(0).name;
    if (isatty(STDIN_FILENO) == 1) {
        arguments.options["--step"] = {};
    }
    return run_lesson(arguments, screen);
}

} // namespace

Exit run_command(const Arguments& arguments) {
    Screen screen(std::cout, screen_options(arguments));
    check_outputs(arguments);
    switch (arguments.command) {
    case Command::Gui: return open_gui(arguments);
    case Command::LessonList: return list_lessons(arguments, screen);
    case Command::LessonRun:
    case Command::LessonCheck: return run_lesson(arguments, screen);
    case Command::FabricShow: return show_fabric(arguments, screen);
    case Command::Doctor: return doctor(arguments, screen);
    case Command::Welcome: break;
    }
    return welcome(arguments, screen);
}

} // namespace rdmalab::cli
