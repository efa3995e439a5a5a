// What a port does about a lane whose first packet does not leave.

#include "sim/link/blockage.hpp"
#include "sim/link/mac.hpp"
#include "sim/link/node.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// How many lifetimes a lane that has given up goes on discarding.
constexpr int stalled_lifetimes = 8;

} // namespace

Duration Port::lifetime() const {
    return node_.is_switch() ? fabric::head_of_queue_lifetime(settings_.head_of_queue_life)
                             : forever;
}

void Port::watch(const Lane& lane) {
    if (lane.queue.empty()) {
        return;
    }
    const Time now = node_.now();
    Time due = std::max(now, deadline_after(lane.head_since, lifetime()));
    if (!lane.blocked_by) {
        due = std::min(due, next_look_for_blockage(lane.head_since, now));
    }
    if (due < next_look_) {
        next_look_ = due;
        node_.engine().at(due, [this] {
            if (next_look_ == node_.now()) {
                look_at_lanes();
            }
        });
    }
}

void Port::look_at_lanes() {
    next_look_ = forever;
    bool has_dropped = false;
    for (Lane& lane : lanes_) {
        if (lane.queue.empty()) {
            continue;
        }
        const Duration waited = node_.now() - lane.head_since;
        if (!lane.blocked_by && waited >= std::min(suspicious_wait, lifetime())) {
            find_blockage(*this, number_of_lane(lane));
        }
        if (waited >= lifetime()) {
            expire_head(lane);
            has_dropped = true;
        }
        watch(lane);
    }
    if (has_dropped) {
        pump();
    }
}

void Port::blame(std::uint8_t lane, FindingId finding) {
    if (is_ethernet_) {
        mac_->blame(lane, finding);
        return;
    }
    lanes_[lane].blocked_by = finding;
    for (const Packet& packet : lanes_[lane].queue) {
        node_.world().note_loss(packet, finding);
    }
}

void Port::expire_head(Lane& lane) {
    discard_for_waiting(lane, *pop(lane), "head-of-queue-timeout");
    if (settings_.stall_count == 0 || ++lane.timeouts_in_a_row < settings_.stall_count) {
        return;
    }
    lane.timeouts_in_a_row = 0;
    lane.discarding_until = node_.now() + stalled_lifetimes * lifetime();
    while (!lane.queue.empty()) {
        discard_for_waiting(lane, *pop(lane), "lane-stalled");
    }
}

void Port::discard_for_waiting(const Lane& lane, Packet& packet, std::string_view finding) {
    discard(packet, {.id = finding,
                     .details = {{"end", name()},
                                 {"lane", number_of_lane(lane)},
                                 {"lifetime", lifetime()},
                                 {"timeouts", settings_.stall_count}},
                     .severity = Severity::Warning,
                     .because = lane.blocked_by});
    if (lane.blocked_by) {
        node_.world().note_loss(packet, *lane.blocked_by);
    }
}

} // namespace rdmalab::sim
