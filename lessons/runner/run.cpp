#include "lessons/run.hpp"

#include "core/base/errors.hpp"
#include "hw/hardware.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/runner/checks.hpp"
#include "lessons/runner/commands.hpp"
#include "lessons/runner/console.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/actions.hpp"
#include "sim/simulation.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace rdmalab::lessons {
namespace {

using trace::BackendKind;

void validate(const Lesson& lesson, const RunSettings& settings) {
    if (std::ranges::count(lesson.backends, settings.backend) == 0) {
        throw InputError(lesson.name,
                         fmt::format("this lesson does not run on '{}'; use "
                                     "--backend {}",
                                     to_text(settings.backend), to_text(lesson.backends.front())));
    }
    for (const auto& [name, typed] : settings.parameters) {
        typed_value(parameter_named(lesson, name, lesson.name), typed);
    }
    std::vector<std::string> scenarios;
    for (const Scenario& scenario : lesson.scenarios) {
        scenarios.push_back(scenario.name);
    }
    bool has_faults = false;
    for (const auto& [scenario, faults] : settings.faults) {
        has_faults = has_faults || !faults.empty();
        if (!scenario.empty() && std::ranges::count(scenarios, scenario) == 0) {
            throw InputError(lesson.name, unknown_choice("scenario", scenario, scenarios));
        }
    }
    if (settings.backend == BackendKind::Hardware && (settings.fabric || has_faults)) {
        throw InputError(settings.fabric ? "--fabric" : "--fault",
                         "this is for the simulator; a hardware run uses the real network");
    }
    if (settings.backend == BackendKind::Simulator &&
        (!settings.devices.empty() || settings.gid_index)) {
        throw InputError(settings.gid_index ? "--gid-index" : "--device",
                         "this is for a real device; add --backend hw");
    }
    require_agreement(lesson, settings);
    require_programs(lesson, settings);
}

/// One of the student's faults, and what became of it.
struct GivenFault {
    /// Empty if it is for every scenario.
    std::string scenario;
    std::string text;
    fabric::Fault fault;
    /// Why a scenario's fabric refused it.
    std::string refusal{};
    bool injected = false;
    bool struck = false;
};

std::vector<GivenFault> parse_faults(const RunSettings& settings) {
    std::vector<GivenFault> faults;
    for (const auto& [scenario, texts] : settings.faults) {
        for (const std::string& text : texts) {
            faults.push_back({scenario, text, fabric::parse_fault(text)});
        }
    }
    return faults;
}

trace::RecordingOptions recording_for(const Scenario& scenario, const fabric::Fabric& fabric) {
    // Beyond this, the packets of one sweep would crowd out the lesson's own.
    constexpr std::size_t most_nodes_followed = 200;
    trace::RecordingOptions options{
        .events = true, .management_packets = fabric.nodes.size() <= most_nodes_followed};
    if (std::ranges::any_of(scenario.steps, [](const Step& step) {
            return has_traffic(step, Traffic::Heavy) || has_traffic(step, Traffic::Simulated);
        })) {
        options.byte_budget = std::size_t{1} << 20U;
    }
    return options;
}

/// On a real device, the time spent on recording each call and packet would be part of its results.
bool only_benchmarks(const Scenario& scenario) {
    const auto is_benchmark = [](const Step& step) { return has_traffic(step, Traffic::Heavy); };
    return std::ranges::any_of(scenario.steps, is_benchmark) &&
           std::ranges::all_of(scenario.steps, [&](const Step& step) {
               return is_benchmark(step) || step.kind == StepKind::Ask;
           });
}

/// The scenario's fabric gives only the hosts. They take the chosen devices in turn.
std::unique_ptr<Backend> open_hardware(const Scenario& scenario, const fabric::Fabric& fabric,
                                       const RunSettings& settings) {
    const bool observes = !only_benchmarks(scenario);
    hw::Options options{.hosts = {},
                        .devices = settings.devices,
                        .gid_index = settings.gid_index,
                        .recording = {.events = observes},
                        .explain = observes,
                        .peer = settings.peer,
                        .borrow = true};
    for (const fabric::Host& host : fabric.hosts) {
        options.hosts.push_back(host.name);
    }
    const std::size_t hosts_here = settings.peer ? 1 : fabric.hosts.size();
    for (std::size_t i = 0; !options.devices.empty() && options.devices.size() < hosts_here; ++i) {
        options.devices.push_back(settings.devices[i % settings.devices.size()]);
    }
    return hw::open(options);
}

bool is_verb(const trace::Event& event) {
    // EventBody lists what programs do before the packets.
    static const std::size_t first_packet_event = trace::EventBody(trace::PacketSent{}).index();
    if (event.as<trace::SocketCalled>() != nullptr) {
        return true;
    }
    return event.body.index() < first_packet_event && event.as<trace::Labelled>() == nullptr &&
           event.as<trace::MemorySeen>() == nullptr;
}

/// Of a step that made many calls, the first of each kind stands for the rest.
std::vector<trace::EventId> calls_in(const trace::Trace& trace, const StepResult& step) {
    constexpr std::size_t most_shown = 6;
    std::vector<trace::EventId> calls;
    for (std::size_t i = step.begin; i < step.end; ++i) {
        if (is_verb(trace.events[i])) {
            calls.push_back(id_at<trace::EventId>(i));
        }
    }
    if (calls.size() > most_shown) {
        std::set<std::tuple<std::size_t, Errno, int>> kinds;
        std::erase_if(calls, [&](trace::EventId id) {
            const trace::Event& call = trace[id];
            int variety = 0;
            if (const auto* change = call.as<trace::QpModified>()) {
                variety = number_of(change->attributes.state.value_or(QpState::Reset));
            } else if (const auto* send = call.as<trace::SendPosted>()) {
                variety = number_of(send->request.operation);
            } else if (const auto* socket = call.as<trace::SocketCalled>()) {
                variety = number_of(socket->call);
            }
            return !kinds.emplace(call.body.index(), call.error, variety).second;
        });
    }
    return calls;
}

/// The CPU time of a call is recorded just after it, and belongs with it. A recv is recorded when
/// it returns, so it is among what follows.
std::size_t last_call_end(const trace::Trace& trace, const StepResult& step) {
    const auto starts_something = [](const trace::Event& event) {
        const auto* socket = event.as<trace::SocketCalled>();
        return socket != nullptr ? socket->call != SocketCall::Receive : is_verb(event);
    };
    std::size_t end = step.end;
    while (end > step.begin && !starts_something(trace.events[end - 1])) {
        --end;
    }
    while (end < step.end && trace.events[end].as<trace::CpuBusy>() != nullptr) {
        ++end;
    }
    return end;
}

class ScenarioRunner {
public:
    ScenarioRunner(Stage& stage, bool shows_bring_up, Problems* problems)
        : stage_(stage), console_(stage), problems_(problems),
          brought_up_(stage.trace().events.size()), cursor_(shows_bring_up ? 0 : brought_up_) {
        begins_[""] = cursor_;
    }

    /// If a watch comes next, it is left everything after this step's last call.
    StepResult run(const Step& step, const Step* next) {
        StepResult result{.begin = cursor_, .end = std::max(cursor_, brought_up_)};
        begins_[step.id] = cursor_;
        const bool acts = step.kind != StepKind::Ask && step.kind != StepKind::Check;
        if (!can_run(step)) {
            result.verdict = Verdict::Skipped;
        } else if (step.kind != StepKind::Ask) {
            problems_ != nullptr ? examine(step, acts, result) : attempt(step, acts, result);
        }
        if (acts && (result.verdict == Verdict::Skipped || result.verdict == Verdict::Blocked)) {
            stage_.results().expect_gaps();
        }
        result.commands = stage_.take_commands();
        result.deliveries = stage_.take_deliveries();
        result.calls = calls_in(stage_.trace(), result);
        if (!result.calls.empty() && next != nullptr && next->definition.find("watch") != nullptr &&
            can_run(*next)) {
            result.end = last_call_end(stage_.trace(), result);
            std::erase_if(result.calls, [&](trace::EventId id) { return id.value >= result.end; });
        }
        cursor_ = result.end;
        return result;
    }

private:
    bool can_run(const Step& step) {
        return std::ranges::count(step.backends, stage_.trace().backend) > 0 &&
               (!has_traffic(step, Traffic::Counted) || stage_.shows_packets());
    }

    void attempt(const Step& step, bool acts, StepResult& result) {
        const auto blocked = [&](std::string found) {
            result = {.verdict = Verdict::Blocked,
                      .begin = result.begin,
                      .end = stage_.trace().events.size(),
                      .found = std::move(found),
                      .output = std::move(result.output)};
            std::ranges::move(console_.take_output(step), std::back_inserter(result.output));
        };
        try {
            if (acts) {
                if (step.kind == StepKind::Command) {
                    console_.run(step);
                } else {
                    result.table = perform(step, stage_);
                }
                stage_.show_memory();
                result.end = stage_.trace().events.size();
            }
            watch(step.definition, stage_, result);
            result.output = console_.take_output(step);
            problems_ != nullptr ? judge_each(step, result)
                                 : judge(step.definition, stage_, begins_, result);
            if (!acts && result.verdict == Verdict::Done) {
                result.verdict = Verdict::Skipped;
            }
        } catch (const Unavailable& missing) {
            blocked(missing.what());
        } catch (const VerbFailed& refusal) {
            blocked(fmt::format("{}: {}", refusal.error().verb, to_text(refusal.error().code)));
        } catch (const RunStuck& stuck) {
            blocked(stuck.what());
        }
    }

    /// An attempt that notes what is wrong.
    void examine(const Step& step, bool acts, StepResult& result) {
        if (!problems_->attempt([&] { attempt(step, acts, result); })) {
            result.verdict = Verdict::Blocked;
        } else if (result.verdict == Verdict::Blocked) {
            note_failure(step, step.definition, result);
        }
        derailed_ = derailed_ || result.verdict == Verdict::Blocked;
    }

    /// A step's result tells only of its first check that fails.
    void judge_each(const Step& step, StepResult& result) {
        note_failure(step, step.definition, result);
        for (const json::Value& check : one_or_many(step.definition.find("check"))) {
            const json::Value single = json::Object{{"check", check}};
            StepResult alone{.begin = result.begin, .end = result.end};
            if (problems_->attempt([&] { judge(single, stage_, begins_, alone); })) {
                note_failure(step, check, alone);
                judge(single, stage_, begins_, result);
            }
        }
    }

    void note_failure(const Step& step, const json::Value& claim, const StepResult& result) {
        if (!derailed_ &&
            (result.verdict == Verdict::Failed || result.verdict == Verdict::Blocked)) {
            problems_->add(claim.place(),
                           result.verdict == Verdict::Failed
                               ? fmt::format("step '{}' expected {}, and found {}", step.id,
                                             result.expected, result.found)
                               : fmt::format("step '{}' is blocked: {}", step.id, result.found),
                           Problem::Kind::Failure);
        }
    }

    Stage& stage_;
    Console console_;
    /// Null if a mistake is to be thrown.
    Problems* problems_;
    /// A step was not done, so the later ones' failures say nothing more.
    bool derailed_ = false;
    /// The end of the first sweep.
    std::size_t brought_up_;
    /// Where the next step begins. After a watch, the run itself is a little further on.
    std::size_t cursor_;
    std::map<std::string, std::size_t> begins_;
};

/// Moves the events, which are many. The backend needs the rest in order to shut down.
trace::Trace take_trace(Backend& backend) {
    backend.trace();
    auto events = std::exchange(backend.recorder().trace().events, {});
    trace::Trace trace = backend.recorder().trace();
    trace.events = std::move(events);
    return trace;
}

class LessonRunner {
public:
    LessonRunner(const Lesson& lesson, const RunSettings& settings, Problems* problems,
                 const std::atomic<bool>* cancel)
        : run_{.lesson = lesson, .settings = settings}, problems_(problems), cancel_(cancel),
          faults_(parse_faults(settings)) {
        if (settings.fabric) {
            chosen_ = keep_warnings(fabric::load(*settings.fabric));
        }
    }

    LessonRun run() && {
        std::vector<std::string> kept;
        bool keeps_infiniband = false;
        for (const Scenario& scenario : run_.lesson.scenarios) {
            const auto go = [&] { run_.scenarios.push_back(run_scenario(scenario)); };
            if (problems_ == nullptr) {
                go();
            } else if (!problems_->attempt(go)) {
                continue;
            }
            if (scenario.keeps_fabric) {
                kept.push_back(scenario.name);
                keeps_infiniband = keeps_infiniband ||
                                   run_.scenarios.back().trace.fabric.has(LinkLayer::InfiniBand);
            }
        }
        if (chosen_ && !kept.empty()) {
            const bool lacks_it = keeps_infiniband && !chosen_->has(LinkLayer::InfiniBand);
            run_.warnings.push_back(fmt::format(
                "--fabric: these scenarios are about their own fabrics, {}and keep them: {}",
                lacks_it ? "need InfiniBand, " : "", join(kept, ", ")));
        }
        for (const GivenFault& given : faults_) {
            if (!given.injected) {
                throw InputError("--fault " + given.text, given.refusal);
            }
            if (!given.struck) {
                run_.warnings.push_back(fmt::format(
                    "--fault {}: no packet met this fault, so it changed nothing", given.text));
            }
        }
        return std::move(run_);
    }

private:
    fabric::Fabric keep_warnings(fabric::LoadedFabric loaded) {
        for (std::string& warning : loaded.warnings) {
            if (std::ranges::count(run_.warnings, warning) == 0) {
                run_.warnings.push_back(std::move(warning));
            }
        }
        return std::move(loaded.fabric);
    }

    std::unique_ptr<Backend> open_backend(const Scenario& scenario, Results& results) {
        const RunSettings& settings = run_.settings;
        const json::Value own = results.resolve(scenario.fabric);
        fabric::Fabric fabric = chosen_ && !scenario.keeps_fabric
                                    ? *chosen_
                                    : keep_warnings(make_fabric(own, run_.lesson, scenario.name));
        if (settings.backend == BackendKind::Hardware) {
            return open_hardware(scenario, fabric, settings);
        }
        const sim::Options options{
            .seed = settings.seed, .recording = recording_for(scenario, fabric), .cancel = cancel_};
        return std::make_unique<sim::Simulation>(std::move(fabric), options);
    }

    /// One that is for every scenario passes over those whose fabrics lack what it names.
    std::vector<GivenFault*> inject_faults(const Scenario& scenario, Stage& stage) {
        std::vector<GivenFault*> injected;
        for (GivenFault& given : faults_) {
            if (!given.scenario.empty() && given.scenario != scenario.name) {
                continue;
            }
            try {
                stage.simulation()->inject(given.fault);
                given.injected = true;
                injected.push_back(&given);
                stage.results().expect_gaps();
            } catch (const InputError& error) {
                given.refusal = error.what();
            }
        }
        return injected;
    }

    ScenarioRun run_scenario(const Scenario& scenario) {
        ScenarioRun run;
        Results results(run_.lesson, run_.settings, run);
        const auto backend = open_backend(scenario, results);
        Stage stage(run_.lesson, *backend, results, cancel_);
        if (const sim::Simulation* simulation = stage.simulation()) {
            run.start = simulation->now();
            backend->recorder().start_window(run.start);
        }
        ScenarioRunner runner(stage, scenario.shows_bring_up, problems_);
        const std::vector<GivenFault*> injected = inject_faults(scenario, stage);
        for (const Step& step : scenario.steps) {
            run.steps.push_back(
                runner.run(step, &step == &scenario.steps.back() ? nullptr : &step + 1));
            if (cancel_ != nullptr && *cancel_) {
                throw RunStuck("the run was cancelled");
            }
        }
        for (GivenFault* given : injected) {
            given->struck |=
                std::ranges::count(stage.simulation()->unused_faults(), given->fault) == 0;
        }
        run.trace = take_trace(*backend);
        return run;
    }

    LessonRun run_;
    Problems* problems_;
    const std::atomic<bool>* cancel_;
    std::vector<GivenFault> faults_;
    std::optional<fabric::Fabric> chosen_;
};

} // namespace

bool LessonRun::passed() const {
    return std::ranges::all_of(scenarios, [](const ScenarioRun& scenario) {
        return std::ranges::none_of(scenario.steps, [](const StepResult& step) {
            return step.verdict == Verdict::Failed || step.verdict == Verdict::Blocked;
        });
    });
}

Table in_words(Table table, const Lesson& lesson, Language language) {
    for (auto& row : table) {
        for (std::string& cell : row) {
            if (const auto label = lesson.labels.find(cell); label != lesson.labels.end()) {
                cell = label->second.in(language);
            }
        }
    }
    return table;
}

LessonRun run_lesson(const Lesson& lesson, const RunSettings& settings,
                     const std::atomic<bool>* cancel) {
    validate(lesson, settings);
    return LessonRunner(lesson, settings, nullptr, cancel).run();
}

LessonRun run_lesson(const Lesson& lesson, const RunSettings& settings, Problems& problems,
                     const std::atomic<bool>* cancel) {
    validate(lesson, settings);
    return LessonRunner(lesson, settings, &problems, cancel).run();
}

} // namespace rdmalab::lessons
