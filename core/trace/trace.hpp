#pragma once

#include "core/trace/finding.hpp"

#include <map>

namespace rdmalab::trace {

enum class BackendKind : std::uint8_t { Simulator, Hardware };
constexpr auto names(BackendKind /*tag*/) {
    using enum BackendKind;
    return std::to_array<Name<BackendKind>>({{Simulator, "sim"}, {Hardware, "hw"}});
}

/// All that is known of one run. Views, narration and exports read nothing else.
struct Trace {
    BackendKind backend = BackendKind::Simulator;
    std::uint64_t seed = 0;
    /// Of a hardware run: the hosts and their devices, and no links, since verbs reveal none.
    fabric::Fabric fabric{};
    /// In order of time. Empty unless events were asked for.
    std::vector<Event> events{};
    /// Whether the events stop early because there were too many.
    bool capped = false;
    std::vector<Finding> findings{};
    std::map<std::string, std::uint64_t, std::less<>> counters{};
    /// Belongs to whoever made the run, and is stored with it: a lesson keeps its steps here.
    json::Value notes{};

    const Event& operator[](EventId id) const { return events.at(id.value); }
    const Finding& operator[](FindingId id) const { return findings.at(id.value); }
};

} // namespace rdmalab::trace
