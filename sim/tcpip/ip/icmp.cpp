#include "sim/tcpip/ip/icmp.hpp"

#include "core/wire/frame_codec.hpp"
#include "sim/tcpip/ip/ip.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// The precedence that Linux gives its errors, as a DSCP.
constexpr std::uint8_t internetwork_control = 48;

Errno errno_of_icmp(wire::Icmp::Kind kind) {
    switch (kind) {
    case wire::Icmp::Kind::NetUnreachable: return Errno::NetworkUnreachable;
    case wire::Icmp::Kind::PortUnreachable: return Errno::Refused;
    case wire::Icmp::Kind::FragmentationNeeded: return Errno::MessageSize;
    default: return Errno::HostUnreachable;
    }
}

} // namespace

void Icmp::ping(const EchoRequest& request, Cause call, Done done) {
    // The identifier and the sequence number are its two halves, and both begin at 1.
    const std::uint32_t number = request.number ? *request.number : (1U << 16U) + ++pings_;
    pending_[number] = {.to = request.to, .sent = kernel_.now(), .done = std::move(done)};
    kernel_.cpu().program_core(0).system_call(call);
    kernel_.world().last_loss.erase(pinger());
    if (const Errno error = send_echo(number, request, call); error != Errno::Ok) {
        pending_[number].result = {.error = error, .cause = call};
        if (const auto route = kernel_.route(request.to)) {
            pending_[number].result->mtu = route->mtu;
        }
        kernel_.engine().at(kernel_.cpu().program_core(0).free_at(),
                            [this, number] { finish(number); });
    } else if (request.timeout != forever) {
        kernel_.engine().at(deadline_after(kernel_.now(), std::max(request.timeout, Duration{})),
                            [this, number] { time_out(number); });
    }
}

/// Losses are kept by QP, so pings go by a name that no QP can have.
QpName Icmp::pinger() const {
    const auto& adapters = kernel_.world().fabric()[*kernel_.host()].adapters;
    return {adapters.empty() ? NodeId{} : adapters.front(), Qpn{0xfe00'0000}};
}

Errno Icmp::send_echo(std::uint32_t number, const EchoRequest& request, Cause call) {
    const auto route = kernel_.route(request.to);
    if (!route) {
        return kernel_.refuse_unroutable(request.to, call);
    }
    constexpr std::uint32_t headers = wire::Ip::size + wire::Icmp::size;
    const std::uint32_t most = (request.dont_fragment ? route->mtu : longest_datagram) - headers;
    if (request.bytes > most) {
        return kernel_.refuse(
            Errno::MessageSize,
            {.id = "ip-too-long", .details = {{"length", request.bytes}, {"most", most}}}, call);
    }
    PacketPtr echo = kernel_.make_packet(*route, request.to);
    echo->frame->ip.source = request.source.is_any() ? route->source : request.source;
    echo->frame->ip.set_traffic_class(request.type_of_service);
    echo->frame->ip.ttl = request.ttl;
    echo->frame->ip.dont_fragment = request.bytes + headers <= route->mtu;
    echo->frame->body = wire::Icmp{.identifier = static_cast<std::uint16_t>(number >> 16U),
                                   .sequence = static_cast<std::uint16_t>(number)};
    echo->payload.resize(request.bytes);
    std::ranges::generate(echo->payload.writable(),
                          [next = 0U]() mutable { return static_cast<std::byte>(next++); });
    std::ranges::copy(request.data, echo->payload.writable().begin());
    echo->provenance.requester = pinger();
    Core& core = kernel_.cpu().program_core(0);
    core.copy_from_user(request.bytes);
    kernel_.output(std::move(echo), *route, {.core = &core});
    return Errno::Ok;
}

void Icmp::receive(PacketPtr datagram, const Arrival& arrival) {
    const wire::Frame& frame = *datagram->frame;
    const wire::Icmp& icmp = *frame.as<wire::Icmp>();
    if (icmp.kind == Kind::EchoRequest) {
        answer_echo(*datagram, arrival.core);
    } else if (icmp.kind == Kind::EchoReply) {
        wake_pinger(std::uint32_t{icmp.identifier} << 16U | icmp.sequence,
                    {.from = frame.ip.source, .ttl = frame.ip.ttl, .cause = datagram->cause},
                    datagram->payload.size());
    } else {
        take_error(*datagram, arrival.core);
    }
}

void Icmp::answer_echo(Packet& request, Core& core) {
    const wire::Ip asked = request.frame->ip;
    const auto route = kernel_.route(asked.source);
    if (!route) {
        kernel_.drop(request, kernel_.ip().explain_unroutable(asked.source));
        return;
    }
    PacketPtr reply = renew(request);
    reply->frame->ip = {.source = asked.destination,
                        .destination = asked.source,
                        .dscp = asked.dscp,
                        .dont_fragment = false};
    reply->frame->as<wire::Icmp>()->kind = Kind::EchoReply;
    kernel_.output(std::move(reply), *route, {.core = &core});
}

void Icmp::take_error(const Packet& message, Core& core) {
    const wire::Icmp& icmp = *message.frame->as<wire::Icmp>();
    const auto quoted = wire::parse_quote(message.payload);
    if (!quoted || icmp.kind == Kind::ReassemblyTimeExceeded) {
        return;
    }
    IcmpError error = error_about(message.payload, quoted->ip);
    error.error = errno_of_icmp(icmp.kind);
    error.finding = message.provenance.refusal;
    error.cause = message.cause;
    if (icmp.kind == Kind::FragmentationNeeded) {
        error.mtu = kernel_.ip().learn_mtu(quoted->ip.destination, icmp.next_hop_mtu);
    }
    const wire::IpProtocol number = wire::five_tuple_of(*quoted).protocol;
    if (number == wire::IpProtocol::Icmp) {
        wake_pinger(error.sequence, {.error = error.error,
                                     .from = message.frame->ip.source,
                                     .ttl = message.frame->ip.ttl,
                                     .ttl_exceeded = icmp.kind == Kind::TimeExceeded,
                                     .mtu = error.mtu,
                                     .cause = error.cause});
    } else if (IpProtocol* protocol = kernel_.protocol(number)) {
        protocol->on_icmp_error(error, core);
    }
}

void Icmp::on_icmp_error(const IcmpError& error, Core& /*core*/) {
    // An echo reply has its request's number, which may be that of a ping of our own.
    const auto pending = pending_.find(error.sequence);
    if (pending != pending_.end() && pending->second.to == error.peer.ip) {
        wake_pinger(error.sequence,
                    {.error = error.error, .from = error.local.ip, .cause = error.cause});
    }
}

/// As for `ping`, the round trip ends when the kernel has the answer.
void Icmp::wake_pinger(std::uint32_t number, EchoResult result, std::size_t bytes) {
    const auto pending = pending_.find(number);
    if (pending == pending_.end() || pending->second.result) {
        return;
    }
    result.round_trip = kernel_.now() - pending->second.sent;
    pending->second.result = result;
    Core& core = kernel_.cpu().program_core(0);
    core.wake_up(result.cause);
    core.system_call({}, true);
    kernel_.engine().at(bytes > 0 ? core.copy_to_user(bytes) : core.free_at(),
                        [this, number] { finish(number); });
}

void Icmp::time_out(std::uint32_t number) {
    const auto pending = pending_.find(number);
    if (pending == pending_.end() || pending->second.result) {
        return;
    }
    const Duration waited = kernel_.now() - pending->second.sent;
    kernel_.report({.id = "ping-no-answer",
                    .details = {{"address", pending->second.to}, {"waited", waited}},
                    .because = kernel_.world().last_loss_of(pinger())},
                   {}, pending->second.to.value);
    pending->second.result = {.error = Errno::TimedOut};
    finish(number);
}

void Icmp::finish(std::uint32_t number) {
    // A ping socket may have used the number again meanwhile.
    if (const auto found = pending_.find(number); found != pending_.end() && found->second.result) {
        const Pending ended = std::move(pending_.extract(found).mapped());
        ended.done(*ended.result);
    }
}

void Icmp::complain(const Packet& datagram, Kind kind, FindingId finding, Core& core,
                    std::uint32_t mtu) {
    const wire::Frame& frame = *datagram.frame;
    const auto route = kernel_.route(frame.ip.source);
    if (!route || !frame.deserves_icmp_error()) {
        return;
    }
    // Path MTU discovery must not be held up, and loopback costs the network nothing.
    const bool is_limited = kind != Kind::FragmentationNeeded && !route->device->is_loopback();
    if (is_limited && !may_complain_to(frame.ip.source)) {
        return;
    }
    PacketPtr message = kernel_.make_packet(*route, frame.ip.source);
    wire::Ip& ip = message->frame->ip;
    ip.source = kernel_.owns(frame.ip.destination) ? frame.ip.destination : route->source;
    ip.dscp = internetwork_control;
    ip.dont_fragment = false;
    message->frame->body =
        wire::Icmp{.kind = kind, .next_hop_mtu = static_cast<std::uint16_t>(mtu)};
    message->payload = wire::quote(frame, {}, datagram.payload);
    message->provenance.refusal = finding;
    message->cause = datagram.cause;
    kernel_.output(std::move(message), *route, {.core = &core});
}

bool Icmp::may_complain_to(IpAddress source) {
    constexpr Duration interval = 1s;
    constexpr int burst = 6;
    return allowances_.try_emplace(source, burst, interval).first->second.take(kernel_.now());
}

IcmpError error_about(ByteView quote, const wire::Ip& sent) {
    const ByteView transport = quote.subspan(wire::Ip::size);
    const auto half = [&](std::size_t offset) {
        return offset + 1 >= transport.size()
                   ? std::uint16_t{0}
                   : static_cast<std::uint16_t>(std::to_integer<unsigned>(transport[offset]) << 8U |
                                                std::to_integer<unsigned>(transport[offset + 1]));
    };
    return {.local = {sent.source, half(0)},
            .peer = {sent.destination, half(2)},
            .sequence = std::uint32_t{half(4)} << 16U | half(6)};
}

} // namespace rdmalab::sim
