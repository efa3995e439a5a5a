// The RC requester's side of acknowledgement: ACKs, NAKs, timers, and go-back-N.

#include "core/verbs/timers.hpp"
#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/operations.hpp"
#include "sim/engine/random.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rdmalab::sim {
namespace {

using wire::Aeth;
using wire::Message;
using wire::Nak;

Status status_for(Nak nak) {
    switch (nak) {
    case Nak::InvalidRequest: return Status::RemoteInvalidRequest;
    case Nak::RemoteAccess: return Status::RemoteAccess;
    default: return Status::RemoteOperation;
    }
}

} // namespace

void Requester::on_response(Packet& packet) {
    const std::int32_t ahead = packet.bth().psn - psn_of(acknowledged_);
    if (ahead < 0 || acknowledged_ + ahead >= sent_) {
        return; // It speaks of nothing that is outstanding: a late copy, or a peer with other PSNs.
    }
    const Sequence sequence = acknowledged_ + ahead;
    if (scoreboards_) {
        on_selective_response(packet, sequence);
        return;
    }
    const Aeth& aeth = packet.headers.transport.aeth;
    const bool has_data = wire::info_of(packet.bth().opcode).message != Message::Acknowledge;
    const bool is_plain_ack = !has_data && aeth.kind == Aeth::Kind::Ack;

    // Any answer acknowledges all packets before its own.
    if (!acknowledge(is_plain_ack ? sequence + 1 : sequence, packet.cause)) {
        if (!has_gone_back_ && !queue_.empty()) {
            retry(packet.cause);
        }
    } else if (has_data) {
        if (place_data(queue_.front(), packet, sequence)) {
            advance(sequence + 1, packet.cause);
        }
    } else if (!is_plain_ack) {
        on_refusal(packet);
    }
}

/// Returns false if that would pass over READ or atomic responses that have not come, and so are
/// lost, or if the QP has failed meanwhile.
bool Requester::acknowledge(Sequence end, Cause cause) {
    Sequence reached = end;
    for (auto work = queue_.begin(); work != queue_.end() && work->begun && work->first < end;
         ++work) {
        if (info_of(work->request.operation).reads()) {
            reached = std::max(work->first, acknowledged_);
            break;
        }
    }
    if (reached > acknowledged_) {
        advance(reached, cause);
    }
    return reached == end && !queue_.empty();
}

void Requester::advance(Sequence acknowledged, Cause cause) {
    acknowledged_ = acknowledged;
    retries_ = rnr_retries_ = 0;
    has_gone_back_ = false;
    rnr_wait_.reset();
    if (acknowledged_ == sent_) {
        qp_.adapter().world().last_loss.erase(qp_.name());
    }
    if (next_ < acknowledged_) {
        seek(acknowledged_);
    }
    restart_ack_timer();
    retire(cause);
    qp_.wake();
}

/// Returns false if the request fails of it.
bool Requester::place_data(Work& work, Packet& packet, Sequence sequence) {
    const bool is_read = wire::info_of(packet.bth().opcode).message == Message::ReadResponse;
    const std::uint64_t offset = (sequence - work.first) * qp_.mtu();
    const std::uint64_t due = std::min<std::uint64_t>(qp_.mtu(), work.length - offset);
    std::array<std::byte, atomic_size> original{};
    std::memcpy(original.data(), &packet.headers.transport.original, atomic_size);
    const ByteView data = is_read ? ByteView(packet.payload) : ByteView(original);

    if (!info_of(work.request.operation).reads() ||
        is_read != (work.request.operation == Operation::Read) || data.size() != due) {
        fail(work, Status::BadResponse,
             {.id = "bad-response",
              .details = {{"packet", label_of(packet)},
                          {"length", data.size()},
                          {"mtu", qp_.mtu()}}},
             packet.cause);
        return false;
    }
    if (auto problem =
            qp_.scatter(work.request.local, qp_.setup().pd, offset, data, packet.cause)) {
        fail(work, Status::LocalProtection, std::move(*problem), packet.cause);
        return false;
    }
    work.known.learn(packet.provenance.known);
    return true;
}

void Requester::on_refusal(const Packet& packet) {
    const Aeth& aeth = packet.headers.transport.aeth;
    const auto nak = static_cast<Nak>(aeth.code);
    if (aeth.kind == Aeth::Kind::RnrNak) {
        on_rnr_nak(packet);
    } else if (nak == Nak::Sequence) {
        retry(packet.cause);
    } else {
        fail(queue_.front(), status_for(nak),
             {.id = "remote-error", .because = packet.provenance.refusal}, packet.cause);
    }
}

void Requester::on_rnr_nak(const Packet& packet) {
    if (rnr_wait_) {
        return;
    }
    const Duration delay = rnr_delay(packet.headers.transport.aeth.code);
    const std::uint8_t allowed = qp_.attributes().rnr_retry.value_or(0);
    if (++rnr_retries_ > allowed && allowed != retry_for_ever) {
        fail(queue_.front(), Status::RnrRetryExceeded,
             {.id = "rnr-retry-exceeded",
              .details = {{"attempts", rnr_retries_}, {"rnr_retry", allowed}, {"delay", delay}},
              .because = packet.provenance.refusal},
             packet.cause);
        return;
    }
    rnr_wait_ = delay;
    timer_cause_ = qp_.adapter().emit(packet.cause, trace::RnrWait{qp_.number(), delay});
    set_deadline(qp_.adapter().now() + delay);
}

void Requester::retry(Cause cause) {
    if (rnr_wait_) {
        return;
    }
    const QpAttributes& attributes = qp_.attributes();
    if (retries_++ < attributes.retry_count.value_or(0)) {
        go_back(cause);
        return;
    }
    const auto loss = qp_.adapter().world().last_loss_of(qp_.name());
    fail(queue_.front(), Status::RetryExceeded,
         {.id = loss ? "retry-exceeded" : "timeout-too-short",
          .details = {{"attempts", retries_},
                      {"timeout", ack_timeout(attributes.timeout.value_or(0))}},
          .because = loss},
         cause);
}

void Requester::go_back(Cause cause) {
    if (scoreboards_) {
        reopen_gaps();
    } else {
        seek(acknowledged_);
        has_gone_back_ = true;
        asked_ = acknowledged_;
    }
    resend_cause_ = cause;
    deadline_ = forever;
    qp_.wake();
}

void Requester::seek(Sequence sequence) {
    next_ = sequence;
    cursor_ = 0; // next_packet passes over the requests that end before `next_`.
}

void Requester::fail(Work& work, Status status, Problem problem, Cause cause) {
    if (work.failure && &work != &queue_.front()) {
        return; // It is only waiting for those before it to end.
    }
    problem.details.insert(problem.details.end(), {{"qp", qp_.number()},
                                                   {"request", work.request.id},
                                                   {"operation", work.request.operation},
                                                   {"status", status}});
    work.failure = {status, report(work, std::move(problem), cause)};
    retire(cause);
}

void Requester::restart_ack_timer() {
    const Duration timeout = ack_timeout(qp_.attributes().timeout.value_or(0));
    set_deadline(asked_ > acknowledged_ ? deadline_after(qp_.adapter().now(), timeout) : forever);
}

void Requester::set_deadline(Time deadline) {
    deadline_ = deadline;
    wake_timer_at(deadline);
}

void Requester::wake_timer_at(Time time) {
    if (time < timer_event_) {
        timer_event_ = time;
        qp_.at(time, [](QueuePair& qp) { qp.requester().on_timer(); });
    }
}

/// It stays the same until the timeout comes.
Duration Requester::lateness() const {
    if (timeout_spread_ == 0 || rnr_wait_ || deadline_ == forever) {
        return {};
    }
    constexpr std::uint32_t steps = 10'000;
    Random random(qp_.adapter().world().seed + (timeouts_ << 32U), qp_.name().key());
    return ack_timeout(qp_.attributes().timeout.value_or(0)) / (100 * steps) * timeout_spread_ *
           random.below(steps);
}

void Requester::on_timer() {
    Adapter& adapter = qp_.adapter();
    if (adapter.now() != timer_event_) {
        return;
    }
    timer_event_ = forever;
    if (const Time due = deadline_after(deadline_, lateness()); adapter.now() < due) {
        wake_timer_at(due);
    } else if (const auto waited = std::exchange(rnr_wait_, std::nullopt)) {
        go_back(adapter.emit(timer_cause_, trace::TimerExpired{qp_.number(), trace::Timer::Rnr,
                                                               *waited, rnr_retries_}));
    } else {
        ++timeouts_;
        ++adapter.world().counters.ack_timeouts;
        const Duration timeout = ack_timeout(qp_.attributes().timeout.value_or(0));
        retry(adapter.emit(timer_cause_, trace::TimerExpired{qp_.number(), trace::Timer::Ack,
                                                             timeout, retries_ + 1}));
    }
}

} // namespace rdmalab::sim
