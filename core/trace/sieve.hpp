#pragma once

// What a trace's filter means. docs/reference/traces.md says the same for users.

#include "core/trace/trace.hpp"

#include <bitset>
#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace rdmalab::trace {

/// By the index of each kind in EventBody.
using EventKinds = std::bitset<std::variant_size_v<EventBody>>;

/// Of names of events and of groups; all, for none. Throws InputError with the nearest name.
EventKinds kinds_named(const std::vector<std::string>& given);

/// What a filter lets through, so that a view can tell "nothing happened" from "not recorded".
class Coverage {
public:
    /// Throws InputError if the trace's filter names a node or a kind that there is not.
    explicit Coverage(const Trace& trace);

    bool has(NodeId node) const { return nodes_[node.value]; }
    bool has(HostId host) const { return hosts_[host.value]; }
    bool has_kind_of(const Event& event) const { return kinds_[event.body.index()]; }
    /// Whether an event of these nodes is among those chosen. Of a hop, either end will do.
    bool has_place_of(const Event& event) const;
    bool has_hops() const;
    /// Whether its queues, memory, sockets and CPU time can be worked out from what is there.
    bool has_all_of(HostId host) const { return has(host) && has_whole_stories_; }

private:
    std::vector<bool> nodes_;
    std::vector<bool> hosts_;
    EventKinds kinds_;
    bool has_whole_stories_;
};

/// Decides on a run's events, in their order. Whatever the filter, a view must find the fabric as
/// it was and every packet that an event speaks of. So the events that lay out the fabric always
/// pass, as do those that make the chosen hosts' objects. A packet enters with the first of its
/// events that passes, and is then followed to its end.
class Sieve {
public:
    /// It follows the origin of that trace's filter, so the trace must outlive it.
    explicit Sieve(const Trace& trace) : trace_(&trace), coverage_(trace) {}

    struct Verdict {
        bool passes = false;
        /// The PacketSent that must come before it.
        std::optional<Event> introduction{};
    };

    /// Whether the window has closed, after which nothing passes.
    bool is_over(Time time) const;
    /// It may take the contents of an event that does not pass.
    Verdict sift(Event& event);

private:
    bool is_wanted(const Event& event) const;
    void hold(PacketId packet, Event& sent);
    void forget_later(PacketId packet);
    Verdict sift_later_event(PacketId packet, const Event& event);

    const Trace* trace_;
    Coverage coverage_;
    std::unordered_set<PacketId> followed_;
    /// The PacketSent of those under way that are not followed yet.
    std::unordered_map<PacketId, Event> held_;
    /// The latest of those that have several receivers, and so no one end.
    std::deque<PacketId> multicasts_;
    /// The latest that have arrived, since an adapter may still refuse them.
    std::deque<PacketId> arrived_;
};

} // namespace rdmalab::trace
