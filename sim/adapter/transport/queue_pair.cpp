#include "sim/adapter/adapter.hpp"

#include <utility>

namespace rdmalab::sim {

QueuePair::QueuePair(Adapter& adapter, Opening& opening, Qpn number, const QpSetup& setup,
                     ReceiveQueue* shared)
    : adapter_(adapter), owner_(opening.owner), memory_(owner_.memory), number_(number),
      pd_(setup.pd), type_(setup.type), setup_(setup), opening_(opening),
      own_receives_{.opening = opening,
                    .pd = setup.pd,
                    .attributes = {.max_wr = setup.capacity.max_recv_wr,
                                   .max_sge = setup.capacity.max_recv_sge}},
      receives_(shared != nullptr ? *shared : own_receives_),
      creator_(adapter.caller(trace::Caller::Act::Create)) {
    copy_attributes();
}

QueuePair::~QueuePair() {
    adapter_.datapath().contexts().forget(context);
}

QpName QueuePair::name() const {
    return {adapter_.id(), number_};
}

void QueuePair::copy_attributes() {
    port_ = &adapter_.port(attributes_.port.value_or(1));
    dest_qpn_ = attributes_.dest_qpn.value_or(Qpn{});
    pkey_index_ = attributes_.pkey_index.value_or(0);
}

PKey QueuePair::pkey() const {
    return port().is_ethernet() ? default_pkey : port().pkeys().at(pkey_index_);
}

void QueuePair::on_packet(Packet& packet) {
    if (packet.bth().opcode == wire::cnp_opcode) {
        congestion_.on_cnp(packet);
        return;
    }
    has_heard_ = has_heard_ || state_ >= QpState::Rtr;
    if (auto problem = check_arrival(packet)) {
        problem->details.emplace_back("qp", number_);
        problem->caller = creator_;
        adapter_.drop(packet, std::move(*problem));
        return;
    }
    if (packet.frame && packet.frame->ip.ecn == wire::Ecn::Marked && packet.frame->is_ip()) {
        congestion_.on_marked(packet);
    }
    if (wire::info_of(packet.bth().opcode).is_response()) {
        requester_.on_response(packet);
    } else {
        if (state_ == QpState::Rtr && type() != QpType::Ud && !std::exchange(established_, true)) {
            raise(AsyncEventType::CommunicationEstablished, packet.cause);
        }
        responder_.on_request(packet);
    }
}

std::optional<Problem> QueuePair::check_arrival(const Packet& packet) const {
    const wire::Transport& transport = packet.headers.transport;
    const QpType sent_as = wire::transport_of(transport.bth.opcode);
    const auto warning = [](std::string_view id, std::vector<trace::Detail> details) {
        return Problem{.id = id, .details = std::move(details), .severity = Severity::Warning};
    };
    if (state_ == QpState::Error) {
        return Problem{.id = "qp-in-error", .severity = Severity::Note, .because = failure_};
    }
    if (state_ < QpState::Rtr) {
        return warning("qp-not-ready", {{"state", state_}});
    }
    if (!pkeys_match(transport.bth.pkey, pkey())) {
        return adapter_.refuse_pkey(port(), packet, pkey());
    }
    if (sent_as != type()) {
        return warning("wrong-transport", {{"sent", sent_as}, {"type", type()}});
    }
    if (type() == QpType::Ud && transport.deth.qkey != attributes_.qkey) {
        adapter_.note_violation(port(), packet, Violation::QKey);
        return warning("wrong-qkey", {{"sent", transport.deth.qkey},
                                      {"qkey", attributes_.qkey.value_or(QKey{})}});
    }
    // A connected QP takes packets only from the port that it is connected to.
    return path_ ? path_->check_source(packet) : std::nullopt;
}

std::uint8_t QueuePair::service_level() const {
    const Path* next = path_ ? &*path_ : requester_.next_path();
    return next != nullptr ? next->service_level : 0;
}

PacketPtr QueuePair::next_packet() {
    if (!congestion_.may_send()) {
        return nullptr;
    }
    PacketPtr packet = responder_.next_packet();
    if (!packet) {
        packet = requester_.next_packet();
    }
    if (packet) {
        congestion_.on_sent(*packet);
    }
    return packet;
}

PacketPtr QueuePair::make_packet(const std::optional<Path>& own_path) const {
    static constexpr Path nowhere;
    const std::optional<Path>& path = type_ == QpType::Ud && own_path ? own_path : path_;
    PacketPtr packet = adapter_.make_packet(port(), path ? *path : nowhere);
    packet->headers.transport.bth.dest_qp = dest_qpn_;
    packet->headers.transport.bth.pkey = pkey();
    return packet;
}

void QueuePair::wake() {
    adapter_.transmitter(port()).wake(*this);
}

void QueuePair::send_at_once(PacketPtr packet) {
    adapter_.transmitter(port()).launch(std::move(packet));
}

void QueuePair::fail(FindingId finding, Cause cause) {
    if (state_ != QpState::Error) {
        state_ = QpState::Error;
        failure_ = finding;
        flush_both(adapter_.emit(cause, trace::QpFailed{number_, state_}));
    }
}

void QueuePair::fail_send(FindingId finding, Cause cause) {
    if (type() == QpType::Rc) {
        fail(finding, cause);
        return;
    }
    state_ = QpState::Sqe;
    failure_ = finding;
    failure_cause_ = adapter_.emit(cause, trace::QpFailed{number_, state_});
    requester_.flush();
}

void QueuePair::flush_both(Cause cause) {
    failure_cause_ = cause;
    requester_.flush();
    responder_.flush();
    if (setup_.srq) {
        raise(AsyncEventType::QpLastWqeReached, cause);
    }
}

Cause QueuePair::count_flush() {
    if (!failure_) {
        failure_ = adapter_.report(
            {.id = "moved-to-error", .details = {{"qp", number_}}, .severity = Severity::Note},
            failure_cause_);
    }
    adapter_.world().recorder.count_flush(*failure_);
    return failure_cause_;
}

void QueuePair::on_drained(Cause cause) {
    if (state_ == QpState::Sqd && requester_.is_drained() &&
        std::exchange(tell_when_drained_, false)) {
        raise(AsyncEventType::SqDrained, cause);
    }
}

} // namespace rdmalab::sim
