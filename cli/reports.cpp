#include "cli/reports.hpp"

#include "core/base/json_codec.hpp"
#include "views/calls/calls.hpp"
#include "views/terminal/machine_text.hpp"

#include <algorithm>

namespace rdmalab::cli {
namespace {

using json::Array;
using json::Object;
using json::to_json;
using json::Value;

Value describe(const trace::Finding& finding, const views::FindingAccount& account) {
    Value details = Object{};
    for (const auto& [name, value] : finding.details) {
        details.add(name, value);
    }
    return Object{{"id", finding.id},
                  {"severity", to_text(finding.severity)},
                  {"message", account.message},
                  {"remedy", account.remedy},
                  {"details", details}};
}

void add_findings(Array& findings, const trace::Trace& trace, const std::string& scenario,
                  Language language) {
    const std::size_t first = findings.size();
    for (std::size_t i = 0; i < trace.findings.size(); ++i) {
        const trace::Finding& finding = trace.findings[i];
        Value entry =
            describe(finding, views::account_of(trace, id_at<trace::FindingId>(i), language));
        if (!scenario.empty()) {
            entry.add("scenario", scenario);
        }
        entry.add("host", finding.host ? Value(trace.fabric[*finding.host].name) : Value());
        entry.add("time_ns", std::chrono::round<std::chrono::nanoseconds>(finding.time).count());
        entry.add("count", finding.count);
        entry.add("flushed", finding.flushed);
        entry.add("likely", finding.likely);
        entry.add("because", finding.because ? Value(first + finding.because->value) : Value());
        if (finding.caller) {
            entry.add("caller", to_json(trace[*finding.caller]));
        }
        findings.push_back(std::move(entry));
    }
}

void add_steps(Array& steps, const lessons::Scenario& scenario, const lessons::ScenarioRun& run,
               Language language) {
    const views::TraceIndex index(run.trace);
    for (std::size_t i = 0; i < run.steps.size(); ++i) {
        const lessons::Step& step = scenario.steps[i];
        const lessons::StepResult& result = run.steps[i];
        Array calls;
        for (const trace::EventId id : result.calls) {
            if (const trace::Event& event = run.trace[id]; !views::verb_of(event).empty()) {
                calls.emplace_back(Object{{"host", index.place(event)},
                                          {"verb", views::verb_of(event)},
                                          {"errno", to_text(event.error)},
                                          {"code", join(views::call_code(index, id), "\n")}});
            }
        }
        steps.emplace_back(Object{{"scenario", scenario.name},
                                  {"id", step.id},
                                  {"kind", to_text(step.kind)},
                                  {"title", step.title.in(language)},
                                  {"verdict", to_text(result.verdict)},
                                  {"expected", result.expected},
                                  {"found", result.found},
                                  {"calls", std::move(calls)},
                                  {"table", to_json(result.table)},
                                  {"commands", to_json(result.commands)},
                                  {"output", to_json(result.output)}});
    }
}

Value object_of(const auto& map) {
    Value object = Object{};
    for (const auto& [name, value] : map) {
        object.add(name, value);
    }
    return object;
}

} // namespace

Value report_of(const std::vector<lessons::Lesson>& course, const lessons::CourseProgress& progress,
                Language language) {
    Array lessons;
    for (const lessons::Lesson& lesson : course) {
        lessons.emplace_back(
            Object{{"name", lesson.name},
                   {"title", lesson.title.in(language)},
                   {"backends", to_json(lesson.backends)},
                   {"number", lesson.number},
                   {"summary", lesson.summary.in(language)},
                   {"progress", json::to_json(lessons::tally_of(lesson, progress))}});
    }
    return Object{{"lessons", std::move(lessons)}};
}

Value report_of(const lessons::LessonRun& run, Language language) {
    Array scenarios;
    Array steps;
    Array findings;
    for (std::size_t i = 0; i < run.scenarios.size(); ++i) {
        const lessons::Scenario& scenario = run.lesson.scenarios[i];
        const trace::Trace& trace = run.scenarios[i].trace;
        scenarios.emplace_back(Object{{"id", scenario.name},
                                      {"fabric", trace.fabric.name},
                                      {"parameters", object_of(run.scenarios[i].values)},
                                      {"counters", object_of(trace.counters)}});
        add_steps(steps, scenario, run.scenarios[i], language);
        add_findings(findings, trace, scenario.name, language);
    }
    const bool is_simulated = run.settings.backend == trace::BackendKind::Simulator;
    return Object{{"lesson", run.lesson.name},
                  {"backend", to_text(run.settings.backend)},
                  {"seed", is_simulated ? Value(run.settings.seed) : Value()},
                  {"passed", run.passed()},
                  {"scenarios", std::move(scenarios)},
                  {"steps", std::move(steps)},
                  {"findings", std::move(findings)},
                  {"warnings", to_json(run.warnings)}};
}

Value report_of(const hw::Checkup& checkup, Language language) {
    Array findings;
    for (const views::FindingAccount& account : views::advice_of(checkup, language)) {
        findings.push_back(describe(checkup.findings[findings.size()], account));
    }
    return Object{{"ready", checkup.ready},
                  {"machine", to_json(checkup.machine)},
                  {"findings", std::move(findings)}};
}

Value findings_of(const trace::Trace& trace, Language language) {
    Array findings;
    add_findings(findings, trace, "", language);
    return findings;
}

} // namespace rdmalab::cli
