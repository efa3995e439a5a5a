#include "sim/adapter/adapter.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

/// Enough to cover a PCIe round trip at the fastest rate.
constexpr std::uint64_t bytes_prepared_ahead = std::uint64_t{32} << 10U;

/// Small packets fill the pipeline too.
std::uint64_t weight_of(const Packet& packet) {
    constexpr std::uint64_t typical_headers = 32;
    return packet.payload.size() + typical_headers;
}

} // namespace

void Transmitter::wake(QueuePair& qp) {
    if (!std::exchange(qp.scheduled, true)) {
        round_.push_back(qp.number());
        resume();
    }
}

bool Transmitter::has_room() const {
    return pipeline_bytes_ + port_.queued_bytes() < bytes_prepared_ahead;
}

void Transmitter::resume() {
    if (!pump_due_ && !round_.empty() && has_room()) {
        pump_due_ = true;
        adapter_.engine().at(std::max(adapter_.now(), adapter_.read_bus_free()),
                             [this] { pump(); });
    }
}

void Transmitter::pump() {
    while (!round_.empty() && has_room() && adapter_.read_bus_free() <= adapter_.now()) {
        QueuePair* qp = adapter_.objects().qps.find(round_.front());
        round_.pop_front();
        if (qp == nullptr) {
            continue;
        }
        if (PacketPtr packet = qp->next_packet()) {
            round_.push_back(qp->number());
            launch(std::move(packet));
        } else {
            qp->scheduled = false;
        }
    }
    pump_due_ = false;
    resume();
}

void Transmitter::launch(PacketPtr packet) {
    const Profile& profile = adapter_.profile();
    const Time read = adapter_.occupy_read_bus(packet->from_memory ? packet->payload.size() : 0);
    // Packets leave in the order in which they were made, so an ACK never passes a READ response.
    last_ready_ = std::max(last_ready_, read + profile.transmit_pipeline +
                                            (packet->from_memory ? profile.dma_read : Duration{}));
    pipeline_bytes_ += weight_of(*packet);
    adapter_.engine().at(last_ready_,
                         [this, ready = packet.release()] { deliver(PacketPtr(ready)); });
}

void Transmitter::deliver(PacketPtr packet) {
    pipeline_bytes_ -= weight_of(*packet);
    const bool is_reliable = wire::transport_of(packet->bth().opcode) == QpType::Rc;
    QueuePair* sender =
        is_reliable ? nullptr : adapter_.objects().qps.find(packet->provenance.requester.qp);
    const std::uint64_t request = packet->provenance.request;
    const Cause cause = packet->cause;
    adapter_.send(port_, std::move(packet));
    if (sender != nullptr) {
        sender->requester().on_sent(request, cause);
    }
    resume();
}

} // namespace rdmalab::sim
