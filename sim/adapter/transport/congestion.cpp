#include "sim/adapter/transport/congestion.hpp"

#include "core/fabric/nic_settings.hpp"
#include "core/wire/frame_codec.hpp"
#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/dcqcn.hpp"

#include <cmath>

namespace rdmalab::sim {

Congestion::Congestion(QueuePair& qp) : qp_(qp) {}

Congestion::~Congestion() = default;

bool Congestion::is_enabled() const {
    const fabric::Node& adapter = qp_.adapter().description();
    return qp_.path() != nullptr && nic_settings(adapter).ecn && congestion_settings(adapter).dcqcn;
}

void Congestion::on_marked(const Packet& packet) {
    Adapter& adapter = qp_.adapter();
    // Slowing the sender of a bare acknowledgement would relieve nothing.
    if (adapter.now() < next_cnp_ ||
        wire::info_of(packet.bth().opcode).message == wire::Message::Acknowledge || !is_enabled()) {
        return;
    }
    const fabric::CongestionSettings settings = congestion_settings(adapter.description());
    next_cnp_ = deadline_after(adapter.now(), settings.min_time_between_cnps);
    PacketPtr cnp = qp_.make_packet(std::nullopt);
    cnp->headers.transport = wire::cnp_for(cnp->bth().dest_qp, cnp->bth().pkey);
    cnp->cause = packet.cause;
    // It has a priority of its own, so that it does not wait behind the data.
    if (auto& frame = cnp->frame) {
        frame->ip.dscp = settings.cnp_dscp;
        if (frame->tag) {
            frame->tag->priority = settings.cnp_dscp / 8;
        }
    }
    ++adapter.world().counters.cnps;
    qp_.send_at_once(std::move(cnp));
}

void Congestion::on_cnp(const Packet& packet) {
    if (!is_enabled()) {
        return;
    }
    const Adapter& adapter = qp_.adapter();
    if (!reaction_) {
        reaction_ =
            std::make_unique<ReactionPoint>(congestion_settings(adapter.description()),
                                            1000 * qp_.port().data_rate().gbps(), adapter.now());
    }
    ++cnps_received_;
    cause_ = packet.cause;
    reaction_->on_cnp(adapter.now());
    tell_news();
}

bool Congestion::has_waited() {
    const Time now = qp_.adapter().now();
    const Time chance = reaction_->next_chance(now);
    tell_news();
    if (chance > now && (waking_ <= now || chance < waking_)) {
        waking_ = chance;
        qp_.at(chance, [](QueuePair& qp) { qp.wake(); });
    }
    return chance <= now;
}

void Congestion::count_sent(const Packet& packet) {
    if (packet.frame && reaction_->is_limiting()) {
        reaction_->on_sent(
            qp_.adapter().now(),
            wire::frame_size(*packet.frame, packet.headers.transport, packet.payload.size()) +
                wire::frame_spacing);
        tell_news();
    }
}

void Congestion::tell_news() {
    if (const auto step = reaction_->take_news(); step && qp_.adapter().listening()) {
        const auto whole = [](double value) {
            return static_cast<std::uint32_t>(std::lround(value));
        };
        qp_.adapter().emit(cause_, trace::RateChanged{qp_.number(), whole(reaction_->rate()),
                                                      whole(reaction_->target()),
                                                      whole(1024 * reaction_->alpha()), *step});
    }
}

void Congestion::reset() {
    reaction_.reset();
}

} // namespace rdmalab::sim
