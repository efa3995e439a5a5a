#pragma once

// What the recorder guarantees and views rely on, checked for a trace that comes from a file.

#include "core/trace/trace.hpp"

#include <unordered_set>

namespace rdmalab::trace {

/// Checks a run's parts as they are read. A flaw is returned as text; none, as empty text.
class TraceCheck {
public:
    /// The run has its fabric already, and its findings come before its events.
    TraceCheck(const Trace& run, std::size_t event_count) : run_(&run), event_count_(event_count) {}

    /// Of the finding, event or sample that is about to be appended to the run.
    std::string flaw_of(const Finding& finding) const;
    std::string flaw_of(const Event& event);
    std::string flaw_of(const PortSample& sample) const;
    std::string flaw_of(const CpuSample& sample) const;

private:
    std::string flaw_of_packet(const Event& event);

    const Trace* run_;
    std::size_t event_count_;
    std::unordered_set<PacketId> packets_;
};

} // namespace rdmalab::trace
