#pragma once

#include "core/trace/finding.hpp"

#include <map>

namespace rdmalab::trace {

enum class BackendKind : std::uint8_t { Simulator, Hardware };
constexpr auto names(BackendKind /*tag*/) {
    using enum BackendKind;
    return std::to_array<Name<BackendKind>>({{Simulator, "sim"}, {Hardware, "hw"}});
}

/// How one priority of an Ethernet port stands. All are bytes; a threshold of 0 does not apply.
struct PrioritySample {
    bool paused = false;
    /// What has come in by this port and is still in its node, and when that makes it ask to pause.
    std::uint32_t held = 0;
    std::uint32_t xoff = 0;
    /// Of the queue that waits to leave: ECN marks from `kmin`, always from `kmax`, and drops.
    std::uint32_t kmin = 0;
    std::uint32_t kmax = 0;
    std::uint32_t limit = 0;
    RDMALAB_FIELDS(paused, held, xoff, kmin, kmax, limit)
};

/// A switch's buffer that all of its ports draw on, in bytes.
struct SharedBuffer {
    std::uint64_t used = 0;
    std::uint64_t size = 0;
    RDMALAB_FIELDS(used, size)
};

/// How one virtual lane of a port stands, or one priority.
struct LaneSample {
    std::uint8_t lane = 0;
    /// Bytes that wait to leave by it.
    std::uint32_t queued = 0;
    /// Blocks of 64 bytes that the peer has room for, and all that its buffer holds.
    std::uint32_t credits = 0;
    std::uint32_t capacity = 0;
    /// Set on Ethernet, which has no credits.
    std::optional<PrioritySample> ethernet{};
    RDMALAB_FIELDS(lane, queued, credits, capacity, ethernet)
};

/// What a port sent in the `period` that ended at `time`, and how it stood then. A port has
/// samples only while it is busy, and one more once it is idle.
struct PortSample {
    Time time{};
    fabric::PortRef port{};
    Duration period{};
    std::uint64_t sent_bytes = 0;
    /// For how long it had a packet to send, and no credits for any, or was paused.
    Duration stalled{};
    /// Those that have carried data.
    std::vector<LaneSample> lanes{};
    std::optional<SharedBuffer> shared{};
    RDMALAB_FIELDS(time, port, period, sent_bytes, stalled, lanes, shared)
};

/// For how long a host's cores worked in the `period` that ended at `time`.
struct CpuSample {
    Time time{};
    Duration period{};
    HostId host{};
    /// All cores together, and the one that worked most.
    Duration busy{};
    Duration busiest{};
    RDMALAB_FIELDS(time, period, host, busy, busiest)
};

/// Which events a trace holds. What lays out the fabric passes in any case; see `Sieve`.
struct Filter {
    /// When the workload began, from which `from` and `until` count.
    Time origin{};
    std::optional<Duration> from{};
    std::optional<Duration> until{};
    /// Names of hosts, adapters and switches. None stands for all.
    std::vector<std::string> nodes{};
    /// Names of events, or of groups of them. None stands for all.
    std::vector<std::string> kinds{};
    RDMALAB_FIELDS(origin, from, until, nodes, kinds)

    bool is_set() const { return from || until || !nodes.empty() || !kinds.empty(); }
};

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
    /// Whether they, or the samples, stop early because the file that held them did.
    bool cut_short = false;
    Filter filter{};
    /// In order of time. Empty unless they were asked for.
    std::vector<PortSample> samples{};
    std::vector<CpuSample> cpu_samples{};
    std::vector<Finding> findings{};
    std::vector<Caller> callers{};
    std::map<std::string, std::uint64_t, std::less<>> counters{};
    /// Belongs to whoever made the run, and is stored with it: a lesson keeps its steps here.
    json::Value notes{};

    /// Whether the run had events that were asked for and are not here.
    bool is_partial() const { return capped || cut_short || filter.is_set(); }
    const Event& operator[](EventId id) const { return events.at(id.value); }
    const Finding& operator[](FindingId id) const { return findings.at(id.value); }
    const Caller& operator[](CallerId id) const { return callers.at(id.value); }
};

} // namespace rdmalab::trace
