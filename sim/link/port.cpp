#include "sim/link/port.hpp"

#include "sim/link/node.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {
namespace {

std::uint32_t blocks_of(const Packet& packet) {
    return (packet.size + Port::block_size - 1) / Port::block_size;
}

} // namespace

void Port::connect(Port& a, Port& b, const fabric::Link& link) {
    for (auto [end, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
        end->peer_ = other;
        end->rate_ = link.rate;
        end->data_rate_ = link.rate.data_rate();
        end->delay_ = link.delay;
        end->state_ = PortState::Init;
    }
}

void Port::set_link(bool up) {
    if (peer_ == nullptr || up == (state_ != PortState::Down)) {
        return;
    }
    auto& cuts = node_.world().cuts;
    std::erase_if(cuts, [&](const Port* cut) { return cut == this || cut == peer_; });
    if (!up) {
        cuts.push_back(this);
    }
    for (Port* end : {this, peer_}) {
        end->went_down_ = up ? end->went_down_ : node_.now();
        end->state_ = up ? PortState::Init : PortState::Down;
        end->node_.emit({}, trace::PortChanged{end->number_, end->state_, end->lid()});
    }
    for (Port* end : {this, peer_}) {
        for (PacketQueue* queue : {&end->management_, &end->data_}) {
            while (!queue->empty()) {
                end->discard(queue->pop());
            }
        }
        end->queued_bytes_ = 0;
        end->node_.link_changed(*end);
    }
}

void Port::configure(const Address& address, PortState state) {
    const bool state_changed = std::exchange(state_, state) != state;
    if (std::exchange(address_, address).lid != address.lid || state_changed) {
        node_.emit({}, trace::PortChanged{number_, state_, lid()});
    }
    if (state_changed && state == PortState::Active) {
        node_.on_port_active(*this);
    }
}

Problem Port::explain_cut() const {
    return {.id = "link-down",
            .details = {{"node", node_.name()},
                        {"port", number_},
                        {"peer", peer_->node_.name()},
                        {"when", went_down_}},
            .severity = Severity::Warning};
}

void Port::discard(PacketPtr packet) {
    Problem problem{.id = "port-not-active",
                    .details = {{"node", node_.name()}, {"port", number_}},
                    .severity = Severity::Warning};
    if (peer_ == nullptr) {
        problem.id = "no-cable";
    } else if (went_down_ != Time::min()) {
        problem = explain_cut();
        // Losing management packets is how the subnet manager finds out.
        problem.severity = packet->is_management() ? Severity::Note : Severity::Warning;
    } else {
        problem.details.emplace_back("state", state_);
    }
    node_.drop(*packet, std::move(problem));
}

void Port::enqueue(PacketPtr packet) {
    if (packet->is_management() ? state_ == PortState::Down : state_ != PortState::Active) {
        discard(std::move(packet));
        return;
    }
    queued_bytes_ += packet->size;
    (packet->is_management() ? management_ : data_).push(std::move(packet));
    pump();
}

void Port::pump() {
    const Time now = node_.now();
    while (!management_.empty() || !data_.empty()) {
        if (busy_until_ > now) {
            pump_at(busy_until_);
            return;
        }
        if (!management_.empty()) {
            transmit(management_.pop());
            continue;
        }
        // Cut-through onto a faster link must not run out of bits that have yet to arrive.
        const Time earliest = data_.front().tail - data_rate_.time_for(data_.front().size);
        if (earliest > now) {
            pump_at(earliest);
            return;
        }
        if (!take_credits(data_.front())) {
            return;
        }
        transmit(data_.pop());
    }
}

void Port::pump_at(Time time) {
    if (time < next_pump_) {
        next_pump_ = time;
        node_.engine().at(time, [this] {
            if (next_pump_ == node_.now()) {
                next_pump_ = forever;
                pump();
            }
        });
    }
}

bool Port::take_credits(const Packet& packet) {
    auto refund = refunds_.begin();
    for (; refund != refunds_.end() && refund->time <= node_.now(); ++refund) {
        credits_ += refund->blocks;
    }
    refunds_.erase(refunds_.begin(), refund);
    require(credits_ <= buffer_blocks);

    const std::uint32_t needed = blocks_of(packet);
    if (credits_ >= needed) {
        credits_ -= needed;
        stalled_ = false;
        return true;
    }
    if (!std::exchange(stalled_, true)) {
        ++node_.world().counters.credit_stalls;
        node_.emit(packet.cause, trace::CreditStall{number_, needed, credits_});
    }
    if (!refunds_.empty()) {
        pump_at(refunds_.front().time);
    }
    return false;
}

std::uint32_t Port::credits() const {
    std::uint32_t total = credits_;
    for (const Refund& refund : refunds_) {
        total += refund.blocks;
    }
    return total;
}

void Port::vacate(Packet& packet, Time time) {
    const Port* holder = std::exchange(packet.ingress, nullptr);
    if (holder == nullptr) {
        return;
    }
    Port& sender = *holder->peer_;
    time += sender.delay_;
    if (!sender.refunds_.empty()) {
        time = std::max(time, sender.refunds_.back().time);
    }
    sender.refunds_.push_back({time, blocks_of(packet)});
    if (sender.stalled_) {
        sender.pump_at(time);
    }
}

void Port::transmit(PacketPtr packet) {
    const Time now = node_.now();
    const Duration duration = data_rate_.time_for(packet->size);
    const bool is_data = !packet->is_management();
    const bool is_own = !packet->has_left_source;
    busy_until_ = now + duration;
    queued_bytes_ -= packet->size;
    vacate(*packet, busy_until_);

    Counters& counters = node_.world().counters;
    ++(is_data ? counters.data_packet_hops : counters.management_packet_hops);
    if (is_own) {
        node_.announce(*packet);
    }
    packet->cause =
        node_.emit(packet->cause, trace::PacketHop{.packet = packet->id,
                                                   .from = {node_.id(), number_},
                                                   .to = {peer_->node_.id(), peer_->number_},
                                                   .duration = duration,
                                                   .delay = delay_});
    packet->ingress = is_data ? peer_ : nullptr;
    packet->tail = busy_until_ + delay_;
    const auto latency = peer_->node_.cut_through_latency();
    const Time arrival = latency && is_data ? now + delay_ + *latency : packet->tail;
    node_.engine().at(arrival, [to = peer_, moving = packet.release(), now] {
        to->arrive(PacketPtr(moving), now);
    });
    if (is_own) {
        node_.on_room(*this);
    }
}

void Port::arrive(PacketPtr packet, Time sent) {
    if (packet->fate == Packet::Fate::Lost) {
        node_.drop(*packet, packet->fault);
    } else if (sent <= went_down_ || (!packet->is_management() && state_ < PortState::Armed)) {
        discard(std::move(packet));
    } else {
        node_.receive(*this, std::move(packet));
    }
}

} // namespace rdmalab::sim
