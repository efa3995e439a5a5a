#include "cli/command.hpp"
#include "cli/language.hpp"
#include "cli/output.hpp"
#include "cli/reports.hpp"
#include "lessons/programs/programs.hpp"
#include "views/terminal/machine_text.hpp"

namespace rdmalab::cli {
namespace {

Exit doctor(const Arguments& arguments, views::Screen& screen) {
    const hw::Checkup checkup = hw::examine(hw::survey());
    const auto obstacle = programs::obstacle();
    if (arguments.has("--json")) {
        json::Value report = report_of(checkup, screen.language());
        report.add("can_run", !obstacle);
        report.add("obstacle", obstacle ? json::Value(*obstacle) : json::Value());
        print(report);
    } else {
        screen.paragraph({screen.say(obstacle ? "programs.cannot" : "programs.can",
                                     {{"why", translated(obstacle.value_or(""))}})});
        screen.gap();
        views::show_checkup(screen, checkup);
    }
    return checkup.ready ? Exit::Success : Exit::MissingFacility;
}

} // namespace

std::vector<Command> doctor_commands() {
    return {{"doctor",
             "Report this machine's RDMA devices, whether 'run' works, and what to do next",
             {},
             {option::json, option::softroce},
             doctor}};
}

} // namespace rdmalab::cli
