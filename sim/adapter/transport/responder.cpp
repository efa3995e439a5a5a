#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/operations.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

using wire::Aeth;
using wire::Message;
using wire::Nak;

void Responder::on_request(Packet& packet) {
    if (!is_expected(packet)) {
        return;
    }
    const Message message = wire::info_of(packet.bth().opcode).message;
    if (!kept_.empty()) {
        fill_gap(packet);
    } else if (accept(packet) && packet.bth().ack_request &&
               (message == Message::Send || message == Message::Write)) {
        acknowledge_all(packet);
    }
}

/// Carries out the packet that is expected, and returns true; or refuses it.
bool Responder::accept(Packet& packet) {
    const wire::OpcodeInfo& info = wire::info_of(packet.bth().opcode);
    if (auto refusal = execute(packet)) {
        refuse(packet, std::move(*refusal));
        return false;
    }
    const bool is_read = info.message == Message::ReadRequest;
    const auto psns = is_read ? packets_for(packet.headers.transport.reth.length, qp_.mtu()) : 1;
    expected_ = packet.bth().psn + static_cast<std::uint32_t>(psns);
    nak_sent_ = false;
    if (info.is_last() && !is_read && qp_.adapter().world().find_hazards) {
        // The program here may see this message by polling, or by watching its memory.
        qp_.owner().known.learn(packet.provenance.known);
        qp_.owner().known.learn(packet.provenance.requester, packet.provenance.request);
    }
    return true;
}

bool Responder::is_expected(Packet& packet) {
    const std::int32_t ahead = packet.bth().psn - expected_;
    if (qp_.type() == QpType::Rc) {
        if (ahead > 0) {
            on_gap(packet);
        } else if (ahead < 0) {
            on_duplicate(packet);
        }
        return ahead == 0;
    }
    // UC never asks again: it gives a broken message up, and goes on with the next that begins.
    if (wire::info_of(packet.bth().opcode).is_first()) {
        incoming_.reset();
        return true;
    }
    if (ahead == 0 && incoming_) {
        return true;
    }
    incoming_.reset();
    qp_.adapter().drop(packet, {.id = "message-broken",
                                .details = {{"qp", qp_.number()}, {"psn", packet.bth().psn}},
                                .severity = Severity::Note});
    return false;
}

void Responder::on_gap(Packet& packet) {
    if (qp_.repeats_selectively()) {
        keep(packet);
        return;
    }
    drop_ahead(packet);
    if (!std::exchange(nak_sent_, true)) {
        send(sequence_nak(packet));
    }
}

Problem Responder::explain_gap(const Packet& packet) const {
    const bool is_first = packet.provenance.oldest;
    return {.id = is_first ? "psn-ahead" : "out-of-sequence",
            .details = {{"qp", qp_.number()}, {"psn", packet.bth().psn}, {"expected", expected_}},
            .severity = is_first ? Severity::Warning : Severity::Note};
}

void Responder::drop_ahead(Packet& packet) {
    Adapter& adapter = qp_.adapter();
    if (packet.provenance.oldest) {
        adapter.drop(packet, explain_gap(packet));
    } else {
        // It only follows a packet that was lost or refused, which stays the root cause.
        adapter.drop(packet, adapter.report(explain_gap(packet), packet.cause, qp_.name().key()));
    }
}

void Responder::on_duplicate(Packet& packet) {
    Adapter& adapter = qp_.adapter();
    const Psn psn = packet.bth().psn;
    const Message message = wire::info_of(packet.bth().opcode).message;
    Problem problem{.id = "duplicate",
                    .details = {{"qp", qp_.number()}, {"psn", psn}, {"expected", expected_}},
                    .severity = Severity::Note};
    if (packet.provenance.repeat) {
        problem.details.emplace_back("packet", label_of(packet));
        adapter.report(std::move(problem), packet.cause, qp_.name().key());
    } else {
        problem.id = "psn-behind";
        problem.severity = Severity::Warning;
        adapter.drop(packet, std::move(problem));
    }

    if (message == Message::ReadRequest) {
        // Going back, the requester will ask again for all that followed, so old answers can go.
        if (!qp_.repeats_selectively()) {
            answers_.erase_if([&](const Answer& old) { return old.psn - psn >= 0; });
        }
        Answer again = answer_to(packet, Message::ReadResponse);
        again.source = packet.headers.transport.reth;
        again.repeated = true;
        if (auto refusal = check_access(Access::RemoteRead, again.source)) {
            refuse(packet, std::move(*refusal));
        } else if (qp_.repeats_selectively()) {
            repeat_selectively(std::move(again));
        } else {
            send(std::move(again));
        }
    } else if (message == Message::CompareSwap || message == Message::FetchAdd) {
        if (const auto saved = std::ranges::find(atomics_, psn, &Answer::psn);
            saved != atomics_.end()) {
            Answer again = *saved;
            again.cause = packet.cause;
            again.repeated = true;
            send(std::move(again));
        }
    } else {
        // Even unasked, as rxe does (IBA C9-105). Otherwise a sender whose last packets are lost
        // each time would never learn that the first have arrived.
        acknowledge_all(packet);
    }
}

void Responder::refuse(Packet& packet, Refusal refusal) {
    Adapter& adapter = qp_.adapter();
    const bool is_reliable = qp_.type() == QpType::Rc;
    // Without acknowledgements, only a fault in the receiver's own request is an error.
    const bool is_own_fault =
        refusal.status == Status::LocalLength || refusal.status == Status::LocalProtection;
    const bool is_fatal = refusal.nak && (is_reliable || is_own_fault);
    refusal.problem.severity = is_fatal ? Severity::Error : Severity::Warning;
    if (is_reliable && !is_fatal) {
        refusal.problem.severity = Severity::Note;
    }
    refusal.problem.caller = receive_ && is_own_fault ? receive_->caller : qp_.creator();
    const FindingId finding = adapter.drop(packet, std::move(refusal.problem));

    if (is_reliable && refusal.answered) {
        Answer nak = answer_to(packet, Message::Acknowledge);
        nak.aeth.kind = refusal.nak ? Aeth::Kind::Nak : Aeth::Kind::RnrNak;
        nak.aeth.code =
            refusal.nak ? number_of(*refusal.nak) : qp_.attributes().min_rnr_timer.value_or(0);
        nak.provenance.refusal = finding;
        adapter.world().counters.rnr_naks += refusal.nak ? 0 : 1;
        nak_sent_ = true;
        send(std::move(nak));
    }
    // RC resumes a message at the packet that found no receive.
    if (!is_reliable || is_fatal || wire::info_of(packet.bth().opcode).is_first()) {
        incoming_.reset();
    }
    if (!is_fatal) {
        return;
    }
    if (receive_) {
        finish_receive({.status = refusal.status}, false, packet.cause);
    } else {
        const bool is_access = refusal.nak == Nak::RemoteAccess;
        qp_.raise(is_access ? AsyncEventType::QpAccessError : AsyncEventType::QpRequestError,
                  packet.cause);
    }
    qp_.fail(finding, packet.cause);
}

Responder::Answer Responder::answer_to(const Packet& packet, Message message) const {
    return {.message = message,
            .psn = packet.bth().psn,
            .aeth = {.msn = msn_},
            .cause = packet.cause,
            .provenance = {.requester = packet.provenance.requester,
                           .request = packet.provenance.request}};
}

Responder::Answer Responder::sequence_nak(const Packet& packet) const {
    Answer nak = answer_to(packet, Message::Acknowledge);
    nak.psn = expected_;
    nak.aeth = {.kind = Aeth::Kind::Nak, .code = number_of(Nak::Sequence), .msn = msn_};
    return nak;
}

void Responder::acknowledge_all(const Packet& packet) {
    Answer ack = answer_to(packet, Message::Acknowledge);
    ack.psn = expected_ - 1U;
    send(std::move(ack));
}

void Responder::send(Answer answer) {
    if (answers_.empty() && answer.message == Message::Acknowledge) {
        qp_.send_at_once(make_packet(answer));
        return;
    }
    const Time ready = answers_.push_back(std::move(answer)).ready;
    if (ready > qp_.adapter().now()) {
        qp_.at(ready, [](QueuePair& qp) { qp.wake(); });
    } else {
        qp_.wake();
    }
}

PacketPtr Responder::next_packet() {
    if (answers_.empty() || answers_.front().ready > qp_.adapter().now()) {
        return nullptr;
    }
    PacketPtr packet = make_packet(answers_.front());
    if (wire::info_of(packet->bth().opcode).is_last()) {
        answers_.pop_front();
    }
    if (packet->provenance.refusal && packet->headers.transport.aeth.kind == Aeth::Kind::Nak) {
        answers_.clear();
        qp_.fail(*packet->provenance.refusal, packet->cause);
    }
    return packet;
}

PacketPtr Responder::make_packet(Answer& answer) {
    PacketPtr packet = qp_.make_packet(std::nullopt);
    packet->cause = answer.cause;
    packet->provenance = answer.provenance;
    auto position = wire::Position::Only;
    if (answer.message == Message::ReadResponse && read_into(*packet, answer)) {
        position = wire::position_of(!std::exchange(answer.begun, true), answer.source.length == 0);
    }
    wire::Transport& transport = packet->headers.transport;
    transport.bth.opcode = wire::opcode_for(QpType::Rc, answer.message, position);
    transport.bth.psn = std::exchange(answer.psn, answer.psn + 1);
    transport.aeth = answer.aeth;
    transport.original = answer.original;
    packet->from_memory = !packet->payload.empty();
    if (answer.message != Message::Acknowledge) {
        packet->provenance.known = qp_.owner().known;
    }
    if (packet->from_memory && !answer.repeated && wire::info_of(transport.bth.opcode).is_last()) {
        releases_.push_back(qp_.adapter().now() + qp_.adapter().profile().dma_read);
    }
    return packet;
}

/// If the region has gone since the READ was accepted, this turns the answer into a NAK.
bool Responder::read_into(Packet& packet, Answer& answer) {
    wire::Reth& source = answer.source;
    const std::uint32_t size = std::min(qp_.mtu(), source.length);
    qp_.prepare(packet.payload, size);
    if (auto problem =
            qp_.read(qp_.remote_use({source.address, source.rkey, size}, Access::RemoteRead),
                     packet.payload.writable(), packet.cause)) {
        packet.payload.clear();
        packet.provenance.refusal = qp_.adapter().report(std::move(*problem), packet.cause);
        answer.message = Message::Acknowledge;
        answer.aeth.kind = Aeth::Kind::Nak;
        answer.aeth.code = number_of(Nak::RemoteAccess);
        qp_.raise(AsyncEventType::QpAccessError, packet.cause);
        return false;
    }
    source.address = source.address + size;
    source.length -= size;
    return true;
}

void Responder::finish_receive(Completion completion, bool solicited, Cause cause) {
    completion.id = std::exchange(receive_, std::nullopt).value_or(PostedReceive{}).id;
    completion.qp = qp_.number();
    cause =
        qp_.adapter().emit(cause, trace::RequestFinished{qp_.number(), trace::Queue::Receive,
                                                         completion.id, completion.status, true});
    qp_.adapter().complete(
        qp_.setup().recv_cq,
        {.completion = completion, .srq = qp_.setup().srq, .solicited = solicited, .cause = cause});
}

void Responder::flush() {
    // An SRQ's waiting receives belong to its other QPs as much as to this one.
    auto& waiting = qp_.receives().waiting;
    while (receive_ || (!qp_.setup().srq && !waiting.empty())) {
        if (!receive_) {
            receive_ = waiting.take_front();
        }
        finish_receive({.status = Status::Flushed, .kind = CompletionKind::Receive}, false,
                       qp_.count_flush());
    }
    incoming_.reset();
    kept_.clear();
    // Answers go on only to deliver the NAK that ended the connection.
    if (!answers_.empty() && !answers_.back().provenance.refusal) {
        answers_.clear();
    }
}

void Responder::reset() {
    qp_.receives().slots_used -= std::exchange(receive_, std::nullopt) ? 1 : 0;
    msn_ = 0;
    nak_sent_ = false;
    incoming_.reset();
    kept_.clear();
    answers_.clear();
    atomics_.clear();
    releases_.clear();
}

} // namespace rdmalab::sim
