// A frame's way out of a port: admitted to a queue, chosen, marked and sent.

#include "sim/ethernet/ethernet_mac.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

void EthernetMac::enqueue(PacketPtr packet) {
    const std::uint8_t priority = priority_of(*packet->frame);
    if (is_on_switch() && !admit_to_queue(*packet, priority)) {
        return;
    }
    note_traffic();
    note_queued(*packet);
    Queue& queue = queues_[priority];
    const bool is_first = queue.frames.empty();
    if (is_paused(priority) && !is_first && blocked_by(priority)) {
        node_.world().note_loss(*packet, *blocked_by(priority));
    }
    queue.bytes += packet->size;
    queue.contenders = 1;
    queue.frames.push(std::move(packet));
    if (is_first) {
        waiting_ |= bit_of(priority);
        used_ |= bit_of(priority);
        if (is_paused(priority)) {
            note_stuck(priority);
        }
        pump();
    }
}

bool EthernetMac::admit_to_queue(Packet& packet, std::uint8_t priority) {
    if (has_given_up_ && node_.now() < pauses_[priority].discarding_until) {
        lose(packet, priority, Loss::Watchdog);
        return false;
    }
    // Each queue has room for one frame of its own, so that a full pool starves no idle port.
    const std::uint64_t queued = queues_[priority].bytes;
    if (is_lossless(priority) || queued == 0 ||
        queued + packet.size <= thresholds_.limit_at(intake_.pool().free())) {
        return true;
    }
    ++counters_.send_discards;
    contend_for_tail(queues_[priority], packet);
    lose(packet, priority, Loss::QueueFull);
    return false;
}

/// Frames that come during one frame's time overlap, and any of them may get the room that is left.
/// If the first always did, senders that run in step here, as real ones never quite do, would lock
/// each other out for good. `refused` is whichever loses.
void EthernetMac::contend_for_tail(Queue& queue, Packet& refused) {
    Packet* const rival = queue.contenders != 0 ? &queue.frames.back() : nullptr;
    if (rival == nullptr || rival->ingress == refused.ingress || refused.size > rival->size ||
        rival->twin != nullptr || refused.twin != nullptr || dice_.below(++queue.contenders) != 0) {
        return;
    }
    note_dequeued(*rival);
    note_queued(refused);
    queue.bytes -= rival->size - refused.size;
    std::swap(*rival, refused);
    rival->next = nullptr;
}

PacketPtr EthernetMac::pop(std::uint8_t priority) {
    Queue& queue = queues_[priority];
    PacketPtr packet = queue.frames.pop();
    queue.bytes -= packet->size;
    queue.contenders = 0;
    note_dequeued(*packet);
    if (queue.frames.empty()) {
        waiting_ &= static_cast<std::uint8_t>(~bit_of(priority));
    }
    return packet;
}

void EthernetMac::pump() {
    const Time now = node_.now();
    while ((untold_ | waiting_) != 0 && port_.state() == PortState::Active) {
        if (port_.serializer().free_at() > now) {
            note_stalled(false);
            pump_at(port_.serializer().free_at());
            return;
        }
        if (untold_ != 0) {
            send_pause();
            continue;
        }
        const auto priority = choose_priority();
        if (!priority) {
            break;
        }
        PacketPtr packet = pop(*priority);
        if (packet->fate == Packet::Fate::Marked && packet->tail <= now) {
            // Its FCS came in time, so the switch need not pass it on.
            node_.drop_damaged(*packet);
        } else {
            mark_if_congested(*packet, queues_[*priority].bytes);
            transmit(std::move(packet), *priority);
        }
    }
    note_stalled(waiting_ != 0 && (waiting_ & ~paused_) == 0);
}

/// The port may be able to send again.
struct EthernetMac::Turn {
    EthernetMac* mac;
    const Port* port;
    /// The frame that will probably go, or null, and its priority.
    const Packet* likely;
    std::uint8_t priority;

    void operator()() const {
        if (mac->next_pump_ == mac->node_.now()) {
            mac->next_pump_ = forever;
            mac->pump();
        }
    }

    void prefetch(unsigned step) const {
        if (likely == nullptr) {
            return;
        }
        if (step == 0) {
            mac->prefetch_for_sending(priority);
            port->prefetch_for_frame();
            likely->prefetch_for_port();
        } else if (step == 1) {
            sim::prefetch(&mac->node_, 2);
            sim::prefetch(likely->ingress);
        } else if (step == 2 && likely->ingress != nullptr) {
            sim::prefetch(likely->ingress->mac(), prefetched_lines);
        } else if (likely->ingress == nullptr) {
            likely->prefetch_frame();
            mac->node_.prefetch_room(*port, step - 2);
        }
    }
};

void EthernetMac::pump_at(Time time) {
    if (time < next_pump_) {
        next_pump_ = time;
        const auto priority =
            static_cast<std::uint8_t>(std::countr_zero(waiting_) % wire::priority_count);
        node_.engine().at(time, Turn{this, &port_, queues_[priority].frames.first(), priority});
    }
}

/// The priority that has been served least goes next, so all with frames get equal shares of the
/// bytes. One that was idle or paused starts level with the others, and has nothing saved up.
std::optional<std::uint8_t> EthernetMac::choose_priority() {
    std::optional<std::uint8_t> chosen;
    for_each_priority(static_cast<std::uint8_t>(waiting_ & ~paused_), [&](std::uint8_t priority) {
        Queue& queue = queues_[priority];
        const Packet& first = queue.frames.front();
        // Cut-through onto a faster link must not run out of bits that have yet to arrive.
        const Time earliest =
            first.tail - port_.serializer().rate().time_for(first.size + wire::preamble_size);
        queue.served = std::max(queue.served, served_);
        if (earliest > node_.now()) {
            pump_at(earliest);
        } else if (!chosen || queue.served <= queues_[*chosen].served) {
            chosen = priority;
        }
    });
    if (chosen) {
        Queue& queue = queues_[*chosen];
        served_ = queue.served;
        queue.served += queue.frames.front().size + wire::frame_spacing;
    }
    return chosen;
}

/// By the queue that the frame leaves behind, so that the news does not wait in that queue.
void EthernetMac::mark_if_congested(Packet& packet, std::uint64_t queued) {
    if (!thresholds_.marks || queued <= thresholds_.kmin) {
        return;
    }
    wire::Frame& frame = *packet.frame;
    const bool is_capable =
        frame.ip.ecn == wire::Ecn::Capable || frame.ip.ecn == wire::Ecn::Capable1;
    if (!frame.is_ip() || !is_capable || !dice_.chance(thresholds_.marking_chance(queued))) {
        return;
    }
    frame.ip.ecn = wire::Ecn::Marked;
    ++counters_.ecn_marks;
    ++node_.world().counters.ecn_marks;
    if (packet.is_traced) {
        packet.cause =
            node_.emit(packet.cause, trace::EcnMarked{packet.id, port_.number(), queued});
    }
}

} // namespace rdmalab::sim
