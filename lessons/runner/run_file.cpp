// A lesson's run as a trace file. Each scenario's trace has its steps in its notes, and the first
// also has the lesson's files and the settings.

#include "core/base/json_codec.hpp"
#include "core/trace/recorder.hpp"
#include "core/trace/trace_file.hpp"
#include "lessons/run.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::lessons {
namespace {

template <class T>
json::Value map_to_json(const std::map<std::string, T>& map) {
    json::Value object = json::Object{};
    for (const auto& [key, value] : map) {
        object.add(key, json::to_json(value));
    }
    return object;
}

template <class T = std::string>
std::map<std::string, T> map_from_json(const json::Value& object) {
    std::map<std::string, T> map;
    for (const auto& [key, value] : object.object()) {
        map[key] = json::from_json<T>(value);
    }
    return map;
}

json::Value describe_lesson(const LessonRun& run) {
    const RunSettings& settings = run.settings;
    return json::Object{{"name", run.lesson.name},
                        {"number", run.lesson.number},
                        {"files", map_to_json(run.lesson.files)},
                        {"fabric", json::to_json(settings.fabric)},
                        {"seed", settings.seed},
                        {"parameters", map_to_json(settings.parameters)},
                        {"faults", map_to_json(settings.faults)},
                        {"devices", json::to_json(settings.devices)},
                        {"gid_index", json::to_json(settings.gid_index)}};
}

void restore_lesson(const json::Value& saved, const std::filesystem::path& path, LessonRun& run) {
    saved.allow_only({"name", "number", "files", "fabric", "seed", "parameters", "faults",
                      "devices", "gid_index"});
    const std::string& name = saved.at("name").string();
    run.lesson = parse_lesson(name, map_from_json(saved.at("files")), (path / name).string());
    json::decode(saved.at("number"), run.lesson.number);
    RunSettings& settings = run.settings;
    json::decode(saved.at("fabric"), settings.fabric);
    json::decode(saved.at("seed"), settings.seed);
    settings.parameters = map_from_json(saved.at("parameters"));
    settings.faults = map_from_json<std::vector<std::string>>(saved.at("faults"));
    json::decode(saved.at("devices"), settings.devices);
    json::decode(saved.at("gid_index"), settings.gid_index);
}

/// Whatever the file says, views may rely on the steps lying in order within the trace.
void fit_steps_to_trace(ScenarioRun& run) {
    const std::size_t events = run.trace.events.size();
    std::size_t cursor = std::min(run.steps.front().begin, events);
    for (StepResult& step : run.steps) {
        step.begin = cursor;
        step.end = std::clamp(step.end, cursor, events);
        std::erase_if(step.calls, [&](trace::EventId call) { return call.value >= events; });
        cursor = step.end;
        if (!step.table.empty()) {
            const std::size_t columns = step.table.front().size();
            std::ranges::for_each(step.table, [&](auto& row) { row.resize(columns); });
        }
    }
}

ScenarioRun restore_scenario(trace::Trace trace, const Scenario& scenario) {
    const json::Value notes = std::exchange(trace.notes, {});
    notes.allow_only({"steps", "start", "values", "usual_values", "lesson"});
    ScenarioRun run{.trace = std::move(trace),
                    .steps = json::from_json<std::vector<StepResult>>(notes.at("steps")),
                    .values = map_from_json(notes.at("values")),
                    .usual_values = map_from_json(notes.at("usual_values"))};
    if (const json::Value* start = notes.find("start")) {
        json::decode(*start, run.start);
    }
    if (run.steps.size() != scenario.steps.size()) {
        notes.fail(fmt::format("the scenario '{}' has {} steps, and its run has {}", scenario.name,
                               scenario.steps.size(), run.steps.size()));
    }
    fit_steps_to_trace(run);
    return run;
}

void add_plain_run(trace::Trace trace, LessonRun& run) {
    const std::string name = fmt::format("run-{}", run.scenarios.size() + 1);
    const Localised title{{{Language::English, trace.fabric.name}}};
    run.lesson.scenarios.push_back({.name = name,
                                    .title = title,
                                    .steps = {{.id = name,
                                               .kind = StepKind::Workload,
                                               .title = title,
                                               .backends = {trace.backend}}}});
    if (trace.counters.contains("flow_engine")) {
        // It has no packets to show.
        run.lesson.scenarios.back().steps.front().view = View{.kind = ViewKind::Load};
    }
    if (!trace.notes.is<std::nullptr_t>()) {
        trace.notes.allow_only({"commands"});
        // Indented, they are a block of code whatever they hold.
        std::string block;
        for (const json::Value& command : trace.notes.at("commands").array()) {
            for (const std::string_view line : split(command.string(), '\n')) {
                block += fmt::format("    {}\n", line);
            }
        }
        run.lesson.scenarios.back().steps.front().prose = {{{Language::English, block}}};
    }
    const StepResult whole{.end = trace.events.size()};
    run.scenarios.push_back({.trace = std::move(trace), .steps = {whole}});
}

} // namespace

LessonRun filtered(const LessonRun& run, trace::Filter filter, std::size_t most_events) {
    LessonRun made{.lesson = run.lesson, .settings = run.settings, .warnings = run.warnings};
    for (const ScenarioRun& whole : run.scenarios) {
        filter.origin = whole.start;
        trace::FilteredTrace part = trace::filtered(whole.trace, filter, most_events);
        std::vector<StepResult> steps = whole.steps;
        for (StepResult& step : steps) {
            step.begin = part.cursors[step.begin];
            step.end = part.cursors[step.end];
            for (const trace::EventId call : std::exchange(step.calls, {})) {
                if (const trace::Cause kept = part.find(call)) {
                    step.calls.push_back(*kept);
                }
            }
        }
        made.scenarios.push_back({std::move(part.trace), whole.start, std::move(steps),
                                  whole.values, whole.usual_values});
    }
    return made;
}

void save_run(const std::filesystem::path& path, const LessonRun& run) {
    std::vector<trace::Trace> traces;
    for (const ScenarioRun& scenario : run.scenarios) {
        trace::Trace& trace = traces.emplace_back(scenario.trace);
        if (run.lesson.files.empty()) {
            continue;
        }
        trace.notes = json::Object{{"steps", json::to_json(scenario.steps)},
                                   {"start", json::to_json(scenario.start)},
                                   {"values", map_to_json(scenario.values)},
                                   {"usual_values", map_to_json(scenario.usual_values)}};
        if (traces.size() == 1) {
            trace.notes.add("lesson", describe_lesson(run));
        }
    }
    std::vector<const trace::Trace*> runs(traces.size());
    std::ranges::transform(traces, runs.begin(), [](const trace::Trace& trace) { return &trace; });
    trace::write_trace_file(path, runs);
}

LessonRun open_run(const std::filesystem::path& path) {
    auto [traces, warnings] = trace::read_trace_file(path);
    if (traces.empty()) {
        throw InputError(path.string(), "this trace holds no run");
    }
    LessonRun run{.settings = {.backend = traces.front().backend, .seed = traces.front().seed},
                  .warnings = std::move(warnings)};
    const json::Value& notes = traces.front().notes;
    const json::Value* saved = notes.is<json::Object>() ? notes.find("lesson") : nullptr;
    if (saved == nullptr) {
        run.lesson = {.name = path.stem().string(),
                      .title = {{{Language::English, path.filename().string()}}},
                      .backends = {run.settings.backend}};
        for (trace::Trace& trace : traces) {
            add_plain_run(std::move(trace), run);
        }
        return run;
    }
    restore_lesson(*saved, path, run);
    if (traces.size() > run.lesson.scenarios.size()) {
        saved->fail("the file holds more runs than this lesson has scenarios");
    }
    // A file that was cut short has lost its last scenarios.
    run.lesson.scenarios.resize(traces.size());
    for (std::size_t i = 0; i < traces.size(); ++i) {
        run.scenarios.push_back(restore_scenario(std::move(traces[i]), run.lesson.scenarios[i]));
    }
    return run;
}

} // namespace rdmalab::lessons
