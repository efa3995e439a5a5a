#include "sim/simulation.hpp"

#include "sim/host/process.hpp"
#include "sim/operator.hpp"

namespace rdmalab::sim {

struct Simulation::Parts {
    Parts(trace::Recorder& recorder, const Options& options)
        : world{.recorder = recorder, .seed = options.seed, .find_hazards = options.find_hazards},
          network(world), pulse(options.cancel, options.gauge),
          scheduler(
              world.engine, pulse, options.time_limit,
              [this, limit = options.time_limit](bool time_is_up) { give_up(time_is_up, limit); }),
          processes(network, scheduler, options.locked_memory_limit) {}

    [[noreturn]] void give_up(bool time_is_up, Duration limit) {
        if (pulse.has_stopped()) {
            throw RunStuck("the run was cancelled");
        }
        if (!time_is_up) {
            throw RunStuck(
                "every program waits for something that can never happen; the findings say what");
        }
        Site(world, std::nullopt, std::nullopt)
            .report({.id = "time-limit", .details = {{"limit", limit}}});
        throw RunStuck(fmt::format("the programs were still running after {} of simulated time; "
                                   "the findings say what they waited for",
                                   to_text(limit)));
    }

    World world;
    Network network;
    Pulse pulse;
    Scheduler scheduler;
    Processes processes;
    Operator shell{network, scheduler};
};

Simulation::Simulation(fabric::Fabric fabric, const Options& options)
    : Backend({.seed = options.seed, .fabric = std::move(fabric)}, options.recording) {
    if (options.gauge != nullptr) {
        options.gauge->phase = Gauge::Phase::Building;
    }
    parts_ = std::make_unique<Parts>(recorder(), options);
    sample_every(options.recording.sample_period);
    pulse().begin(Gauge::Phase::BringingUp, now());
    parts_->network.bring_up(&pulse());
    pulse().begin(Gauge::Phase::Running, now());
}

Simulation::~Simulation() = default;

void Simulation::run(std::vector<Program> programs) {
    std::vector<std::function<void()>> mains;
    mains.reserve(programs.size());
    for (Program& program : programs) {
        mains.emplace_back(
            [&place = host(program.host), main = std::move(program.main)] { main(place); });
    }
    parts_->processes.share_knowledge();
    parts_->scheduler.run(std::move(mains));
    parts_->world.sampler.flush();
    parts_->processes.share_knowledge();
}

const trace::Trace& Simulation::trace() {
    const World& world = parts_->world;
    world.counters.visit_fields(
        [&](std::string_view name, std::uint64_t count) { recorder().set_counter(name, count); });
    recorder().set_counter("packets_held", world.packets.in_use());
    parts_->network.record_usage();
    for (const auto& [host, process] : parts_->processes.started()) {
        const std::string& name = world.fabric()[host].name;
        recorder().set_counter("cpu_ns." + name, process.cpu_time() / 1ns);
        process.record_usage(name);
    }
    return Backend::trace();
}

Time Simulation::now() const {
    return parts_->world.engine.now();
}

void Simulation::inject(const fabric::Fault& fault) {
    parts_->network.inject(fault);
}

void Simulation::sample_every(std::optional<Duration> period) {
    parts_->world.sampler.set_period(period, parts_->world.data_ports);
}

std::vector<fabric::Fault> Simulation::unused_faults() const {
    return parts_->world.faults.unused();
}

void Simulation::limit_locked_memory(std::string_view host_name, std::uint64_t bytes) {
    parts_->processes[parts_->world.fabric().find_host(host_name)].owner().locked_limit = bytes;
}

Operator& Simulation::operate() {
    return parts_->shell;
}

Network& Simulation::network() {
    return parts_->network;
}

Pulse& Simulation::pulse() {
    return parts_->pulse;
}

Processes& Simulation::processes() {
    return parts_->processes;
}

driver::Host& Simulation::start_process(HostId id) {
    return parts_->processes[id];
}

std::unique_ptr<Simulation> open(const std::string& fabric, const Options& options) {
    auto loaded = fabric::load(fabric);
    auto simulation = std::make_unique<Simulation>(std::move(loaded.fabric), options);
    for (const std::string& warning : loaded.warnings) {
        simulation->recorder().report({.id = "odd-fabric",
                                       .severity = Severity::Warning,
                                       .details = {{"warning", warning}},
                                       .time = simulation->now()});
    }
    return simulation;
}

} // namespace rdmalab::sim
