// Priority flow control: the pause frames that a port sends, and those that it obeys.

#include "sim/ethernet/ethernet_mac.hpp"

#include <utility>

namespace rdmalab::sim {

Duration EthernetMac::time_of(std::uint32_t quanta) const {
    return port_.serializer().rate().time_for(std::uint64_t{quanta} * wire::Pause::quantum_bytes);
}

void EthernetMac::ask_peer(std::uint8_t priority, Cause cause) {
    const bool pause = (intake_.overfull() & bit_of(priority)) != 0;
    pauses_[priority].asking_since = node_.now();
    if (node_.listening()) {
        pause_cause_ = node_.emit(
            cause, trace::PauseRequested{port_.number(), priority, pause, intake_.held(priority),
                                         pause ? intake_.xoff() : intake_.xon()});
    }
    untold_ |= bit_of(priority);
    pump();
}

/// It goes ahead of every queue, but waits for the frame that is being sent.
void EthernetMac::send_pause() {
    const std::uint8_t stopped = intake_.overfull();
    wire::Pause pause{.priorities = static_cast<std::uint8_t>(std::exchange(untold_, 0) | stopped)};
    for_each_priority(
        stopped, [&](std::uint8_t priority) { pause.quanta[priority] = wire::Pause::longest; });

    World& world = node_.world();
    PacketPtr packet = world.packets.make();
    packet->frame = {
        .destination = wire::Pause::destination, .source = port_.mac_address(), .body = pause};
    packet->size = wire::shortest_frame;
    packet->cause = pause_cause_;
    const Duration late = world.faults.empty() ? Duration{} : world.faults.judge(node_, *packet);
    ++counters_.sent_pauses;
    ++world.counters.pause_frames;
    transmit(std::move(packet), 0, late + pause_response_time);
    if (stopped != 0) {
        renew_in(time_of(wire::Pause::longest / 2));
    }
}

/// A pause runs out by itself, so it is sent again for as long as it is needed.
void EthernetMac::renew_in(Duration delay) {
    renewal_due_ = node_.now() + delay;
    if (std::exchange(has_renewal_timer_, true)) {
        return;
    }
    node_.engine().in_background(delay, [this] {
        has_renewal_timer_ = false;
        if (intake_.overfull() != 0 && node_.now() < renewal_due_) {
            renew_in(renewal_due_ - node_.now());
        } else {
            untold_ |= intake_.overfull();
            pump();
        }
    });
}

void EthernetMac::take_pause(Packet& packet) {
    if (packet.fate != Packet::Fate::Intact) {
        node_.drop(packet, packet.fault);
        return;
    }
    ++counters_.received_pauses;
    node_.note_arrival(packet);
    const wire::Pause& pause = *packet.frame->as<wire::Pause>();
    for_each_priority(pause.priorities & thresholds_.lossless, [&](std::uint8_t priority) {
        const std::uint16_t quanta = pause.quanta[priority];
        pauses_[priority].paused_until = node_.now() + time_of(quanta);
        set_paused(priority, quanta != 0, packet.cause);
        if (quanta != 0) {
            expire_at(pauses_[priority].paused_until);
        }
    });
    pump();
}

void EthernetMac::set_paused(std::uint8_t priority, bool paused, Cause cause) {
    if (paused == is_paused(priority)) {
        return;
    }
    paused_ ^= bit_of(priority);
    pauses_[priority].paused_since = node_.now();
    pauses_[priority].blocked_by.reset();
    node_.emit(cause,
               trace::PauseChanged{port_.number(), priority, paused, queued_bytes(priority)});
    if (paused && queued_bytes(priority) > 0) {
        note_stuck(priority);
    }
}

/// In the background: while frames wait for this, the watch on their queue keeps the run alive.
void EthernetMac::expire_at(Time time) {
    if (time >= next_expiry_) {
        return;
    }
    next_expiry_ = time;
    node_.engine().in_background(time - node_.now(), [this] {
        if (next_expiry_ != node_.now()) {
            return;
        }
        next_expiry_ = forever;
        for_each_priority(paused_, [&](std::uint8_t priority) {
            if (pauses_[priority].paused_until <= node_.now()) {
                set_paused(priority, false, {});
            } else {
                expire_at(pauses_[priority].paused_until);
            }
        });
        pump();
    });
}

} // namespace rdmalab::sim
