#include "views/terminal/lesson_text.hpp"

#include "lessons/format/spelling.hpp"
#include "views/calls/calls.hpp"
#include "views/terminal/close_ups.hpp"
#include "views/terminal/fabric_views.hpp"
#include "views/terminal/ladder_text.hpp"
#include "views/terminal/transfer.hpp"
#include "views/terminal/verdict_text.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::views {
namespace {

using lessons::LessonRun;
using lessons::ScenarioRun;
using lessons::Step;
using lessons::StepResult;
using lessons::Verdict;
using trace::BackendKind;
using trace::Trace;

/// The packet that a step without calls has stopped to look at: its only one, or its last event.
const trace::PacketSent* packet_in_focus(const Trace& trace, const StepResult& result) {
    const auto events = std::span(trace.events).subspan(result.begin, result.end - result.begin);
    const auto as_packet = [](const trace::Event& event) { return event.as<trace::PacketSent>(); };
    if (events.empty() || !result.calls.empty()) {
        return nullptr;
    }
    return as_packet(std::ranges::count_if(events, as_packet) == 1
                         ? *std::ranges::find_if(events, as_packet)
                         : events.back());
}

std::vector<trace::FindingId> reported_in(const Trace& trace, EventRange range) {
    std::vector<trace::FindingId> reported;
    for (std::size_t i = range.begin; i < range.end; ++i) {
        if (const auto* report = trace.events[i].as<trace::FindingReported>()) {
            reported.push_back(report->finding);
        }
    }
    return reported;
}

/// With those that have no event, because the trace was full by then.
std::vector<trace::FindingId> reported_after(const Trace& trace, std::size_t event) {
    std::vector<trace::FindingId> reported;
    for (std::size_t i = reported_in(trace, {0, event}).size(); i < trace.findings.size(); ++i) {
        reported.push_back(id_at<trace::FindingId>(i));
    }
    return reported;
}

/// The prose speaks of h0 and h1, whatever the fabric calls them.
void introduce_hosts(Screen& screen, const TraceIndex& index) {
    constexpr std::size_t most_named = 3;
    std::vector<std::string> roles;
    for (const auto& [host, adapters] : index.opened()) {
        for (const std::optional<NodeId> node : adapters) {
            const std::string alias = fmt::format("h{}", roles.size());
            const std::string name = index.place({.host = host, .node = node});
            roles.push_back(alias == name ? "" : alias + " = " + name);
        }
    }
    roles.resize(std::min(roles.size(), most_named));
    std::erase(roles, "");
    if (!roles.empty()) {
        screen.paragraph(
            {screen.say("terminal.roles", {{"roles", join(roles, ", ")}}), Ink::Faint});
    }
}

void show_packets_in(Screen& screen, const TraceIndex& index, EventRange events, bool is_close_up) {
    LadderOptions options{.begin = events.begin, .end = events.end, .language = screen.language()};
    if (is_close_up) {
        options.close_ups = {{events.begin, events.end}};
    }
    const Ladder ladder = build_ladder(index, options);
    const auto has = [&](RowKind kind) {
        return std::ranges::count(ladder.rows, kind, &LadderRow::kind) > 0;
    };
    if (has(RowKind::Packet) ||
        (is_close_up && has(RowKind::Management) && !ladder.columns.empty())) {
        draw_ladder(screen, ladder, index.trace().events.at(events.begin).time,
                    is_close_up ? 5 * usual_ladder_head : usual_ladder_head);
    }
}

/// Beside a call of librdmacm, the verbs are those that the library made for the program.
std::vector<trace::EventId> own_calls(const Trace& trace, const StepResult& result) {
    std::vector<trace::EventId> own;
    std::ranges::copy_if(result.calls, std::back_inserter(own), [&](trace::EventId id) {
        return is_any<trace::CmCalled, trace::CmEventTaken>(trace[id]);
    });
    return own.empty() ? result.calls : own;
}

/// Calls of one kind differ only in their values.
std::string kind_of_call(const trace::Event& event) {
    std::string kind = verb_of(event);
    if (const auto* call = event.as<trace::QpModified>()) {
        kind += to_text(call->attributes.mask());
    } else if (const auto* post = event.as<trace::SendPosted>()) {
        kind += to_text(post->request.operation);
    } else if (const auto* poll = event.as<trace::CompletionPolled>()) {
        kind += to_text(poll->completion.status) + to_text(poll->completion.kind);
    } else if (const auto* query = event.as<trace::QpQueried>()) {
        kind += to_text(query->state);
    } else if (const auto* taken = event.as<trace::CmEventTaken>()) {
        kind += to_text(taken->event.type);
    }
    return kind;
}

} // namespace

LessonText::Study& LessonText::study(std::size_t scenario) {
    return studies_.try_emplace(scenario, run_.scenarios.at(scenario).trace).first->second;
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
        // A scenario that is skipped, or that uses only sockets, captures nothing.
        const bool captured = std::ranges::any_of(run_.scenarios, [](const ScenarioRun& each) {
            return std::ranges::any_of(each.trace.events, [](const trace::Event& event) {
                return is_any<trace::PacketSent>(event);
            });
        });
        screen_.paragraph(
            {screen_.say(captured ? "ladder.hardware-captured" : "ladder.hardware-blind")});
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
        const bool swept = std::ranges::any_of(events, is_any<trace::Sweep>);
        screen_.gap();
        screen_.paragraph({screen_.say(swept ? "terminal.fabric-up" : "terminal.fabric",
                                       {{"name", trace.fabric.name},
                                        {"hosts", trace.fabric.hosts.size()},
                                        {"switches", switches},
                                        {"time", swept ? events.back().time : Time{}}}),
                           Ink::Faint});
    }
    if (!is_new) {
        return;
    }
    // The prose of a scenario with a fabric of its own uses that fabric's names.
    if (trace.backend == BackendKind::Simulator && run_.lesson.scenarios[number].keeps_fabric) {
        show_cabling(screen_, study(number).fabric.cabling());
    } else {
        introduce_hosts(screen_, study(number).index);
    }
    show_findings(screen_, trace, reported_in(trace, bring_up));
}

void LessonText::introduction(StepPosition at) {
    if (at.step == 0) {
        scenario(at.scenario);
    }
    const Step& step = step_at(run_, at);
    screen_.heading(fmt::format("{}/{}  {}", step_number(run_, at), all_steps(run_.lesson).size(),
                                step.title.in(screen_.language())));
    screen_.markdown(step.prose.in(screen_.language()));
    screen_.gap();
    if (step.question) {
        for (std::size_t i = 0; i < step.question->choices.size(); ++i) {
            screen_.markdown(step.question->choices[i].in(screen_.language()),
                             {{"  " + lessons::letter_of(i) + ") ", Ink::Strong}});
        }
        screen_.gap();
    }
}

void LessonText::answer(StepPosition at, std::optional<std::size_t> given) {
    const auto& question = step_at(run_, at).question;
    if (!question) {
        return;
    }
    const Details details{{"choice", lessons::letter_of(question->answer)}};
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
    reader_.turn_to(step_number(run_, at));
    const Step& step = step_at(run_, at);
    for (const std::string& command : result.commands) {
        screen_.paragraph({command, Ink::Code}, {{"    "}});
    }
    for (const std::string& line : result.output) {
        screen_.line({{screen_.has_pictures() ? line : "    " + line}});
    }
    if (result.commands.empty()) {
        screen_.gap();
        calls(at);
    }
    screen_.gap();
    // A measurement's many transfers are summed up by its table.
    const lessons::Table table = lessons::in_words(result.table, run_.lesson, screen_.language());
    if (step.kind == lessons::StepKind::Command) {
        // A program's calls are too many to tell.
        if (!screen_.has_pictures()) {
            show_packets_in(screen_, study(at.scenario).index, {result.begin, result.end}, true);
        }
    } else if (table.empty()) {
        activity(at);
    } else {
        screen_.table(table);
    }
    if (step.view && step.view->kind == lessons::ViewKind::Plot) {
        if (!screen_.has_pictures()) {
            show_bars(screen_, result.table, table, step.view->columns);
        }
    } else if (step.view && step.view->kind == lessons::ViewKind::Headers) {
        if (!screen_.has_pictures()) {
            show_aligned_headers(screen_, view_headers(run_, at.scenario, screen_.language()));
        }
    } else if (step.view && !step.question && run.trace.backend == BackendKind::Simulator) {
        show_view(screen_, study(at.scenario).fabric, *step.view, result);
    }
    show_findings(screen_, run.trace, reported_in(run.trace, {result.begin, result.end}));
    if (at.step + 1 == run.steps.size()) {
        if (run.trace.capped) {
            screen_.paragraph({screen_.say("ladder.capped"), Ink::Warning});
        }
        show_findings(screen_, run.trace, reported_after(run.trace, result.end));
    }
    screen_.gap();
    show_verdict(screen_, step, result);
    screen_.gap();
}

void LessonText::calls(StepPosition at) {
    const TraceIndex& index = study(at.scenario).index;
    const bool is_workload = step_at(run_, at).kind == lessons::StepKind::Workload;
    constexpr std::size_t most_of_workload = 2;
    std::set<std::string> in_this_step;
    for (const trace::EventId id : own_calls(index.trace(), result_at(run_, at))) {
        const trace::Event& event = index.trace()[id];
        const std::string kind = kind_of_call(event);
        const bool is_new = !reader_.knows(kind);
        // A workload makes many calls, of which only new kinds of work are worth their lines.
        const bool is_news = event.error != Errno::Ok ||
                             (is_new && !is_set_up(event) && !is_any<trace::PollEmpty>(event));
        const bool is_wanted = !is_workload || (is_news && in_this_step.size() < most_of_workload);
        if (is_wanted && in_this_step.insert(kind + to_text(event.error)).second) {
            show_call(screen_, index, id, is_workload || !is_new);
            reader_.meet(kind);
        }
    }
    screen_.gap();
}

void LessonText::activity(StepPosition at) {
    const TraceIndex& index = study(at.scenario).index;
    const ScenarioRun& run = run_.scenarios.at(at.scenario);
    const StepResult& result = run.steps.at(at.step);
    const EventRange own{result.begin, result.end};
    const auto transfer = transfer_at(run, at.step);
    std::optional<Time> origin;
    if (transfer) {
        origin = run.trace.events.at(transfer->events.begin).time;
    } else if (step_at(run_, at).kind == lessons::StepKind::Change && own.begin < own.end) {
        origin = run.trace.events.at(own.begin).time;
    }
    tell_events(screen_, index, own, origin, reader_);
    if (screen_.has_pictures()) {
        return;
    }
    if (const auto* packet = packet_in_focus(run.trace, result)) {
        show_headers(screen_, *packet);
    }
    show_queue_changes(screen_, run.trace, study(at.scenario).history, own);
    if (transfer && transfer->ends_here) {
        show_packets_in(screen_, index, transfer->events, false);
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
        const std::string invitation = "  " + screen_.say("terminal.parameter");
        const Piece setting{parameter.name + "=" + value->second,
                            changed ? Ink::Warning : Ink::Code};
        if (shown_width(invitation + setting.text + "  " + about) <= screen_.width()) {
            screen_.line({{invitation, Ink::Faint}, setting, {"  " + about, Ink::Faint}});
        } else {
            screen_.paragraph(setting, {{invitation, Ink::Faint}});
            screen_.paragraph({about, Ink::Faint}, {{"    "}});
        }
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

} // namespace rdmalab::views
