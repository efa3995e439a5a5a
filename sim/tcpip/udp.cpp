#include "sim/tcpip/udp.hpp"

#include "sim/tcpip/ip/icmp.hpp"
#include "sim/tcpip/local_ports.hpp"
#include "sim/tcpip/skb.hpp"

#include <utility>

namespace rdmalab::sim {

UdpSocket::UdpSocket(Kernel& kernel, std::function<void()> on_change)
    : send_buffer(kernel.settings().udp_buffer), receive_buffer(send_buffer), kernel_(kernel),
      on_change_(std::move(on_change)),
      token_(static_cast<std::uint32_t>(kernel.udp().sockets_.size())) {
    kernel.udp().sockets_.push_back(this);
}

UdpSocket::~UdpSocket() {
    kernel_.udp().sockets_[token_] = nullptr;
    kernel_.udp().bound_.erase({local_.port, local_.ip});
}

Errno UdpSocket::bind(SocketAddress address, Cause call) {
    Udp& udp = kernel_.udp();
    if (local_.port != 0) {
        return kernel_.refuse(Errno::Invalid,
                              {.id = "udp-bound-already", .details = {{"address", local_}}}, call);
    }
    if (!address.ip.is_any() && !kernel_.owns(address.ip)) {
        return kernel_.refuse(Errno::AddressUnavailable,
                              {.id = "udp-not-own-address", .details = {{"address", address.ip}}},
                              call);
    }
    if (address.port == 0) {
        address.port = udp.free_port();
    }
    if (udp.is_taken(address)) {
        return kernel_.refuse(Errno::AddressInUse,
                              {.id = "udp-port-in-use", .details = {{"address", address}}}, call);
    }
    local_ = address;
    udp.bound_[{local_.port, local_.ip}] = this;
    return Errno::Ok;
}

Errno UdpSocket::connect(SocketAddress address, Cause call) {
    const auto route = kernel_.route(address.ip);
    if (!route) {
        return kernel_.refuse_unroutable(address.ip, call);
    }
    if (const Errno error = local_.port == 0 ? bind({}, call) : Errno::Ok; error != Errno::Ok) {
        return error;
    }
    // As in Linux, a socket without an address of its own takes the route's, and keeps it.
    if (local_.ip.is_any()) {
        kernel_.udp().bound_.erase({local_.port, local_.ip});
        local_.ip = route->source;
        kernel_.udp().bound_[{local_.port, local_.ip}] = this;
    }
    peer_ = address;
    return Errno::Ok;
}

Errno UdpSocket::send(ByteView data, std::optional<SocketAddress> to, Cause call) {
    to = to ? to : peer_;
    if (!to || to->port == 0) {
        return kernel_.refuse(to ? Errno::Invalid : Errno::NoDestination,
                              {.id = "udp-no-destination"}, call);
    }
    const auto route = kernel_.route(to->ip);
    if (!route) {
        return kernel_.refuse_unroutable(to->ip, call);
    }
    const std::uint32_t unfragmented = route->mtu - wire::Ip::size - wire::Udp::size;
    if (const auto most = dont_fragment ? unfragmented : longest_payload; data.size() > most) {
        return kernel_.refuse(
            Errno::MessageSize,
            {.id = "ip-too-long", .details = {{"length", data.size()}, {"most", most}}}, call);
    }
    if (const Errno error = local_.port == 0 ? bind({}, call) : take_error(); error != Errno::Ok) {
        return error;
    }
    if (!is_writable()) {
        return Errno::Again;
    }

    PacketPtr datagram = kernel_.make_packet(*route, to->ip);
    wire::Frame& frame = *datagram->frame;
    frame.ip.source = local_.ip.is_any() ? route->source : local_.ip;
    frame.ip.set_traffic_class(type_of_service);
    frame.ip.ttl = ttl;
    // Linux's default: what fits the path as it is known must not be cut up on the way.
    frame.ip.dont_fragment = data.size() <= unfragmented;
    frame.body = wire::Udp{local_.port, to->port};
    datagram->payload = data;
    unsent_ += true_size(data.size());
    kernel_.output(std::move(datagram), *route,
                   {.core = &core(), .sender = &kernel_.udp(), .token = token_});
    return Errno::Ok;
}

std::optional<ReceivedDatagram> UdpSocket::receive() {
    if (received_.empty()) {
        return std::nullopt;
    }
    ReceivedDatagram first = std::move(received_.front());
    received_.pop_front();
    unread_ -= true_size(first.packet->payload.size());
    return first;
}

Errno UdpSocket::take_error() {
    return std::exchange(error_, Errno::Ok);
}

void UdpSocket::take(ReceivedDatagram datagram) {
    if (unread_ > receive_buffer) {
        kernel_.drop(*datagram.packet,
                     {.id = "udp-buffer-full",
                      .details = {{"port", local_.port}, {"bytes", receive_buffer}},
                      .severity = Severity::Warning});
        return;
    }
    unread_ += true_size(datagram.packet->payload.size());
    received_.push_back(std::move(datagram));
    on_change_();
}

void Udp::receive(PacketPtr datagram, const Arrival& arrival) {
    const wire::FiveTuple tuple = wire::five_tuple_of(*datagram->frame);
    const SocketAddress from{tuple.source, tuple.source_port};
    const SocketAddress to{tuple.destination, tuple.destination_port};
    if (UdpSocket* socket = find(to); socket != nullptr && socket->peer_.value_or(from) == from) {
        socket->take({from, std::move(datagram)});
        return;
    }
    const FindingId finding = kernel_.drop(*datagram, {.id = "udp-no-socket",
                                                       .details = {{"address", to}, {"from", from}},
                                                       .severity = Severity::Warning});
    kernel_.icmp().complain(*datagram, Icmp::Kind::PortUnreachable, finding, arrival.core);
}

// As in Linux, only a connected socket hears of errors, and only of those that will not pass.
void Udp::on_icmp_error(const IcmpError& error, Core& /*core*/) {
    UdpSocket* socket = find(error.local);
    const bool is_lasting = error.error == Errno::Refused || error.error == Errno::MessageSize;
    if (socket != nullptr && socket->peer_ == error.peer && is_lasting) {
        socket->error_ = error.error;
        socket->error_cause_ = error.cause;
        socket->on_change_();
    }
}

void Udp::on_sent(std::uint32_t token, std::uint32_t bytes, Core& /*core*/) {
    if (UdpSocket* socket = sockets_[token]) {
        socket->unsent_ -= true_size(bytes);
        socket->on_change_();
    }
}

UdpSocket* Udp::find(SocketAddress local) const {
    auto found = bound_.find({local.port, local.ip});
    if (found == bound_.end()) {
        found = bound_.find({local.port, IpAddress{}});
    }
    return found == bound_.end() ? nullptr : found->second;
}

bool Udp::is_taken(SocketAddress address) const {
    if (!address.ip.is_any()) {
        return find(address) != nullptr;
    }
    const auto first = bound_.lower_bound({address.port, IpAddress{}});
    return first != bound_.end() && first->first.first == address.port;
}

/// If all are taken, it is one of those.
std::uint16_t Udp::free_port() {

    std::uint16_t port = 0;
    for (std::uint32_t tried = 0; tried < local_port_count && (port == 0 || is_taken({{}, port}));
         ++tried) {
        port = nth_local_port(kernel_.host()->value + ports_tried_++);
    }
    return port;
}

} // namespace rdmalab::sim
