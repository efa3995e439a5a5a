// A frame's way into a port, and its room in the buffer until it has left the node.

#include "sim/ethernet/ethernet_mac.hpp"

#include <algorithm>

namespace rdmalab::sim {

void EthernetMac::receive(PacketPtr packet) {
    if (packet->fate == Packet::Fate::Lost) {
        node_.drop(*packet, packet->fault);
        return;
    }
    ++counters_.received_frames;
    counters_.received_bytes += packet->size;
    if (packet->fate == Packet::Fate::Damaged || packet->fate == Packet::Fate::Marked) {
        ++counters_.fcs_errors;
        packet->fate = Packet::Fate::Marked;
    }
    if (packet->frame->is<wire::Pause>()) {
        take_pause(*packet);
    } else if (const std::uint8_t priority = priority_of(*packet->frame);
               admit_to_buffer(*packet, priority)) {
        packet->ingress = &port_;
        packet->held_at = priority;
        node_.receive(port_, std::move(packet));
    }
}

bool EthernetMac::admit_to_buffer(Packet& packet, std::uint8_t priority) {
    note_traffic();
    used_ |= bit_of(priority);
    if (!is_on_switch()) {
        collect_leaving();
    }
    if (is_lossless(priority)) {
        const std::uint8_t before = intake_.overfull();
        const bool fits = intake_.take_lossless(priority, packet.size);
        if (intake_.overfull() != before) {
            ask_peer(priority, packet.cause);
            collect_when_due();
        }
        if (fits) {
            return true;
        }
    } else if (is_on_switch() || packet.size <= intake_.pool().free()) {
        // A switch decides once it knows the frame's queue.
        intake_.take_lossy(priority, packet.size);
        return true;
    }
    ++counters_.receive_discards;
    lose(packet, priority, is_lossless(priority) ? Loss::HeadroomFull : Loss::AdapterFull);
    return false;
}

void EthernetMac::release(std::uint8_t priority, std::uint32_t bytes, Time time) {
    if (time <= node_.now()) {
        give_back(priority, bytes);
        return;
    }
    auto place = leaving_.end();
    while (place != leaving_.begin() && std::prev(place)->time > time) {
        --place;
    }
    leaving_.insert(place, {time, bytes, priority});
    collect_when_due();
}

void EthernetMac::prefetch_releases(unsigned step) const {
    if (step == 0) {
        prefetch(&leaving_);
    } else {
        prefetch(leaving_.data());
        prefetch(leaving_.data() + leaving_.size());
    }
}

void EthernetMac::give_back(std::uint8_t priority, std::uint32_t bytes) {
    const std::uint8_t before = intake_.overfull();
    intake_.give_back(priority, bytes);
    if (intake_.overfull() != before) {
        ask_peer(priority, {});
    }
}

void EthernetMac::collect_leaving() {
    std::size_t gone = 0;
    for (; gone < leaving_.size() && leaving_[gone].time <= node_.now(); ++gone) {
        give_back(leaving_[gone].priority, leaving_[gone].bytes);
    }
    leaving_.erase(leaving_.begin(), leaving_.begin() + static_cast<std::ptrdiff_t>(gone));
}

/// While the peer is paused, no frame comes in whose arrival would collect them.
void EthernetMac::collect_when_due() {
    if (has_collection_timer_ || intake_.overfull() == 0 || leaving_.empty()) {
        return;
    }
    has_collection_timer_ = true;
    node_.engine().at(std::max(node_.now(), leaving_.front().time), [this] {
        has_collection_timer_ = false;
        collect_leaving();
        collect_when_due();
    });
}

std::uint64_t EthernetMac::held_bytes(std::uint8_t priority) const {
    std::uint64_t held = intake_.held(priority);
    for (const Leaving& frame : leaving_) {
        held -= frame.priority == priority && frame.time <= node_.now() ? frame.bytes : 0;
    }
    return held;
}

} // namespace rdmalab::sim
