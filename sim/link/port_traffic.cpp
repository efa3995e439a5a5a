// A packet's way through a port: admitted to a lane, chosen, sent, and taken in by the peer.

#include "sim/link/link.hpp"
#include "sim/link/mac.hpp"
#include "sim/link/node.hpp"
#include "sim/link/pkey_refusals.hpp"
#include "sim/link/silicon.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {
namespace {

/// The counters of data leave out the VCRC, and what is left is whole words.
std::uint32_t words_of(const Packet& packet) {
    return packet.size / 4;
}

/// The size settles it for most packets, whose payload is then not fetched from memory.
bool exceeds(const Packet& packet, Mtu mtu) {
    constexpr std::uint32_t least_overhead = 26;
    return packet.size > bytes_in(mtu) + least_overhead && packet.payload.size() > bytes_in(mtu);
}

/// Returns whether any are left, to hold the place in the buffer that they shared.
bool leave_twins(Packet& packet) {
    Packet* const next = std::exchange(packet.twin, nullptr);
    if (next == nullptr) {
        return false;
    }
    Packet* previous = next;
    while (previous->twin != &packet) {
        previous = previous->twin;
    }
    previous->twin = previous == next ? nullptr : next;
    return true;
}

} // namespace

void Port::enqueue(PacketPtr packet, PortNumber input) {
    if (is_ethernet_) {
        enqueue_frame(std::move(packet));
        return;
    }
    if (packet->is_management()) {
        enqueue_management(std::move(packet));
        return;
    }
    const std::uint8_t number = lane_for(packet->headers.lrh.service_level, input);
    if (!admit(*packet, number, input)) {
        return;
    }
    Lane& lane = open_lane(number);
    const bool is_first = lane.queue.empty();
    if (is_first) {
        lane.blocked_by.reset();
    } else if (lane.blocked_by) {
        node_.world().note_loss(*packet, *lane.blocked_by);
    }
    note_traffic();
    queued_bytes_ += packet->size;
    lane.queued_bytes += packet->size;
    lane.queue.push(std::move(packet));
    if (is_first) {
        lane.is_used = true;
        lane.head_since = node_.now();
        pump();
        watch(lanes_[number]);
    }
}

void Port::enqueue_frame(PacketPtr packet) {
    if (state_ == PortState::Active) {
        mac_->enqueue(std::move(packet));
    } else {
        discard(*packet, explain_not_ready(*packet));
    }
}

std::uint64_t Port::queued_in_mac(std::uint8_t priority) const {
    return mac_->queued_bytes(priority);
}

void Port::note_traffic() {
    World& world = node_.world();
    if (!has_had_data_) [[unlikely]] {
        has_had_data_ = true;
        world.data_ports.push_back(this);
        busy_before_data_ = serializer_.busy(node_.now());
    }
    if (!is_sampled_ && world.sampler.is_on()) {
        world.sampler.add(*this);
    }
}

void Port::enqueue_management(PacketPtr packet) {
    if (state_ == PortState::Down) {
        discard(*packet, explain_not_ready(*packet));
    } else if (queued_bytes_ == 0 && serializer_.free_at() <= node_.now()) {
        transmit(std::move(packet), wire::management_lane);
    } else if (queued_management_ >= management_buffer && node_.is_switch()) {
        overflow(std::move(packet));
    } else {
        ++queued_management_;
        queued_bytes_ += packet->size;
        management_.push(std::move(packet));
        pump();
    }
}

void Port::overflow(PacketPtr packet) {
    count(&PortCounters::vl15_dropped);
    node_.drop(*packet,
               {.id = "vl15-overflow", .details = {{"end", name()}}, .severity = Severity::Note});
}

bool Port::admit(Packet& packet, std::uint8_t lane, PortNumber input) {
    const auto refuse = [&](std::string_view id, std::vector<trace::Detail> details) {
        details.emplace_back("end", name());
        node_.drop(packet,
                   {.id = id, .details = std::move(details), .severity = Severity::Warning});
    };
    if (state_ != PortState::Active) {
        discard(packet, explain_not_ready(packet));
    } else if (lane >= settings_.operational_lanes) {
        // In a switch, finding the lane is part of the relay.
        if (node_.is_switch()) {
            node_.port(input).count(&PortCounters::rcv_switch_relay_errors);
        } else {
            count(&PortCounters::xmit_discards);
        }
        refuse("no-lane", {{"sl", packet.headers.lrh.service_level},
                           {"lane", lane},
                           {"lanes", settings_.operational_lanes}});
    } else if (exceeds(packet, settings_.neighbor_mtu)) {
        count(&PortCounters::xmit_discards);
        refuse("over-link-mtu",
               {{"payload", packet.payload.size()}, {"mtu", settings_.neighbor_mtu}});
    } else if (settings_.enforce_outbound && node_.is_switch() &&
               !pkeys_.match(packet.bth().pkey)) {
        count(&PortCounters::xmit_constraint_errors);
        node_.drop(packet, explain_outbound_key(*this, packet));
        node_.note_violation(*this, packet, Violation::PKey);
    } else if (lane < lanes_.size() && node_.now() < lanes_[lane].discarding_until) {
        discard_for_waiting(lanes_[lane], packet, "lane-stalled");
    } else {
        return true;
    }
    return false;
}

void Port::discard(Packet& packet, Problem problem) {
    count(&PortCounters::xmit_discards);
    node_.drop(packet, std::move(problem));
}

Problem Port::explain_not_ready(const Packet& packet) const {
    Problem problem{.id = "port-not-active",
                    .details = {{"node", node_.name()}, {"port", number_}},
                    .severity = Severity::Warning};
    if (link_ == nullptr) {
        problem.id = "no-cable";
    } else if (went_down_ != Time::min() || state_ == PortState::Down) {
        problem = link_->explain_down(*this);
        // Losing management packets is how the subnet manager finds out.
        problem.severity = packet.is_management() ? Severity::Note : Severity::Warning;
    } else {
        problem.details.emplace_back("state", state_);
    }
    return problem;
}

void Port::discard_queued() {
    const auto lose = [&](const PacketPtr& packet) {
        discard(*packet, explain_not_ready(*packet));
    };
    if (is_ethernet_) {
        mac_->on_link_down();
    }
    while (!management_.empty()) {
        lose(pop_management());
    }
    for (Lane& lane : lanes_) {
        while (!lane.queue.empty()) {
            lose(pop(lane));
        }
        lane.blocked_by.reset();
        lane.timeouts_in_a_row = 0;
    }
    set_stalled(false);
}

Duration Port::busy_time() const {
    return serializer_.busy(node_.now()) - busy_before_data_;
}

Lane& Port::open_lane(std::uint8_t lane) {
    if (lane >= lanes_.size()) [[unlikely]] {
        const auto newest = peer_->supported_.generations.best().value_or(rate_.generation);
        const std::uint32_t given = link_->description().credits / 64;
        const Lane fresh{.credits = Credits(given != 0 ? given : silicon_of(newest).buffer_blocks)};
        if (lane == 0) {
            only_lane_ = fresh;
            lanes_ = {&only_lane_, 1};
        } else {
            if (lanes_.size() == 1) {
                several_lanes_.push_back(std::move(only_lane_));
            }
            several_lanes_.resize(lane + 1U, fresh);
            lanes_ = several_lanes_;
        }
    }
    return lanes_[lane];
}

PacketPtr Port::pop(Lane& lane) {
    PacketPtr packet = lane.queue.pop();
    queued_bytes_ -= packet->size;
    lane.queued_bytes -= packet->size;
    lane.stalled = false;
    lane.head_since = node_.now();
    watch(lane);
    return packet;
}

PacketPtr Port::pop_management() {
    PacketPtr packet = management_.pop();
    --queued_management_;
    queued_bytes_ -= packet->size;
    return packet;
}

void Port::pump() {
    if (is_ethernet_) {
        return; // A timer from before the mode changed.
    }
    const Time now = node_.now();
    while (queued_bytes_ != 0) {
        if (serializer_.free_at() > now) {
            pump_at(serializer_.free_at());
            return;
        }
        if (!management_.empty()) {
            transmit(pop_management(), wire::management_lane);
            continue;
        }
        Lane* lane = choose_lane();
        if (lane == nullptr) {
            set_stalled(std::ranges::any_of(lanes_, &Lane::stalled));
            return;
        }
        lane->blocked_by.reset();
        lane->timeouts_in_a_row = 0;
        PacketPtr packet = pop(*lane);
        if (packet->fate == Packet::Fate::Marked && packet->tail <= now) {
            // Its VCRC came in time, so the switch need not pass it on.
            node_.drop_damaged(*packet);
        } else {
            lane->credits.take(blocks_of(*packet));
            transmit(std::move(packet), number_of_lane(*lane));
        }
    }
    set_stalled(false);
}

/// If not, it sees to it that the port looks again when that may have changed.
bool Port::can_start(Lane& lane) {
    if (lane.queue.empty()) {
        return false;
    }
    const Time now = node_.now();
    const Packet& packet = lane.queue.front();
    // Cut-through onto a faster link must not run out of bits that have yet to arrive.
    const Time earliest = packet.tail - serializer_.rate().time_for(packet.size + framing_bytes);
    if (earliest > now) {
        pump_at(earliest);
        return false;
    }
    const std::uint32_t needed = blocks_of(packet);
    if (lane.credits.cover(needed, now)) {
        lane.stalled = false;
        return true;
    }
    if (!std::exchange(lane.stalled, true)) {
        ++node_.world().counters.credit_stalls;
        if (node_.listening()) {
            node_.emit(packet.cause,
                       trace::CreditStall{number_, needed, lane.credits.available(now),
                                          number_of_lane(lane)});
        }
    }
    pump_at(lane.credits.next_return());
    return false;
}

Lane* Port::choose_lane() {
    if (lanes_.size() == 1 && !tables_) {
        return can_start(lanes_.front()) ? &lanes_.front() : nullptr;
    }
    Arbiter::Offers offers{};
    for (Lane& lane : lanes_) {
        offers[number_of_lane(lane)] = can_start(lane) ? blocks_of(lane.queue.front()) : 0;
    }
    const auto chosen = tables().arbiter.choose(offers, settings_.high_limit);
    return chosen ? &lanes_[*chosen] : nullptr;
}

void Port::vacate(Packet& packet, Time time) {
    const Port* holder = std::exchange(packet.ingress, nullptr);
    const auto priority = std::exchange(packet.held_at, std::nullopt);
    if (holder == nullptr || leave_twins(packet)) {
        return;
    }
    if (priority) {
        holder->mac_->release(*priority, packet.size, time);
        return;
    }
    Port& sender = *holder->peer_;
    Lane& lane = sender.lanes_[packet.headers.lrh.lane];
    time += sender.serializer_.delay();
    lane.credits.give_back(blocks_of(packet), time, holder->node_.now());
    if (lane.stalled) {
        sender.pump_at(time);
    }
}

void Port::transmit(PacketPtr packet, std::uint8_t lane) {
    const Time now = node_.now();
    const bool is_data = lane != wire::management_lane;
    const bool is_own = !packet->has_left_source;
    const Duration duration = serializer_.send(now, packet->size + framing_bytes);
    const Duration delay = serializer_.delay();
    set_stalled(false);
    vacate(*packet, now + duration);
    packet->headers.lrh.lane = lane;

    ++counters_.xmit_packets;
    counters_.xmit_data += words_of(*packet);
    counters_.multicast_xmit_packets += is_multicast(packet->headers.lrh.dlid) ? 1 : 0;
    Counters& totals = node_.world().counters;
    ++(is_data ? totals.data_packet_hops : totals.management_packet_hops);
    expose(*packet, lane, duration);
    packet->ingress = is_data ? peer_ : nullptr;
    packet->tail = now + duration + delay;
    const Time arrival = is_data ? arrival_of(*packet, now + delay) : packet->tail;
    deliver(std::move(packet), arrival);
    if (is_own) {
        node_.on_room(*this);
    }
}

void Port::expose(Packet& packet, std::uint8_t lane, Duration duration) {
    if (!packet.has_left_source) {
        node_.announce(packet);
    }
    if (packet.is_traced) {
        packet.cause =
            node_.emit(packet.cause, trace::PacketHop{packet.id, ref(), peer_->ref(), duration,
                                                      serializer_.delay(), lane});
    }
    if (has_bit_errors_) {
        link_->expose(*this, packet);
    }
}

void Port::arrive(PacketPtr packet, Time sent) {
    if (is_ethernet_ && sent > went_down_) {
        mac_->receive(std::move(packet));
        return;
    }
    if (packet->fate == Packet::Fate::Lost) {
        node_.drop(*packet, packet->fault);
        return;
    }
    if (sent <= went_down_ || (!packet->is_management() && state_ < PortState::Armed)) {
        node_.drop(*packet, explain_not_ready(*packet));
        return;
    }
    ++counters_.rcv_packets;
    counters_.rcv_data += words_of(*packet);
    counters_.multicast_rcv_packets += is_multicast(packet->headers.lrh.dlid) ? 1 : 0;
    if (packet->fate == Packet::Fate::Damaged) {
        count(&PortCounters::symbol_errors);
        count(&PortCounters::rcv_errors);
        packet->fate = Packet::Fate::Marked;
    } else if (packet->fate == Packet::Fate::Marked) {
        count(&PortCounters::rcv_remote_physical_errors);
    }
    node_.receive(*this, std::move(packet));
}

} // namespace rdmalab::sim
