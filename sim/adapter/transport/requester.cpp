#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/operations.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {
namespace {

/// Within a long message, as mlx5 sets it, so that the timer sees progress.
constexpr std::uint64_t packets_between_ack_requests = 256;
/// A Q_Key with this bit in a request means "the QP's own".
constexpr std::uint32_t own_qkey_bit = 1U << 31U;

} // namespace

std::optional<Problem> Requester::check_post(const SendRequest& request, std::size_t ahead) const {
    const QpCapacity& capacity = qp_.setup().capacity;
    if (qp_.state() < QpState::Rts) {
        return Problem{.id = "send-before-rts",
                       .details = {{"qp", qp_.number()}, {"state", qp_.state()}}};
    }
    if (posted_ - freed_ + ahead == capacity.max_send_wr) {
        return explain_full_queue();
    }
    if (request.local.size() > capacity.max_send_sge) {
        return Problem{
            .id = "too-many-sges",
            .details = {{"given", request.local.size()}, {"limit", capacity.max_send_sge}}};
    }
    if (request.inline_data.size() > capacity.max_inline_data) {
        return Problem{.id = "inline-too-long",
                       .details = {{"given", request.inline_data.size()},
                                   {"limit", capacity.max_inline_data}}};
    }
    return std::nullopt;
}

Errno Requester::post(const SendRequest& request, std::optional<Path> path, Cause call) {
    const OperationInfo info = info_of(request.operation);
    if (auto problem = check_post(request, 0)) {
        return qp_.adapter().refuse(post_refused, std::move(*problem), call);
    }
    Work& work = queue_.push_back(
        {.number = ++posted_,
         .length = info.message ? message_length(request) : 0,
         .signaled = qp_.setup().signal_all || request.flags.has(SendFlag::Signaled),
         .cause = call,
         .known = qp_.owner().known,
         .request = request,
         .path = path,
         .caller = qp_.adapter().caller(trace::Caller::Act::Post)});
    last_signaled_ = work.signaled ? work.number : last_signaled_;
    // After a fence, the buffer may rightly be filled by a READ that is still to finish.
    if (info.message && !info.reads() && request.inline_data.empty() &&
        !request.flags.has(SendFlag::Fence)) {
        work.fingerprint = qp_.fingerprint(request.local);
    }
    if (qp_.state() == QpState::Error || qp_.state() == QpState::Sqe) {
        flush();
    }
    return Errno::Ok;
}

Problem Requester::explain_full_queue() const {
    const bool can_drain = last_signaled_ > freed_;
    return {.id = can_drain ? "sq-full" : "sq-full-unsignaled",
            .details = {{"qp", qp_.number()},
                        {"capacity", qp_.setup().capacity.max_send_wr},
                        {"finished", posted_ - freed_ - queue_.size()}}};
}

FindingId Requester::report(const Work& work, Problem problem, Cause cause,
                            std::uint64_t subject) const {
    problem.caller = work.caller;
    return qp_.adapter().report(std::move(problem), cause, subject);
}

/// With a timeout of more than a few seconds, a program may rightly give up first.
bool Requester::can_afford_loss() const {
    constexpr std::uint8_t longest_timeout = 19;
    const std::uint8_t timeout = qp_.attributes().timeout.value_or(0);
    return qp_.type() == QpType::Rc && timeout > 0 && timeout <= longest_timeout &&
           qp_.attributes().retry_count > retries_ + 2;
}

PacketPtr Requester::next_packet() {
    if (scoreboards_ && !rnr_wait_) {
        if (PacketPtr repair = next_repair()) {
            return repair;
        }
        if (sent_ - scoreboards_->requests.floor() >= selective_window) {
            return nullptr;
        }
    }
    while (!rnr_wait_ && cursor_ < queue_.size() && queue_[cursor_].number <= fetched_) {
        Work& work = queue_[cursor_];
        if (!work.begun) {
            if (!may_begin(work)) {
                break;
            }
            begin(work);
        }
        if (!work.failure && next_ < work.end) {
            const Stretch psns = packet_at(work, next_);
            if (PacketPtr packet = make_packet(work, psns)) {
                next_ = psns.end;
                sent_ = std::max(sent_, next_);
                return packet;
            }
        }
        const bool has_failed = work.failure.has_value();
        cursor_ += has_failed ? 0 : 1;
        retire(work.cause);
        if (has_failed) {
            break;
        }
    }
    return nullptr;
}

bool Requester::may_begin(const Work& work) {
    const OperationInfo info = info_of(work.request.operation);
    if (qp_.state() != QpState::Rts) {
        return false;
    }
    if (work.request.flags.has(SendFlag::Fence) && reads_outstanding_ > 0) {
        return false;
    }
    if (info.reads() && qp_.type() == QpType::Rc) {
        const std::uint8_t depth = qp_.attributes().max_rd_atomic.value_or(0);
        if (depth == 0) {
            report(work,
                   {.id = "zero-read-depth",
                    .details = {{"qp", qp_.number()}, {"operation", work.request.operation}},
                    .severity = Severity::Warning},
                   work.cause, qp_.name().key());
        }
        // mlx5 keeps the logarithm of the depth, so that 0 works as 1.
        if (reads_outstanding_ >= std::max<std::uint32_t>(depth, 1)) {
            held_since_ = held_since_.value_or(qp_.adapter().now());
            return false;
        }
        if (const auto since = std::exchange(held_since_, std::nullopt)) {
            qp_.adapter().datapath().usage().for_read_limit.add(*since, qp_.adapter().now());
        }
    }
    // More than half the PSN space outstanding would make old and new packets look alike.
    return sent_ == acknowledged_ ||
           sent_ - acknowledged_ + packets_for(work.length, qp_.mtu()) < Psn::modulus / 2;
}

void Requester::begin(Work& work) {
    const OperationInfo info = info_of(work.request.operation);
    work.begun = true;
    work.first = work.end = sent_;
    reads_outstanding_ += info.reads() ? 1 : 0;
    work.failure = validate(work);
    if (work.failure) {
        return;
    }
    if (info.message) {
        work.end += packets_for(work.length, qp_.mtu());
    } else {
        work.failure = work_on_keys(work);
    }
}

std::optional<Requester::Failure> Requester::validate(const Work& work) const {
    const SendRequest& request = work.request;
    const OperationInfo info = info_of(request.operation);
    const auto failure = [&](Status status, std::string_view id,
                             std::vector<trace::Detail> details = {}) {
        details.insert(
            details.end(),
            {{"qp", qp_.number()}, {"operation", request.operation}, {"status", status}});
        return Failure{status, report(work, {.id = id, .details = std::move(details)}, work.cause)};
    };
    const bool is_datagram = qp_.type() == QpType::Ud;
    const std::uint32_t longest = is_datagram ? qp_.mtu() : qp_.adapter().profile().max_message;
    if (qp_.type() > info.allowed_up_to) {
        return failure(Status::LocalQpOperation, "operation-not-allowed", {{"type", qp_.type()}});
    }
    if (info.reads() && !request.inline_data.empty()) {
        return failure(Status::LocalQpOperation, "inline-read");
    }
    if (is_datagram && !work.path) {
        return failure(Status::LocalQpOperation, "bad-address-handle");
    }
    if (work.length > longest) {
        return failure(Status::LocalLength, is_datagram ? "datagram-too-long" : "message-too-long",
                       {{"length", work.length}, {"limit", longest}});
    }
    if (info.reads() && request.operation != Operation::Read && work.length != atomic_size) {
        return failure(Status::LocalLength, "atomic-length", {{"length", work.length}});
    }
    return std::nullopt;
}

std::optional<Requester::Failure> Requester::work_on_keys(const Work& work) const {
    KeyTable& keys = qp_.adapter().keys();
    const SendRequest& request = work.request;
    auto problem =
        request.operation == Operation::BindWindow
            ? keys.bind(request.binding.value_or(WindowBinding{}), qp_.setup().pd, qp_.number())
            : keys.invalidate(request.invalidate, qp_.setup().pd, qp_.number());
    if (!problem) {
        return std::nullopt;
    }
    return Failure{Status::WindowBind, report(work, std::move(*problem), work.cause)};
}

Stretch Requester::packet_at(const Work& work, Sequence sequence) {
    return {sequence, info_of(work.request.operation).reads() ? work.end : sequence + 1};
}

PacketPtr Requester::make_packet(Work& work, Stretch psns) {
    const bool is_resend = psns.begin < sent_;
    PacketPtr packet = qp_.make_packet(work.path);
    packet->cause = is_resend ? resend_cause_ : work.cause;
    packet->provenance = {.requester = qp_.name(),
                          .request = work.number,
                          .known = work.known,
                          .repeat = is_resend,
                          .oldest = psns.begin == acknowledged_,
                          .is_expendable = !qp_.adapter().world().faults.empty() && !is_resend &&
                                           can_afford_loss()};
    if (!info_of(work.request.operation).reads() && !fill_payload(work, psns.begin, *packet)) {
        return nullptr;
    }
    fill_headers(work, psns, *packet);
    if (is_resend) {
        ++retransmitted_;
        ++qp_.adapter().world().counters.retransmitted_packets;
        // No packet follows a selective resend to ask in its place.
        packet->headers.transport.bth.ack_request |= scoreboards_ != nullptr;
    }
    if (packet->bth().ack_request) {
        asked_ = std::max(asked_, psns.end);
        timer_cause_ = packet->cause;
        if (deadline_ == forever) {
            restart_ack_timer();
        }
    }
    return packet;
}

void Requester::fill_headers(const Work& work, Stretch psns, Packet& packet) const {
    const SendRequest& request = work.request;
    const OperationInfo info = info_of(request.operation);
    const std::uint64_t offset = (psns.begin - work.first) * qp_.mtu();
    const std::uint64_t end =
        info.reads() ? std::min(work.length, (psns.end - work.first) * qp_.mtu()) : work.length;
    const bool is_last = info.reads() || psns.end == work.end;
    const auto position = wire::position_of(info.reads() || offset == 0, is_last);
    const bool is_swap = request.operation == Operation::CompareSwap;
    wire::Transport& transport = packet.headers.transport;

    transport.bth.opcode = wire::opcode_for(qp_.type(), info.message.value_or(wire::Message::Send),
                                            position, info.trailer);
    transport.bth.psn = psn_of(psns.begin);
    transport.bth.ack_request =
        qp_.type() == QpType::Rc &&
        (is_last || (psns.end - work.first) % packets_between_ack_requests == 0);
    transport.bth.solicited =
        is_last && request.flags.has(SendFlag::Solicited) &&
        (info.message == wire::Message::Send || request.operation == Operation::WriteWithImm);
    // The opcode decides which of these reach the wire. A READ is resent for what is missing.
    transport.reth = {request.remote.address + offset, request.remote.rkey,
                      static_cast<std::uint32_t>(end - offset)};
    if (wire::info_of(transport.bth.opcode).headers.has(wire::Header::AtomicEth)) {
        transport.atomic = wire::AtomicEth{request.remote.address, request.remote.rkey,
                                           is_swap ? request.swap : request.compare_or_add,
                                           is_swap ? request.compare_or_add : 0};
    }
    transport.immediate = request.immediate;
    transport.invalidate = request.invalidate;
    if (qp_.type() == QpType::Ud && request.destination) {
        const QKey qkey = request.destination->qkey;
        transport.bth.dest_qp = request.destination->qpn;
        transport.deth = {(qkey.value & own_qkey_bit) != 0 ? qp_.attributes().qkey.value_or(qkey)
                                                           : qkey,
                          qp_.number()};
    }
}

bool Requester::fill_payload(Work& work, Sequence sequence, Packet& packet) {
    const std::uint64_t offset = (sequence - work.first) * qp_.mtu();
    const std::size_t size = std::min<std::uint64_t>(qp_.mtu(), work.length - offset);
    if (!work.request.inline_data.empty()) {
        const auto piece = ByteView(work.request.inline_data).subspan(offset, size);
        packet.payload.assign(piece.begin(), piece.end());
        return true;
    }
    qp_.prepare(packet.payload, size);
    packet.from_memory = size > 0;
    if (auto problem = qp_.gather(work.request.local, offset, packet.payload, packet.cause)) {
        work.failure = {Status::LocalProtection, report(work, std::move(*problem), packet.cause)};
        return false;
    }
    // A resend of an unsignalled request may be a mere duplicate, after the peer has replied.
    if (sequence + 1 == work.end && (work.signaled || sequence >= sent_)) {
        check_unchanged(work, "buffer-changed", packet.cause);
    }
    return true;
}

void Requester::check_unchanged(Work& work, std::string_view finding, Cause cause) {
    if (work.fingerprint &&
        qp_.fingerprint(work.request.local).value_or(*work.fingerprint) != *work.fingerprint) {
        work.fingerprint.reset();
        report(work,
               {.id = finding,
                .details = {{"qp", qp_.number()},
                            {"request", work.request.id},
                            {"address", work.request.local.front().address}},
                .severity = Severity::Warning},
               cause, qp_.name().key());
    }
}

void Requester::on_sent(std::uint64_t request, Cause cause) {
    // The packet may be from before a reset or a failure, and the queue someone else's by now.
    if (!queue_.empty() && request >= queue_.front().number) {
        // Datagrams on different lanes may pass each other, but complete in order.
        acknowledged_ += 1 + (qp_.type() == QpType::Ud ? request - queue_.front().number : 0);
        retire(cause);
    }
}

void Requester::retire(Cause cause) {
    while (!queue_.empty() && queue_.front().begun) {
        Work& oldest = queue_.front();
        if (const auto failure = oldest.failure) {
            finish(failure->status, cause);
            qp_.fail_send(failure->finding, cause);
            return;
        }
        if (oldest.end > acknowledged_) {
            return;
        }
        // Without a completion to wait for, a program may go by its peer's reply instead.
        if (oldest.signaled && qp_.type() == QpType::Rc) {
            check_unchanged(oldest, "buffer-changed-early", cause);
        }
        finish(Status::Success, cause);
    }
    qp_.on_drained(cause);
}

void Requester::finish(Status status, Cause cause) {
    Work& work = queue_.front();
    const OperationInfo info = info_of(work.request.operation);
    const bool signaled = work.signaled || status != Status::Success;
    cause = qp_.adapter().emit(cause, trace::RequestFinished{qp_.number(), trace::Queue::Send,
                                                             work.request.id, status, signaled});
    if (signaled) {
        last_signaled_ = std::max(last_signaled_, work.number);
        qp_.adapter().complete(
            qp_.setup().send_cq,
            {.completion = {.id = work.request.id,
                            .status = status,
                            .qp = qp_.number(),
                            .kind = info.completion,
                            .length = info.reads() && status == Status::Success
                                          ? static_cast<std::uint32_t>(work.length)
                                          : 0},
             .request = work.number,
             .known = std::move(work.known),
             .cause = cause});
    }
    reads_outstanding_ -= work.begun && info.reads() ? 1 : 0;
    cursor_ -= cursor_ > 0 ? 1 : 0;
    queue_.pop_front();
}

void Requester::start(Psn first) {
    psn_origin_ = first - static_cast<std::uint32_t>(sent_);
    scoreboards_.reset();
    if (qp_.repeats_selectively()) {
        scoreboards_ =
            std::make_unique<Scoreboards>(Scoreboards{Scoreboard(sent_), Scoreboard(sent_)});
    }
}

void Requester::flush() {
    while (!queue_.empty()) {
        finish(Status::Flushed, qp_.count_flush());
    }
    rung_ = fetched_ = posted_;
    acknowledged_ = next_ = asked_ = sent_;
    if (scoreboards_) {
        scoreboards_->requests.raise_floor(sent_);
        scoreboards_->responses.raise_floor(sent_);
    }
    retries_ = rnr_retries_ = 0;
    has_gone_back_ = false;
    rnr_wait_.reset();
    held_since_.reset();
    deadline_ = forever;
}

void Requester::reset() {
    const auto unsent = std::ranges::count_if(
        queue_, [&](const Work& work) { return !work.begun || work.end > sent_; });
    if (unsent > 0 && std::uncaught_exceptions() == 0) {
        qp_.adapter().report({.id = "requests-discarded",
                              .details = {{"qp", qp_.number()}, {"count", unsent}},
                              .severity = Severity::Warning});
    }
    queue_.clear();
    cursor_ = reads_outstanding_ = 0;
    freed_ = posted_;
    flush();
}

std::optional<std::uint64_t> Requester::request_using(MemoryKey lkey) const {
    for (const Work& work : queue_) {
        if (work.request.inline_data.empty() &&
            std::ranges::count(work.request.local, lkey, &Sge::lkey) > 0) {
            return work.request.id;
        }
    }
    return std::nullopt;
}

} // namespace rdmalab::sim
