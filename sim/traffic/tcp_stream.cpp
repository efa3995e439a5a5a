#include "sim/traffic/tcp_stream.hpp"

#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/tcpip/tcp/socket.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

/// iperf's.
constexpr std::uint16_t first_listening_port = 5201;

/// Without a network in common, the way to its first port leads through a gateway, if anywhere.
IpAddress address_to_call(const World& world, HostId host, const std::optional<PortPair>& ports) {
    return ports ? interface_of(*ports->to).address : world.addresses.of(host).front().address;
}

} // namespace

TcpStream::TcpStream(Watcher& watcher, const traffic::Flow& flow, Network& network,
                     const std::optional<PortPair>& ports, std::uint16_t number)
    : watcher_(watcher), flow_(flow), world_(network.world()),
      listener_(network.kernels().of(flow.to).tcp().open()),
      sender_(network.kernels().of(flow.from).tcp().open()) {
    for (TcpSocket* socket : {&listener_, &sender_}) {
        // Nagle's algorithm would hold a flow's last bytes back.
        socket->set_option(SocketOption::NoDelay, 1);
        if (flow.priority) {
            socket->set_option(SocketOption::TypeOfService,
                               traffic_class_for(*flow.priority, wire::Ecn::NotCapable));
        }
    }
    listener_.on_change([this] { accept(); });
    sender_.on_change([this] { write(); });
    const SocketAddress address{address_to_call(world_, flow.to, ports),
                                static_cast<std::uint16_t>(first_listening_port + number)};
    if (listener_.bind(address) != Errno::Ok || listener_.listen(1) != Errno::Ok ||
        sender_.connect(address) != Errno::InProgress) {
        fail(sender_);
    }
}

void TcpStream::send(std::uint64_t bytes) {
    unsent_.add(bytes);
    write();
}

Stream::Framing TcpStream::framing() const {
    // With timestamps. IPoIB's headers come to nearly the same as Ethernet's.
    constexpr std::uint32_t overhead =
        wire::frame_spacing + wire::mac_header_size + wire::Ip::size +
        wire::Tcp{.timestamps = wire::Tcp::Timestamps{}}.size() + wire::fcs_size;
    return {sender_.info().mss, overhead};
}

traffic::Effort TcpStream::effort() const {
    return {.retransmitted_packets = sender_.info().retransmitted_segments,
            .timeouts = sender_.timeouts()};
}

void TcpStream::accept() {
    if (is_connected()) {
        return;
    }
    if (const auto accepted = listener_.accept()) {
        receiver_ = *accepted;
        receiver_->on_change([this] { read(); });
        read();
    }
}

void TcpStream::write() {
    while (!has_failed_ && sender_.state() != TcpState::Closed &&
           (in_call_ > 0 || !unsent_.empty())) {
        if (in_call_ == 0) {
            in_call_ = unsent_.take(flow_.message_size);
        }
        const auto taken = sender_.send_blank(in_call_);
        if (!taken) {
            break;
        }
        in_call_ -= static_cast<std::uint32_t>(*taken);
    }
    if (sender_.state() == TcpState::Closed) {
        fail(sender_);
    }
}

void TcpStream::read() {
    auto count = receiver_->discard(flow_.message_size);
    for (; count && *count > 0 && !has_failed_; count = receiver_->discard(flow_.message_size)) {
        // The program has them once its core has copied them.
        world_.engine.at(receiver_->core().free_at(), [this, bytes = *count] {
            watcher_.on_delivered(bytes, world_.engine.now());
            watcher_.on_acknowledged(bytes);
        });
    }
    if (!count && count.error() != Errno::Again) {
        fail(*receiver_);
    }
}

void TcpStream::fail(const TcpSocket& socket) {
    if (!std::exchange(has_failed_, true)) {
        watcher_.on_failed(socket.failure());
    }
}

} // namespace rdmalab::sim
