// Selective repeat, after IRN (Mittal et al., "Revisiting Network Support for RDMA", SIGCOMM 2018).
// The responder keeps what comes after a gap, and answers each such packet with a sequence NAK that
// names it. The requester sends again only what is missing, and does so once: a lost resend waits
// for the ACK timeout. A READ's lost responses are asked for by a READ of just those bytes.

#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/operations.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

// ---- The requester.

Requester::Work& Requester::work_at(Sequence sequence) {
    const auto found = std::ranges::partition_point(
        queue_, [&](const Work& work) { return work.begun && work.end <= sequence; });
    require(found != queue_.end());
    return *found;
}

void Requester::on_selective_response(Packet& packet, Sequence sequence) {
    auto& [requests, responses] = *scoreboards_;
    const wire::Aeth& aeth = packet.headers.transport.aeth;
    const bool has_data = wire::info_of(packet.bth().opcode).message != wire::Message::Acknowledge;
    const bool is_refusal = !has_data && aeth.kind != wire::Aeth::Kind::Ack;
    const bool is_gap = is_refusal && aeth.kind == wire::Aeth::Kind::Nak &&
                        aeth.code == number_of(wire::Nak::Sequence);

    // Answers leave in order, so each shows that all before it were carried out and answered.
    const Sequence answered = is_refusal ? sequence : sequence + 1;
    responses.expect(answered);
    requests.raise_floor(has_data ? std::min(work_at(sequence).end, sent_) : answered);
    if (has_data && responses.first_missing(sequence) == sequence) {
        if (!place_data(work_at(sequence), packet, sequence)) {
            return;
        }
        responses.mark({sequence, sequence + 1});
    } else if (is_gap) {
        note_kept(sequence, Psn{aeth.msn});
    }
    resend_cause_ = packet.cause;
    catch_up(packet.cause);
    // A refusal ends a request only once all before it have ended.
    if (is_refusal && !is_gap && sequence == acknowledged_ && !queue_.empty()) {
        on_refusal(packet);
    }
    qp_.wake();
}

void Requester::note_kept(Sequence expected, Psn kept) {
    const std::int32_t ahead = kept - psn_of(expected);
    if (const Sequence sequence = expected + ahead; ahead > 0 && sequence < sent_) {
        scoreboards_->requests.mark(packet_at(work_at(sequence), sequence));
    }
}

/// A SEND's or a WRITE's packet is done once the responder has carried it out, and a READ or an
/// atomic once its responses have come.
void Requester::catch_up(Cause cause) {
    auto& [requests, responses] = *scoreboards_;
    Sequence reached = acknowledged_;
    for (auto work = queue_.begin(); work != queue_.end() && work->begun; ++work) {
        const Sequence done = info_of(work->request.operation).reads()
                                  ? responses.first_missing(reached)
                                  : requests.floor();
        reached = std::max(reached, std::min(done, work->end));
        if (reached < work->end) {
            break;
        }
    }
    if (reached > acknowledged_) {
        responses.raise_floor(reached);
        advance(reached, cause);
    }
}

/// After a timeout, all that is not known to have arrived is taken for lost.
void Requester::reopen_gaps() {
    auto& [requests, responses] = *scoreboards_;
    requests.expect(sent_);
    requests.rewind();
    responses.expect(requests.floor());
    responses.rewind();
}

PacketPtr Requester::next_repair() {
    auto& [requests, responses] = *scoreboards_;
    while (const auto gap = responses.next_gap()) {
        Work& work = work_at(gap->begin);
        const Stretch lost{gap->begin, std::min(gap->end, work.end)};
        responses.pass(lost.end);
        if (info_of(work.request.operation).reads() && !work.failure) {
            return make_packet(work, lost);
        }
    }
    while (const auto gap = requests.next_gap()) {
        Work& work = work_at(gap->begin);
        const Stretch lost = packet_at(work, gap->begin);
        requests.pass(lost.end);
        if (PacketPtr packet = work.failure ? nullptr : make_packet(work, lost)) {
            return packet;
        }
        retire(resend_cause_);
    }
    return nullptr;
}

// ---- The responder.

void Responder::keep(Packet& packet) {
    Adapter& adapter = qp_.adapter();
    const Psn psn = packet.bth().psn;
    if (kept_.size() >= selective_window) {
        drop_ahead(packet);
        return;
    }
    if (packet.provenance.oldest) {
        // Nothing before it is missing: the two ends count differently.
        adapter.world().note_loss(
            packet, adapter.report(explain_gap(packet), packet.cause, qp_.name().key()));
    } else if (kept_.empty()) {
        adapter.report({.id = "kept-after-gap",
                        .details = {{"qp", qp_.number()}, {"psn", psn}, {"expected", expected_}},
                        .severity = Severity::Note},
                       packet.cause, qp_.name().key());
    }
    const auto place = std::ranges::partition_point(
        kept_, [&](const PacketPtr& other) { return other->bth().psn - psn < 0; });
    if (place == kept_.end() || (*place)->bth().psn != psn) {
        kept_.insert(place, adapter.world().packets.copy(packet));
    }
    Answer nak = sequence_nak(packet);
    nak.aeth.msn = psn.value();
    send(std::move(nak));
}

/// One ACK serves the packet that filled a gap, and all that were waiting for it.
void Responder::fill_gap(Packet& packet) {
    bool is_accepted = accept(packet);
    while (is_accepted && !kept_.empty() && kept_.front()->bth().psn - expected_ <= 0) {
        const PacketPtr next = kept_.take_front();
        is_accepted = next->bth().psn != expected_ || accept(*next);
    }
    if (is_accepted) {
        acknowledge_all(packet);
    }
}

/// What is asked for again goes before the answers that are waiting, and those all stay.
void Responder::repeat_selectively(Answer again) {
    const auto end_of = [&](const Answer& answer) {
        return answer.psn +
               static_cast<std::uint32_t>(packets_for(answer.source.length, qp_.mtu()));
    };
    // After a timeout the requester also asks for responses that have yet to be sent.
    for (const Answer& waiting : answers_) {
        if (waiting.message == wire::Message::ReadResponse && end_of(again) - waiting.psn > 0 &&
            end_of(again) - end_of(waiting) <= 0) {
            if (waiting.psn - again.psn <= 0) {
                return;
            }
            again.source.length = static_cast<std::uint32_t>(waiting.psn - again.psn) * qp_.mtu();
        }
    }
    answers_.insert(std::ranges::find(answers_, false, &Answer::repeated), std::move(again));
    qp_.wake();
}

} // namespace rdmalab::sim
