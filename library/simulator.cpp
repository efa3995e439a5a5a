#include "sim/simulation.hpp"

#include <rdmalab/sim.hpp>

namespace rdmalab {
namespace {

sim::Simulation& simulation_behind(Backend& backend) {
    return dynamic_cast<sim::Simulation&>(backend);
}

} // namespace

Time Simulator::now() const {
    return simulation_behind(*backend_).now();
}

void Simulator::inject(std::string_view fault) {
    simulation_behind(*backend_).inject(fabric::parse_fault(fault));
}

std::vector<std::string> Simulator::unused_faults() const {
    std::vector<std::string> texts;
    for (const fabric::Fault& fault : simulation_behind(*backend_).unused_faults()) {
        texts.push_back(fabric::to_text(fault));
    }
    return texts;
}

std::unique_ptr<Simulator> open_simulator(const std::string& fabric,
                                          const SimulatorOptions& options) {
    return std::make_unique<Simulator>(
        sim::open(fabric, {.seed = options.seed,
                           .recording = {.events = options.recording.events,
                                         .most_events = options.recording.most_events},
                           .time_limit = options.time_limit,
                           .locked_memory_limit = options.locked_memory_limit,
                           .find_hazards = options.find_hazards}));
}

} // namespace rdmalab
