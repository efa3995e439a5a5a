#include "views/terminal/verdict_text.hpp"

#include "views/terminal/lesson_steps.hpp"
#include "views/translation.hpp"

#include <algorithm>

namespace rdmalab::views {

using lessons::Verdict;

std::string backend_of(const Screen& screen, const lessons::LessonRun& run) {
    if (run.settings.backend == trace::BackendKind::Simulator) {
        return screen.say("terminal.backend.sim", {{"seed", run.settings.seed}});
    }
    std::vector<std::string> devices;
    for (const lessons::ScenarioRun& scenario : run.scenarios) {
        for (const fabric::Node& node : scenario.trace.fabric.nodes) {
            if (!node.device.empty() && std::ranges::count(devices, node.device) == 0) {
                devices.push_back(node.device);
            }
        }
    }
    return screen.say("terminal.backend.hw", {{"devices", join(devices, ", ")}});
}

void show_verdict(Screen& screen, const lessons::Step& step, const lessons::StepResult& result) {
    const Details details{{"expected", result.expected},
                          {"found", result.verdict == Verdict::Blocked
                                        ? translated(result.found, screen.language())
                                        : result.found},
                          {"reason", step.skip_reason.in(screen.language())}};
    const auto show = [&](const char* mark, Ink ink) {
        // A page is for students, who need not read what an author's check says.
        const bool is_brief = screen.has_pictures() && result.verdict == Verdict::Passed;
        const std::string family = is_brief ? "gui.verdict." : "terminal.verdict.";
        screen.paragraph({screen.say(family + to_text(result.verdict), details), ink},
                         {{mark, ink}});
    };
    switch (result.verdict) {
    case Verdict::Passed: show("  ✓ ", Ink::Good); break;
    case Verdict::Failed:
    case Verdict::Blocked: show("  ✗ ", Ink::Bad); break;
    case Verdict::Skipped: show("  - ", Ink::Warning); break;
    case Verdict::Done: break;
    }
}

void show_totals(Screen& screen, const lessons::LessonRun& run) {
    std::map<Verdict, std::size_t> count;
    for (const StepPosition at : all_steps(run.lesson)) {
        ++count[result_at(run, at).verdict];
    }
    std::vector<std::string> parts;
    for (const auto& [verdict, steps] : count) {
        if (verdict != Verdict::Done) {
            parts.push_back(screen.say("terminal.total." + to_text(verdict), {{"count", steps}}));
        }
    }
    const bool passed = run.passed();
    screen.gap();
    screen.paragraph(
        {screen.say(passed ? "terminal.passed" : "terminal.failed", {{"lesson", run.lesson.name}}),
         passed ? Ink::Good : Ink::Bad});
    if (!parts.empty()) {
        screen.paragraph({screen.say("terminal.totals",
                                     {{"totals", join(parts, screen.say("terminal.comma"))}})});
    }
    screen.paragraph({backend_of(screen, run)});
}

void list_checks(Screen& screen, const lessons::LessonRun& run) {
    for (const StepPosition at : all_steps(run.lesson)) {
        const lessons::Step& step = step_at(run, at);
        if (const lessons::StepResult& result = result_at(run, at);
            result.verdict != Verdict::Done) {
            screen.paragraph({step.id, Ink::Strong});
            show_verdict(screen, step, result);
        }
    }
    show_totals(screen, run);
}

} // namespace rdmalab::views
