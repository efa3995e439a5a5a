// How a responder checks a request that is in sequence, and carries it out.

#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"
#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/operations.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

std::array<std::byte, wire::Grh::size> grh_bytes(const Packet& packet) {
    const std::size_t size = packet.payload.size();
    return packet.frame ? wire::emit_grh(*packet.frame, packet.headers.transport, size)
                        : wire::emit_grh(packet.headers, size);
}

/// On RoCE, mlx5 gives programs this in place of a service level, and UCX depends on it. See
/// MLX5_CQE_ROCE_L3_HEADER_TYPE in Linux.
std::uint8_t network_code(const wire::Frame& frame) {
    using enum wire::Roce::Network;
    const auto network = std::get<wire::Roce>(frame.body).network;
    return network == Ipv4 ? 2 : network == Ipv6 ? 1 : 0;
}

using wire::Header;
using wire::Message;
using wire::Nak;

bool carries(const Packet& packet, Header header) {
    return wire::info_of(packet.bth().opcode).headers.has(header);
}

} // namespace

Responder::Verdict Responder::execute(Packet& packet) {
    if (auto refusal = check_form(packet)) {
        return refusal;
    }
    const wire::OpcodeInfo& info = wire::info_of(packet.bth().opcode);
    if (info.message == Message::ReadRequest) {
        return execute_read(packet);
    }
    if (info.message != Message::Send && info.message != Message::Write) {
        return execute_atomic(packet);
    }
    Incoming& message = incoming_
                            ? *incoming_
                            : incoming_.emplace(Incoming{.message = info.message,
                                                         .target = packet.headers.transport.reth});
    auto refusal = info.message == Message::Send ? execute_send(packet, message)
                                                 : execute_write(packet, message);
    if (!refusal && info.is_last()) {
        incoming_.reset();
        msn_ = (msn_ + 1) % Psn::modulus;
    }
    return refusal;
}

Responder::Verdict Responder::check_form(const Packet& packet) const {
    const wire::OpcodeInfo& info = wire::info_of(packet.bth().opcode);
    if (info.is_first() ? incoming_.has_value()
                        : !incoming_ || incoming_->message != info.message) {
        return Refusal{Nak::InvalidRequest,
                       {.id = "opcode-sequence",
                        .details = {{"qp", qp_.number()}, {"psn", packet.bth().psn}}}};
    }
    const std::size_t size = packet.payload.size();
    if (size > qp_.mtu() || (!info.is_last() && size != qp_.mtu())) {
        return Refusal{Nak::InvalidRequest,
                       {.id = "wrong-mtu",
                        .details = {{"qp", qp_.number()}, {"length", size}, {"mtu", qp_.mtu()}}}};
    }
    return std::nullopt;
}

Responder::Verdict Responder::check_access(Access access, const wire::Reth& range) const {
    const auto granted = qp_.attributes().access.value_or(Flags<Access>{});
    if (!granted.has(access)) {
        return Refusal{
            Nak::InvalidRequest,
            {.id = "qp-access-denied",
             .details = {{"qp", qp_.number()}, {"needed", access}, {"granted", granted}}}};
    }
    // An empty transfer touches no memory, so its key is not looked at.
    if (auto problem = range.length == 0
                           ? std::nullopt
                           : qp_.adapter().keys().check(qp_.remote_use(range, access))) {
        return Refusal{Nak::RemoteAccess, std::move(*problem), Status::LocalAccess};
    }
    return std::nullopt;
}

Responder::Verdict Responder::check_read_depth() {
    std::erase_if(releases_, [&](Time release) { return release <= qp_.adapter().now(); });
    const auto busy = releases_.size() + std::ranges::count_if(answers_, [](const Answer& answer) {
                          return answer.message != Message::Acknowledge && !answer.repeated;
                      });
    const std::uint8_t depth = qp_.attributes().max_dest_rd_atomic.value_or(0);
    if (busy >= depth) {
        return Refusal{
            Nak::InvalidRequest,
            {.id = "too-many-reads", .details = {{"qp", qp_.number()}, {"depth", depth}}}};
    }
    return std::nullopt;
}

Responder::Verdict Responder::take_receive(Packet& packet) {
    if (!receive_) {
        receive_ = qp_.receives().take(qp_.number(), packet.cause);
        // Adapters read receives ahead of need, so this uses PCIe and delays nothing.
        qp_.adapter().datapath().fetch(receive_ ? receive_->local.size() * request_segment : 0);
    }
    if (!receive_) {
        return Refusal{std::nullopt,
                       {.id = qp_.type() == QpType::Rc ? "no-receive" : "no-receive-dropped",
                        .details = {{"qp", qp_.number()}, {"type", qp_.type()}}}};
    }
    return std::nullopt;
}

Responder::Verdict Responder::execute_send(Packet& packet, Incoming& message) {
    if (auto refusal = take_receive(packet); refusal || !receive_) {
        return refusal;
    }
    const bool is_datagram = qp_.type() == QpType::Ud;
    const std::uint64_t offset = is_datagram ? wire::Grh::size : message.received;
    const std::uint64_t room = total_length(receive_->local);
    message.received = offset + packet.payload.size();
    if (message.received > room) {
        return Refusal{Nak::InvalidRequest,
                       {.id = is_datagram ? "no-room-for-grh" : "receive-too-small",
                        .details = {{"qp", qp_.number()},
                                    {"request", receive_->id},
                                    {"room", room},
                                    {"needed", message.received}}},
                       Status::LocalLength};
    }
    const PdId pd = qp_.receives().pd;
    std::optional<Problem> problem;
    if (is_datagram && grh_of(packet)) {
        problem = qp_.scatter(receive_->local, pd, 0, grh_bytes(packet), packet.cause);
    }
    if (!problem) {
        problem = qp_.scatter(receive_->local, pd, offset, packet.payload, packet.cause);
    }
    if (problem) {
        return Refusal{Nak::RemoteOperation, std::move(*problem), Status::LocalProtection};
    }
    if (carries(packet, Header::Ieth)) {
        problem = qp_.adapter().keys().invalidate(packet.headers.transport.invalidate,
                                                  qp_.setup().pd, qp_.number());
    }
    if (problem) {
        return Refusal{Nak::RemoteAccess, std::move(*problem), Status::WindowBind,
                       /*answered=*/false};
    }
    if (wire::info_of(packet.bth().opcode).is_last()) {
        complete_receive(packet, CompletionKind::Receive, message.received);
    }
    return std::nullopt;
}

Responder::Verdict Responder::execute_write(Packet& packet, Incoming& message) {
    const wire::OpcodeInfo& info = wire::info_of(packet.bth().opcode);
    const wire::Reth& target = message.target;
    const auto size = static_cast<std::uint32_t>(packet.payload.size());
    Verdict refusal = carries(packet, Header::Immediate) ? take_receive(packet) : std::nullopt;
    if (!refusal && info.is_first()) {
        refusal = check_access(Access::RemoteWrite, target);
    }
    if (refusal) {
        return refusal;
    }
    if (info.is_last() ? message.received + size != target.length
                       : message.received + size >= target.length) {
        return Refusal{Nak::InvalidRequest,
                       {.id = "opcode-sequence",
                        .details = {{"qp", qp_.number()}, {"psn", packet.bth().psn}}}};
    }
    if (info.is_first()) {
        watch_for_races(packet, RaceDetector::Kind::Write, target);
    }
    const auto use =
        qp_.remote_use({target.address + message.received, target.rkey, size}, Access::RemoteWrite);
    if (auto problem = qp_.write(use, packet.payload, packet.cause)) {
        return Refusal{Nak::RemoteAccess, std::move(*problem), Status::LocalAccess};
    }
    message.received += size;
    if (carries(packet, Header::Immediate)) {
        complete_receive(packet, CompletionKind::ReceiveWriteWithImm, message.received);
    }
    return std::nullopt;
}

Responder::Verdict Responder::execute_read(Packet& packet) {
    const wire::Reth& source = packet.headers.transport.reth;
    if (auto refusal = check_access(Access::RemoteRead, source)) {
        return refusal;
    }
    if (auto refusal = check_read_depth()) {
        return refusal;
    }
    watch_for_races(packet, RaceDetector::Kind::Read, source);
    msn_ = (msn_ + 1) % Psn::modulus;
    Answer answer = answer_to(packet, Message::ReadResponse);
    answer.source = source;
    send(std::move(answer));
    return std::nullopt;
}

Responder::Verdict Responder::execute_atomic(Packet& packet) {
    const wire::AtomicEth& atomic = packet.headers.transport.atomic.made();
    const wire::Reth range{atomic.address, atomic.rkey, atomic_size};
    if (atomic.address.value % atomic_size != 0) {
        return Refusal{Nak::InvalidRequest,
                       {.id = "atomic-misaligned", .details = {{"address", atomic.address}}}};
    }
    if (auto refusal = check_access(Access::RemoteAtomic, range)) {
        return refusal;
    }
    if (auto refusal = check_read_depth()) {
        return refusal;
    }
    watch_for_races(packet, RaceDetector::Kind::Atomic, range);

    const auto use = qp_.remote_use(range, Access::RemoteAtomic);
    const bool is_add = wire::info_of(packet.bth().opcode).message == Message::FetchAdd;
    std::uint64_t original = 0;
    auto problem = qp_.read(use, std::as_writable_bytes(std::span(&original, 1)), packet.cause);
    if (!problem && (is_add || original == atomic.compare)) {
        const std::uint64_t updated = atomic.swap_or_add + (is_add ? original : 0);
        problem = qp_.write(use, std::as_bytes(std::span(&updated, 1)), packet.cause);
    }
    if (problem) {
        return Refusal{Nak::RemoteAccess, std::move(*problem)};
    }
    msn_ = (msn_ + 1) % Psn::modulus;
    Answer answer = answer_to(packet, Message::AtomicAcknowledge);
    answer.original = original;
    answer.ready = qp_.adapter().datapath().modify_atomically(atomic.address);
    if (atomics_.size() >= qp_.attributes().max_dest_rd_atomic.value_or(1)) {
        atomics_.erase(atomics_.begin());
    }
    atomics_.push_back(answer);
    send(std::move(answer));
    return std::nullopt;
}

void Responder::watch_for_races(const Packet& packet, RaceDetector::Kind kind,
                                const wire::Reth& range) const {
    if (qp_.adapter().world().find_hazards && range.length > 0) {
        qp_.owner().races.check(qp_.adapter(), packet, kind, range.address, range.length);
    }
}

void Responder::complete_receive(const Packet& packet, CompletionKind kind, std::uint64_t length) {
    const wire::Transport& transport = packet.headers.transport;
    Completion completion{.kind = kind, .length = static_cast<std::uint32_t>(length)};
    if (carries(packet, Header::Immediate)) {
        completion.immediate = transport.immediate;
    }
    if (carries(packet, Header::Ieth)) {
        completion.invalidated = transport.invalidate;
    }
    if (qp_.type() == QpType::Ud) {
        completion.has_grh = grh_of(packet).has_value();
        completion.source_qp = transport.deth.source_qp;
        completion.source_lid = packet.headers.lrh.slid;
        completion.service_level =
            packet.frame ? network_code(*packet.frame) : packet.headers.lrh.service_level;
        completion.dlid_path_bits = path_bits(qp_.port(), packet.headers.lrh.dlid);
    }
    finish_receive(completion, transport.bth.solicited, packet.cause);
}

} // namespace rdmalab::sim
