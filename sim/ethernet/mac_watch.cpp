// What a port does about a queue that stays paused, and what it says of the frames that it loses.

#include "sim/ethernet/ethernet_mac.hpp"
#include "sim/link/blockage.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

std::string listed_priorities(std::uint8_t set) {
    std::vector<std::string> numbers;
    for_each_priority(set,
                      [&](std::uint8_t priority) { numbers.push_back(std::to_string(priority)); });
    return join(numbers, ", ");
}

} // namespace

void EthernetMac::note_stuck(std::uint8_t priority) {
    pauses_[priority].stuck_since = node_.now();
    pauses_[priority].blocked_by.reset();
    watch(priority);
}

void EthernetMac::watch(std::uint8_t priority) {
    const Time now = node_.now();
    const PauseState& state = pauses_[priority];
    Time due = deadline_after(state.stuck_since, thresholds_.watchdog);
    if (!state.blocked_by) {
        due = std::min(due, next_look_for_blockage(state.stuck_since, now));
    }
    if (due < next_look_) {
        next_look_ = due;
        node_.engine().at(due, [this] {
            if (next_look_ == node_.now()) {
                look_at_queues();
            }
        });
    }
}

void EthernetMac::look_at_queues() {
    next_look_ = forever;
    for_each_priority(paused_ & waiting_, [&](std::uint8_t priority) {
        const Duration waited = node_.now() - pauses_[priority].stuck_since;
        if (!blocked_by(priority) && waited >= std::min(suspicious_wait, thresholds_.watchdog)) {
            find_blockage(port_, priority);
        }
        if (waited >= thresholds_.watchdog) {
            give_up_on(priority);
        } else {
            watch(priority);
        }
    });
}

/// The queue is emptied, and takes nothing in for as long again as the watchdog waited.
void EthernetMac::give_up_on(std::uint8_t priority) {
    node_.emit({}, trace::WatchdogFired{port_.number(), priority, thresholds_.watchdog});
    has_given_up_ = true;
    pauses_[priority].discarding_until = node_.now() + thresholds_.watchdog;
    while (!queues_[priority].frames.empty()) {
        lose(*pop(priority), priority, Loss::Watchdog);
    }
    pump();
}

std::optional<std::vector<PortLane>> EthernetMac::waits_for(std::uint8_t priority) const {
    const Port* ingress = port_.peer();
    const auto& peer = static_cast<const EthernetMac&>(*ingress->mac());
    // If the peer has changed its mind since this pause began, a frame that ends it is on its way.
    if (!is_paused(priority) || (peer.intake_.overfull() & bit_of(priority)) == 0 ||
        peer.pauses_[priority].asking_since > pauses_[priority].paused_since) {
        return std::nullopt;
    }
    Holders holders;
    for (Port& out : peer.is_on_switch() ? peer.node_.ports() : std::span<Port>()) {
        for (const Packet& frame : static_cast<EthernetMac&>(*out.mac()).queues_[priority].frames) {
            if (frame.ingress == ingress) {
                holders.add({&out, priority}, frame, frame.size);
            }
        }
    }
    return holders.of_all(peer.intake_.held(priority));
}

void EthernetMac::blame(std::uint8_t priority, FindingId finding) {
    pauses_[priority].blocked_by = finding;
    for (const Packet& frame : queues_[priority].frames) {
        node_.world().note_loss(frame, finding);
    }
}

/// The losses of one kind in one queue are one finding with a count.
void EthernetMac::lose(Packet& packet, std::uint8_t priority, Loss kind) {
    World& world = node_.world();
    const bool is_overflow = kind == Loss::QueueFull || kind == Loss::AdapterFull;
    if (is_overflow && thresholds_.lossless != 0 && packet.has_transport() &&
        packet.bth().opcode != wire::cnp_opcode) {
        kind = Loss::Unprotected;
    }
    // An incast loses most of its frames, and this spares each the making of a text.
    if (last_loss_ && last_loss_->kind == kind && last_loss_->priority == priority) {
        ++world.recorder.trace().findings.at(last_loss_->finding.value).count;
    } else {
        const std::uint64_t subject = subject_of({&port_, priority});
        last_loss_ = {kind, priority,
                      node_.report(explain(packet, priority, kind), packet.cause, subject)};
    }
    world.counters.buffer_drops += kind == Loss::Watchdog ? 0 : 1;
    world.note_loss(packet, last_loss_->finding);
    node_.drop(packet, last_loss_->finding);
}

Problem EthernetMac::explain(const Packet& packet, std::uint8_t priority, Loss kind) const {
    Problem problem{
        .details = {{"end", port_.name()}, {"priority", priority}, {"packet", label_of(packet)}},
        .severity = Severity::Warning};
    const auto say = [&](std::string_view id, std::initializer_list<trace::Detail> more) {
        problem.id = id;
        problem.details.insert(problem.details.end(), more);
    };
    switch (kind) {
    case Loss::QueueFull:
        say("queue-full", {{"queued", queued_bytes(priority)}, {"buffer", intake_.pool().size}});
        break;
    case Loss::AdapterFull: say("adapter-buffer-full", {{"buffer", intake_.pool().size}}); break;
    case Loss::Unprotected:
        say("priority-not-lossless", {{"lossless", listed_priorities(thresholds_.lossless)}});
        break;
    case Loss::HeadroomFull:
        say(thresholds_.headroom < thresholds_.needed_headroom ? "headroom-too-small"
                                                               : "pause-not-heeded",
            {{"peer", port_.peer()->name()},
             {"headroom", thresholds_.headroom},
             {"needed", thresholds_.needed_headroom}});
        break;
    case Loss::Watchdog:
        say("pfc-watchdog", {{"peer", port_.peer()->name()}, {"time", thresholds_.watchdog}});
        problem.because = blocked_by(priority);
        break;
    }
    return problem;
}

} // namespace rdmalab::sim
