#include "sim/adapter/adapter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace rdmalab::sim {
namespace {

/// Small packets fill the pipeline too.
std::uint64_t weight_of(const Packet& packet) {
    constexpr std::uint64_t typical_headers = 32;
    return packet.payload.size() + typical_headers;
}

} // namespace

Transmitter::Transmitter(Adapter& adapter, Port& port)
    : adapter_(adapter), port_(port),
      bytes_ahead_(static_cast<std::uint32_t>(
          std::min<std::uint64_t>(adapter.datapath().bytes_ahead(), UINT32_MAX))) {}

Transmitter::Feed& Transmitter::feed(std::uint8_t lane) {
    if (lane >= feeds_.size()) {
        feeds_.resize(lane + 1U);
    }
    return feeds_[lane];
}

void Transmitter::join_round(std::uint8_t lane, Qpn qp) {
    feed(lane).round.push_back(qp);
    waiting_ = static_cast<std::uint16_t>(waiting_ | 1U << lane);
}

void Transmitter::note_if_empty(std::size_t lane) {
    if (feeds_[lane].round.empty()) {
        waiting_ = static_cast<std::uint16_t>(waiting_ & ~(1U << lane));
    }
}

void Transmitter::wake(QueuePair& qp) {
    if (!std::exchange(qp.scheduled, true)) {
        join_round(port_.lane_for(qp.service_level()), qp.number());
        resume();
    }
}

bool Transmitter::withdraw(QueuePair& qp) {
    if (!std::exchange(qp.scheduled, false)) {
        return false;
    }
    for (std::size_t lane = 0; lane < feeds_.size(); ++lane) {
        feeds_[lane].round.erase_if([&](Qpn number) { return number == qp.number(); });
        note_if_empty(lane);
    }
    return true;
}

std::optional<std::uint8_t> Transmitter::next_lane() const {
    constexpr int lanes = 16;
    const int first = last_lane_ + 1;
    for (unsigned rest = std::rotr(waiting_, first); rest != 0; rest &= rest - 1) {
        const auto lane = static_cast<std::uint8_t>((first + std::countr_zero(rest)) % lanes);
        const std::uint64_t ahead = feeds_[lane].pipeline_bytes + port_.queued_bytes(lane);
        if (ahead < bytes_ahead_) {
            return lane;
        }
    }
    return std::nullopt;
}

void Transmitter::resume() {
    if (!pump_due_ && next_lane()) {
        pump_due_ = true;
        adapter_.engine().at(std::max(adapter_.now(), next_turn_), Turn{this});
    }
}

void Transmitter::pump() {
    while (const auto lane = next_turn_ <= adapter_.now() ? next_lane() : std::nullopt) {
        last_lane_ = *lane;
        QueuePair* qp = adapter_.objects().qps.find(feeds_[*lane].round.front());
        feeds_[*lane].round.pop_front();
        note_if_empty(*lane);
        if (qp == nullptr) {
            continue;
        }
        if (PacketPtr packet = qp->next_packet()) {
            join_round(port_.lane_of(*packet), qp->number());
            next_turn_ = launch(std::move(packet), qp);
            note_trail(*qp);
        } else {
            qp->scheduled = false;
        }
    }
    pump_due_ = false;
    resume();
}

Time Transmitter::launch(PacketPtr packet, QueuePair* sender) {
    Datapath& datapath = adapter_.datapath();
    const Profile& profile = datapath.profile();
    const Time now = adapter_.now();
    const Datapath::Turn turn =
        datapath.process_outgoing(sender != nullptr ? &sender->context : nullptr);
    const Duration reading = packet->from_memory ? datapath.last_payload_read() - now : Duration{};

    const std::uint8_t lane = port_.lane_of(*packet);
    Feed& into = feed(lane);
    // A lane's packets leave in the order in which they were made, so an ACK never passes a READ
    // response.
    into.last_ready = std::max(into.last_ready, turn.done + reading + profile.transmit_pipeline);
    into.pipeline_bytes += weight_of(*packet);
    adapter_.engine().at(into.last_ready, Delivery{this, &port_, packet.release(), lane});
    return std::max(turn.free, now + reading - profile.dma_read);
}

void Transmitter::deliver(PacketPtr packet, std::uint8_t lane) {
    feeds_[lane].pipeline_bytes -= weight_of(*packet);
    if (wire::transport_of(packet->bth().opcode) == QpType::Rc) {
        adapter_.send(port_, std::move(packet));
    } else {
        const Leaving sent{packet->provenance.requester.qp, packet->provenance.request,
                           packet->cause};
        adapter_.send(port_, std::move(packet));
        // No ACK will come, so the packet counts as sent when the link has had time for its queue.
        // Any sooner, and a stream of completions would outrun the link.
        const std::uint64_t queued = port_.queued_bytes(lane);
        if (queued == 0 && leaving_.empty()) {
            tell_sent(sent);
        } else {
            leaving_.push_back(sent);
            adapter_.engine().after(port_.data_rate().time_for(queued), [this] {
                tell_sent(leaving_.front());
                leaving_.pop_front();
            });
        }
    }
    resume();
}

void Transmitter::tell_sent(const Leaving& packet) {
    if (QueuePair* sender = adapter_.objects().qps.find(packet.qp)) {
        sender->requester().on_sent(packet.request, packet.cause);
    }
}

} // namespace rdmalab::sim
