#include "sim/tcpip/tcp/tcp.hpp"

#include "sim/engine/random.hpp"
#include "sim/tcpip/local_ports.hpp"
#include "sim/tcpip/tcp/socket.hpp"

namespace rdmalab::sim {
namespace {

constexpr std::uint64_t tcp_random_stream = 0x7c9ULL << 48U;
/// Initial sequence numbers go up by one in this time (RFC 6528, at Linux's pace).
constexpr Duration sequence_tick = 64ns;

bool addresses_overlap(IpAddress a, IpAddress b) {
    return a == b || a.is_any() || b.is_any();
}

} // namespace

Tcp::Tcp(Kernel& kernel)
    : kernel_(kernel),
      ports_tried_(Random(kernel.world().seed, tcp_random_stream + kernel.host()->value)
                       .below(local_port_count)) {}

Tcp::~Tcp() = default;

std::size_t Tcp::EndsHash::operator()(const Ends& ends) const {
    return (std::uint64_t{ends.local.ip.value ^ ends.peer.ip.value} << 32U) |
           (std::uint64_t{ends.local.port} << 16U) | ends.peer.port;
}

TcpSocket& Tcp::open() {
    const SocketId id = kernel_.new_socket_id();
    sockets_.resize(std::size_t{id.value} + 1);
    sockets_.back() = std::make_unique<TcpSocket>(*this, id);
    return *sockets_.back();
}

TcpSocket* Tcp::find(SocketId id) const {
    return sockets_[id.value].get();
}

TcpSocket* Tcp::find(const Ends& ends) const {
    const auto found = connections_.find(ends);
    return found == connections_.end() ? nullptr : found->second;
}

TcpSocket* Tcp::find_listener(SocketAddress address) const {
    for (auto [next, end] = ports_.equal_range(address.port); next != end; ++next) {
        TcpSocket* socket = next->second;
        if (socket->state() == TcpState::Listen &&
            addresses_overlap(socket->local().ip, address.ip)) {
            return socket;
        }
    }
    return nullptr;
}

void Tcp::visit(SocketId id, void (*step)(TcpSocket&)) {
    if (TcpSocket* socket = find(id)) {
        step(*socket);
        discard_if_done(*socket);
    }
}

void Tcp::discard_if_done(TcpSocket& socket) {
    if (!socket.is_done()) {
        return;
    }
    for (auto [next, end] = ports_.equal_range(socket.local().port); next != end; ++next) {
        if (next->second == &socket) {
            ports_.erase(next);
            break;
        }
    }
    sockets_[socket.id().value].reset();
}

const TcpSocket* Tcp::rival(const TcpSocket& socket, SocketAddress address) const {
    for (auto [next, end] = ports_.equal_range(address.port); next != end; ++next) {
        const TcpSocket& other = *next->second;
        const bool may_share = socket.options_.reuse_address && other.options_.reuse_address &&
                               other.state() != TcpState::Listen;
        const bool has_let_go = other.is_closed_ && other.state() == TcpState::Closed;
        if (&other != &socket && !may_share && !has_let_go &&
            addresses_overlap(other.local().ip, address.ip)) {
            return &other;
        }
    }
    return nullptr;
}

std::optional<std::uint16_t> Tcp::free_port() {
    for (std::uint32_t tries = 0; tries < local_port_count; ++tries) {
        const std::uint16_t port = nth_local_port(ports_tried_++);
        if (!ports_.contains(port)) {
            return port;
        }
    }
    return std::nullopt;
}

tcp::Settings Tcp::settings_for(const Ends& ends, const Route& route) const {
    const std::uint64_t hosts = std::uint64_t{ends.local.ip.value} << 32U | ends.peer.ip.value;
    // Timestamps go on from one connection between two hosts to the next.
    const std::uint64_t secret = Random(kernel_.world().seed, tcp_random_stream ^ hosts).next();
    const fabric::KernelSettings& tuning = kernel_.settings();
    return {.mss = TcpSocket::mss_for(route.mtu),
            .first_sequence = static_cast<std::uint32_t>(Random(secret, EndsHash{}(ends)).next() +
                                                         kernel_.now() / sequence_tick),
            .first_timestamp = static_cast<std::uint32_t>(secret),
            .rto_min = tuning.rto_min,
            .asks_for_ecn = tuning.tcp_ecn,
            .largest_send_buffer = static_cast<std::uint32_t>(tuning.tcp_wmem),
            .largest_receive_buffer = static_cast<std::uint32_t>(tuning.tcp_rmem)};
}

void Tcp::receive(PacketPtr datagram, const Arrival& arrival) {
    const wire::Frame& frame = *datagram->frame;
    const wire::Tcp& header = *frame.as<wire::Tcp>();
    const Ends ends{{frame.ip.destination, header.destination_port},
                    {frame.ip.source, header.source_port}};
    const bool opens = header.syn && !header.ack && !header.rst;

    TcpSocket* socket = find(ends);
    if (socket != nullptr && opens && socket->connection_->yields_to(header)) {
        socket->connection_->end_time_wait();
        discard_if_done(*std::exchange(socket, nullptr));
    }
    if (socket != nullptr) {
        socket->on_segment(*datagram, arrival);
        discard_if_done(*socket);
    } else if (TcpSocket* listener = opens ? find_listener(ends.local) : nullptr) {
        listener->on_request(*datagram, ends, arrival.core);
    } else {
        reset(*datagram, ends, arrival.core);
    }
}

void Tcp::reset(const Packet& datagram, const Ends& ends, Core& core) {
    const wire::Tcp& header = *datagram.frame->as<wire::Tcp>();
    const auto answer = tcp::reset_for(header, datagram.payload.size());
    auto route = kernel_.route(ends.peer.ip);
    if (!answer || !route) {
        return;
    }
    route->source = ends.local.ip;
    PacketPtr packet = kernel_.make_packet(*route, ends.peer.ip);
    packet->frame->body = *answer;
    packet->cause = datagram.cause;
    if (header.syn && !header.ack) {
        const TcpSocket* elsewhere = find_listener({.port = ends.local.port});
        Problem problem{.id = elsewhere != nullptr ? "tcp-listens-elsewhere" : "tcp-no-listener",
                        .details = {{"address", ends.local}, {"peer", ends.peer.ip}},
                        .severity = Severity::Warning};
        if (elsewhere != nullptr) {
            problem.details.emplace_back("listening", elsewhere->local());
        }
        packet->provenance.refusal =
            kernel_.report(std::move(problem), datagram.cause, 1U + ends.local.port);
    }
    kernel_.output(std::move(packet), *route, {.core = &core});
}

void Tcp::on_icmp_error(const IcmpError& error, Core& core) {
    if (TcpSocket* socket = find(Ends{error.local, error.peer})) {
        socket->on_icmp_error(error, core);
        discard_if_done(*socket);
    }
}

void Tcp::on_sent(std::uint32_t token, std::uint32_t bytes, Core& core) {
    if (TcpSocket* socket = find(SocketId{token})) {
        socket->on_sent(bytes, core);
    }
}

} // namespace rdmalab::sim
