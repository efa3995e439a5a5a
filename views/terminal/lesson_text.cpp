#include "views/terminal/lesson_text.hpp"

#include "views/calls.hpp"
#include "views/terminal/ladder_text.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::views {
namespace {

using lessons::LessonRun;
using lessons::ScenarioRun;
using lessons::Step;
using lessons::StepResult;
using lessons::Verdict;
using trace::BackendKind;
using trace::Trace;

const Step& step_at(const LessonRun& run, StepPosition at) {
    return run.lesson.scenarios.at(at.scenario).steps.at(at.step);
}

const StepResult& result_at(const LessonRun& run, StepPosition at) {
    return run.scenarios.at(at.scenario).steps.at(at.step);
}

std::span<const trace::Event> events_of(const Trace& trace, const StepResult& result) {
    return std::span(trace.events).subspan(result.begin, result.end - result.begin);
}

template <class... Bodies>
bool has_any(std::span<const trace::Event> events) {
    return std::ranges::any_of(events, [](const trace::Event& event) {
        return (std::holds_alternative<Bodies>(event.body) || ...);
    });
}

/// Whether the step's program starts something that travels.
bool starts_transfer(const Trace& trace, const StepResult& result) {
    return has_any<trace::SendPosted, trace::CmCalled, trace::MessageSent>(
        events_of(trace, result));
}

/// Whether the adapters are still at work on something in the step.
bool is_busy(const Trace& trace, const StepResult& result) {
    using namespace trace;
    return has_any<DoorbellRung, RequestFetched, DmaRead, DmaWritten, PacketSent, PacketHop,
                   PacketReceived, TimerExpired, RequestFinished, CompletionWritten>(
        events_of(trace, result));
}

/// A transfer may be stepped through slowly. This is the step in which the one at `step` began.
std::size_t start_of_transfer(const ScenarioRun& run, std::size_t step) {
    while (step > 0 && !starts_transfer(run.trace, run.steps[step])) {
        --step;
    }
    return step;
}

/// Whether the transfer that this step belongs to goes on in a later step.
bool transfer_goes_on(const ScenarioRun& run, std::size_t step) {
    for (const StepResult& later : std::span(run.steps).subspan(step + 1)) {
        if (starts_transfer(run.trace, later)) {
            return false;
        }
        if (is_busy(run.trace, later)) {
            return true;
        }
    }
    return false;
}

std::string backend_of(const Screen& screen, const LessonRun& run) {
    if (run.settings.backend == BackendKind::Simulator) {
        return screen.say("terminal.backend.sim", {{"seed", run.settings.seed}});
    }
    std::vector<std::string> devices;
    for (const ScenarioRun& scenario : run.scenarios) {
        for (const fabric::Node& node : scenario.trace.fabric.nodes) {
            if (!node.device.empty() && std::ranges::count(devices, node.device) == 0) {
                devices.push_back(node.device);
            }
        }
    }
    return screen.say("terminal.backend.hw", {{"devices", join(devices, ", ")}});
}

void show_verdict(Screen& screen, const Step& step, const StepResult& result) {
    const Details details{{"expected", result.expected},
                          {"found", result.found},
                          {"reason", step.skip_reason.in(screen.language())}};
    const auto show = [&](const char* mark, Ink ink) {
        screen.paragraph({screen.say("terminal.verdict." + to_text(result.verdict), details), ink},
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

void show_totals(Screen& screen, const LessonRun& run) {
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

std::string letter_of(std::size_t choice) {
    return {static_cast<char>('a' + choice)};
}

/// Calls of one kind differ only in their values.
std::string kind_of_call(const trace::Event& event) {
    std::string kind = verb_of(event) + to_text(event.error);
    if (const auto* call = event.as<trace::QpModified>()) {
        kind += to_text(call->attributes.mask());
    } else if (const auto* post = event.as<trace::SendPosted>()) {
        kind += to_text(post->request.operation);
    } else if (const auto* poll = event.as<trace::CompletionPolled>()) {
        kind += to_text(poll->completion.status) + to_text(poll->completion.kind);
    } else if (const auto* taken = event.as<trace::CmEventTaken>()) {
        kind += to_text(taken->event.type);
    }
    return kind;
}

} // namespace

std::vector<StepPosition> all_steps(const lessons::Lesson& lesson) {
    std::vector<StepPosition> positions;
    for (std::size_t scenario = 0; scenario < lesson.scenarios.size(); ++scenario) {
        for (std::size_t step = 0; step < lesson.scenarios[scenario].steps.size(); ++step) {
            positions.push_back({scenario, step});
        }
    }
    return positions;
}

void LessonText::title() {
    const lessons::Lesson& lesson = run_.lesson;
    const std::string& title = lesson.title.in(screen_.language());
    screen_.paragraph(
        {lesson.number == 0
             ? title
             : screen_.say("terminal.lesson", {{"number", lesson.number}, {"title", title}}),
         Ink::Heading});
    screen_.paragraph({backend_of(screen_, run_), Ink::Strong});
    for (const auto& [scenario, faults] : run_.settings.faults) {
        for (const std::string& fault : faults) {
            screen_.paragraph({screen_.say("terminal.fault", {{"fault", fault}}), Ink::Warning});
        }
    }
    if (!run_.scenarios.empty() && run_.settings.backend == BackendKind::Hardware) {
        const TraceIndex index(run_.scenarios.front().trace);
        screen_.paragraph({build_ladder(index, {.end = 0, .language = screen_.language()}).note});
    }
    screen_.gap();
    screen_.markdown(lesson.summary.in(screen_.language()));
}

void LessonText::scenario(std::size_t number) {
    const ScenarioRun& run = run_.scenarios.at(number);
    const Trace& trace = run.trace;
    if (run_.scenarios.size() > 1) {
        screen_.heading(run_.lesson.scenarios[number].title.in(screen_.language()), "═");
    }
    const EventRange bring_up{0, run.steps.front().begin};
    const auto events = std::span(trace.events).first(bring_up.end);
    const bool is_new =
        number == 0 || run_.scenarios[number - 1].trace.fabric.name != trace.fabric.name;
    if (trace.backend == BackendKind::Simulator && is_new) {
        const auto switches =
            std::ranges::count(trace.fabric.nodes, fabric::NodeKind::Switch, &fabric::Node::kind);
        const bool swept = has_any<trace::Sweep>(events);
        screen_.gap();
        screen_.paragraph({screen_.say(swept ? "terminal.fabric-up" : "terminal.fabric",
                                       {{"name", trace.fabric.name},
                                        {"hosts", trace.fabric.hosts.size()},
                                        {"switches", switches},
                                        {"time", swept ? events.back().time : Time{}}}),
                           Ink::Faint});
    }
    findings(trace, bring_up);
}

void LessonText::introduction(StepPosition at) {
    if (at.step == 0) {
        scenario(at.scenario);
    }
    std::size_t number = at.step + 1;
    for (const lessons::Scenario& earlier : std::span(run_.lesson.scenarios).first(at.scenario)) {
        number += earlier.steps.size();
    }
    const Step& step = step_at(run_, at);
    screen_.heading(fmt::format("{}/{}  {}", number, all_steps(run_.lesson).size(),
                                step.title.in(screen_.language())));
    screen_.markdown(step.prose.in(screen_.language()));
    screen_.gap();
    if (step.question) {
        for (std::size_t i = 0; i < step.question->choices.size(); ++i) {
            screen_.markdown(step.question->choices[i].in(screen_.language()),
                             {{"  " + letter_of(i) + ") ", Ink::Strong}});
        }
        screen_.gap();
    }
}

void LessonText::answer(StepPosition at, std::optional<std::size_t> given) {
    const auto& question = step_at(run_, at).question;
    if (!question) {
        return;
    }
    const Details details{{"choice", letter_of(question->answer)}};
    Piece lead{screen_.say("terminal.answer", details), Ink::Strong};
    if (given == question->answer) {
        lead = {screen_.say("terminal.answer.right", details), Ink::Good};
    } else if (given) {
        lead = {screen_.say("terminal.answer.wrong", details), Ink::Warning};
    }
    screen_.gap();
    screen_.paragraph(lead, {{"  "}});
    screen_.markdown(question->explanation.in(screen_.language()), {{"  "}});
    screen_.gap();
}

void LessonText::outcome(StepPosition at) {
    const ScenarioRun& run = run_.scenarios.at(at.scenario);
    const StepResult& result = result_at(run_, at);
    const TraceIndex index(run.trace);
    calls(index, result);
    activity(index, at);
    if (!result.table.empty()) {
        screen_.table(lessons::in_words(result.table, run_.lesson, screen_.language()));
    }
    const bool is_last = at.step + 1 == run.steps.size();
    findings(run.trace, {result.begin, is_last ? run.trace.events.size() : result.end});
    if (is_last && run.trace.capped) {
        screen_.paragraph({screen_.say("ladder.capped"), Ink::Warning});
    }
    screen_.gap();
    show_verdict(screen_, step_at(run_, at), result);
    screen_.gap();
}

void LessonText::calls(const TraceIndex& index, const StepResult& result) {
    constexpr std::size_t longest_label = 8;
    std::set<std::string> in_this_step;
    std::string previous_host;
    for (const trace::EventId id : result.calls) {
        const trace::Event& event = index.trace()[id];
        const std::string kind = kind_of_call(event);
        if (verb_of(event).empty() || !in_this_step.insert(kind).second) {
            continue;
        }
        const std::string host = index.place(event);
        std::string label = std::exchange(previous_host, host) == host ? "" : host;
        const std::size_t label_width = shown_width(host) > longest_label ? 0 : shown_width(host);
        if (shown_width(label) > label_width) {
            screen_.line({{"  " + std::exchange(label, {}), Ink::Strong}});
        }
        const CodeLayout layout{.columns = screen_.width() - label_width - 5,
                                .packed = !spelled_out_.insert(kind).second};
        for (const std::string& code : call_code(index, id, layout)) {
            screen_.line({{"  " + pad_right(std::exchange(label, {}), label_width), Ink::Strong},
                          {" │ ", Ink::Faint},
                          {code, code.starts_with("//") ? Ink::Plain : Ink::Code}});
        }
    }
    screen_.gap();
}

void LessonText::activity(const TraceIndex& index, StepPosition at) {
    const ScenarioRun& run = run_.scenarios.at(at.scenario);
    const StepResult& result = run.steps.at(at.step);
    if (result.begin == result.end) {
        return;
    }
    const std::size_t first = run.steps[start_of_transfer(run, at.step)].begin;
    const Time origin = run.trace.events.at(first).time;
    const bool is_active = is_busy(run.trace, result) || starts_transfer(run.trace, result);
    const bool is_timed =
        is_busy(run.trace, result) || has_any<trace::SendPosted>(events_of(run.trace, result));
    log_.tell(screen_, index, {result.begin, result.end},
              is_timed ? std::optional(origin) : std::nullopt);
    if (is_active && !transfer_goes_on(run, at.step)) {
        Ladder ladder = build_ladder(
            index, {.begin = first, .end = result.end, .language = screen_.language()});
        if (std::ranges::count(ladder.rows, RowKind::Packet, &LadderRow::kind) > 0) {
            draw_ladder(screen_, ladder, origin);
        }
    }
}

void LessonText::findings(const Trace& trace, EventRange range) {
    std::vector<trace::FindingId> reported;
    for (std::size_t i = range.begin; i < range.end; ++i) {
        if (const auto* report = trace.events[i].as<trace::FindingReported>()) {
            // The account of a finding tells of its cause as well.
            if (const auto cause = trace[report->finding].because) {
                std::erase(reported, *cause);
            }
            reported.push_back(report->finding);
        }
    }
    std::map<std::string, std::size_t> times;
    constexpr std::size_t most_alike = 3;
    for (const trace::FindingId id : reported) {
        if (++times[trace[id].id] <= most_alike) {
            screen_.finding(account_of(trace, id, screen_.language()));
        }
    }
    for (const auto& [id, count] : times) {
        if (count > most_alike) {
            screen_.paragraph({screen_.say("terminal.more-findings",
                                           {{"id", id}, {"count", count - most_alike}})},
                              {{"  ! "}});
        }
    }
}

void LessonText::parameters(StepPosition at) {
    const ScenarioRun& run = run_.scenarios.at(at.scenario);
    for (const lessons::Parameter& parameter : run_.lesson.parameters) {
        const auto value = run.values.find(parameter.name);
        if (std::ranges::count(step_at(run_, at).parameters, parameter.name) == 0 ||
            value == run.values.end()) {
            continue;
        }
        std::string about = parameter.label.in(screen_.language());
        if (!parameter.choices.empty()) {
            about += fmt::format(" [{}]", join(parameter.choices, " | "));
        }
        const auto usual = run.usual_values.find(parameter.name);
        const bool changed = usual != run.usual_values.end() && usual->second != value->second;
        if (changed) {
            about += screen_.say("terminal.parameter.usual", {{"value", usual->second}});
        }
        screen_.paragraph({about, Ink::Faint},
                          {{"  " + screen_.say("terminal.parameter"), Ink::Faint},
                           {fmt::format("{}={}  ", parameter.name, value->second),
                            changed ? Ink::Warning : Ink::Code}});
    }
    screen_.gap();
}

void LessonText::summary() {
    screen_.heading(screen_.say("terminal.summary"), "═");
    for (const StepPosition at : all_steps(run_.lesson)) {
        const StepResult& result = result_at(run_, at);
        if (result.verdict == Verdict::Failed) {
            screen_.paragraph({step_at(run_, at).title.in(screen_.language())},
                              {{"  ✗ ", Ink::Bad}});
        }
    }
    show_totals(screen_, run_);
    if (!run_.passed() && (!run_.settings.parameters.empty() || !run_.settings.faults.empty())) {
        screen_.paragraph({screen_.say("terminal.failed.changed")});
    }
}

void LessonText::whole_lesson() {
    title();
    for (const StepPosition at : all_steps(run_.lesson)) {
        introduction(at);
        answer(at);
        outcome(at);
        parameters(at);
    }
    summary();
    if (run_.passed() && !run_.lesson.parameters.empty()) {
        screen_.gap();
        screen_.paragraph({screen_.say("terminal.next"), Ink::Faint});
    }
}

void list_lessons(Screen& screen, const std::vector<lessons::Lesson>& course) {
    Rows rows{{"", screen.say("terminal.list.name"), screen.say("terminal.list.title"),
               screen.say("terminal.list.backends")}};
    for (const lessons::Lesson& lesson : course) {
        std::vector<std::string> backends;
        for (const BackendKind backend : lesson.backends) {
            backends.push_back(to_text(backend));
        }
        rows.push_back({std::to_string(lesson.number), lesson.name,
                        lesson.title.in(screen.language()), join(backends, ", ")});
    }
    screen.table(rows);
    screen.gap();
    screen.paragraph({screen.say("terminal.list.hint"), Ink::Faint});
}

void list_checks(Screen& screen, const LessonRun& run) {
    for (const StepPosition at : all_steps(run.lesson)) {
        const Step& step = step_at(run, at);
        if (const StepResult& result = result_at(run, at); result.verdict != Verdict::Done) {
            screen.paragraph({step.id, Ink::Strong});
            show_verdict(screen, step, result);
        }
    }
    show_totals(screen, run);
}

} // namespace rdmalab::views
