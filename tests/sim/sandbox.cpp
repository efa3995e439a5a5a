#include "tests/sim/sandbox.hpp"

namespace rdmalab::test {

void Sandbox::run() {
    while (world.engine.step_waiting()) {
    }
}

void Sandbox::run_for(Duration duration) {
    const Time end = now() + duration;
    world.engine.at(end, [] {});
    while (world.engine.step(end)) {
    }
}

NetworkSandbox::NetworkSandbox(fabric::Fabric fabric, const trace::RecordingOptions& options)
    : Sandbox(std::move(fabric), options),
      scheduler(world.engine, pulse, 1h,
                [](bool /*time_is_up*/) { throw std::runtime_error("stuck"); }) {
    network.bring_up();
}

} // namespace rdmalab::test
