#include "lessons/run.hpp"

#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "hw/hardware.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/runner/commands.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/runner/step_runner.hpp"
#include "lessons/steps/actions.hpp"
#include "sim/simulation.hpp"

#include <algorithm>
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

trace::RecordingOptions recording_for(const Lesson& lesson, const Scenario& scenario,
                                      const fabric::Fabric& fabric) {
    // Beyond this, the packets of one sweep would crowd out the lesson's own.
    constexpr std::size_t most_nodes_followed = 200;
    trace::RecordingOptions options{
        .events = true, .management_packets = fabric.nodes.size() <= most_nodes_followed};
    if (std::ranges::any_of(scenario.steps, [](const Step& step) {
            return has_traffic(step, Traffic::Heavy) || has_traffic(step, Traffic::Simulated);
        })) {
        options.byte_budget = std::size_t{1} << 20U;
    }
    constexpr std::size_t lesson_byte_budget = std::size_t{1} << 30U;
    options.byte_budget =
        std::min(options.byte_budget, lesson_byte_budget / lesson.scenarios.size());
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
        const sim::Options options{.seed = settings.seed,
                                   .recording = recording_for(run_.lesson, scenario, fabric),
                                   .cancel = cancel_};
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
        if (events_ >= limits::lesson_events) {
            throw InputError(scenario.steps.front().definition.place(),
                             fmt::format("the scenarios before this one have made {} events, and "
                                         "a lesson keeps at most {}",
                                         events_, limits::lesson_events));
        }
        ScenarioRun run;
        Results results(run_.lesson, run_.settings, run);
        const auto backend = open_backend(scenario, results);
        Stage stage(run_.lesson, *backend, results, cancel_);
        if (const sim::Simulation* simulation = stage.simulation()) {
            run.start = simulation->now();
            backend->recorder().start_window(run.start);
        }
        StepRunner runner(stage, scenario.shows_bring_up, problems_);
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
        events_ += run.trace.events.size();
        return run;
    }

    LessonRun run_;
    Problems* problems_;
    const std::atomic<bool>* cancel_;
    std::vector<GivenFault> faults_;
    std::optional<fabric::Fabric> chosen_;
    std::size_t events_ = 0;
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
            if (const auto label = lesson.labels.find(name_key(cell));
                label != lesson.labels.end()) {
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
