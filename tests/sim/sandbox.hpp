#pragma once

// Parts of the simulator without programs, for tests that drive the engine themselves.

#include "sim/engine/scheduler.hpp"
#include "sim/network.hpp"
#include "tests/sim/findings.hpp"

namespace rdmalab::test {

/// A world with nothing in it yet.
struct Sandbox {
    Sandbox(fabric::Fabric fabric, const trace::RecordingOptions& options)
        : recorder({.fabric = std::move(fabric)}, options) {}

    Time now() const { return world.engine.now(); }
    /// Until nothing is left to happen.
    void run();
    void run_for(Duration duration);

    const trace::Trace& trace() const { return recorder.trace(); }
    Texts findings(trace::Severity least = trace::Severity::Warning) const {
        return finding_ids(trace(), least);
    }
    Texts findings_and_notes() const { return findings(trace::Severity::Note); }
    bool has_finding(std::string_view id) const { return test::has_finding(trace(), id); }
    const trace::Finding& finding(std::string_view id) const { return last_finding(trace(), id); }
    std::string detail(std::string_view id, std::string_view name) const {
        return detail_of(trace(), id, name);
    }
    Texts causes(std::string_view id) const { return causes_of(trace(), id); }

    trace::Recorder recorder;
    sim::World world{.recorder = recorder};
};

/// With the fabric's whole network, which its subnet managers, if any, have brought up.
struct NetworkSandbox : Sandbox {
    NetworkSandbox(fabric::Fabric fabric, const trace::RecordingOptions& options);

    void inject(const std::string& fault) { network.inject(fabric::parse_fault(fault)); }

    sim::Network network{world};
    sim::Pulse pulse{nullptr, nullptr};
    sim::Scheduler scheduler;
};

} // namespace rdmalab::test
