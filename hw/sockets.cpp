#include "hw/sockets.hpp"

#include "hw/system_address.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

namespace rdmalab::hw {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
/// The kernel gives up on a handshake before this, so such a wait is never stuck.
constexpr Duration longest_handshake = 10min;

Errno system_error_if(bool has_failed) {
    return has_failed ? static_cast<Errno>(errno) : Errno::Ok;
}

trace::Finding socket_failure(SocketCall call, Errno error) {
    return {.id = "socket-call-failed", .details = {{"call", call}, {"error", error}}};
}

template <class T>
Errno set_system_option(int descriptor, int level, int name, T value) {
    return system_error_if(setsockopt(descriptor, level, name, &value, sizeof value) != 0);
}

} // namespace

KernelSockets::~KernelSockets() {
    for (const auto& [id, entry] : sockets_) {
        ::close(entry.descriptor);
    }
}

SocketId KernelSockets::adopt(const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    return sockets_.emplace(SocketId{++opened_}, entry).first->first;
}

KernelSockets::Entry& KernelSockets::entry_of(SocketId id) {
    const std::scoped_lock lock(mutex_);
    return sockets_.at(id);
}

Errno KernelSockets::explain(SocketId id, SocketCall call, Errno error) {
    if (error == Errno::Ok || error == Errno::Again || error == Errno::InProgress) {
        return error;
    }
    const Entry& entry = entry_of(id);
    trace::Finding finding = socket_failure(call, error);
    if (entry.type == SocketType::Stream &&
        (error == Errno::Refused || error == Errno::ConnectionReset)) {
        finding = {
            .id = error == Errno::Refused ? "tcp-refused" : "tcp-reset",
            .details = {{"local", local_address(id)}, {"peer", entry.peer}, {"error", error}}};
    }
    station_.report(std::move(finding), {}, std::uint64_t{id.value} << 8U | number_of(error));
    return error;
}

driver::Outcome<std::size_t> KernelSockets::persist(SocketId id, SocketCall call, Duration timeout,
                                                    const std::function<long()>& system_call) {
    long result = -1;
    Errno error = Errno::Again;
    const auto is_done = [&] {
        result = system_call();
        error = result < 0 && errno == EINTR ? Errno::Again : system_error_if(result < 0);
        return error != Errno::Again;
    };
    if (!is_done() && timeout > Duration{}) {
        // The address is only for the account of a wait that never ends.
        station_.threads().wait(
            {.host = station_.host(),
             .kind = Wait::Kind::Socket,
             .subject = number_of(call),
             .descriptor = entry_of(id).descriptor,
             .writes = call == SocketCall::Send || call == SocketCall::Connect,
             .address = timeout == forever ? local_address(id) : SocketAddress{}},
            timeout, is_done);
    }
    return error == Errno::Ok ? Outcome<std::size_t>(result)
                              : tl::make_unexpected(explain(id, call, error));
}

driver::Outcome<SocketId> KernelSockets::open(SocketType type) {
    const int descriptor = ::socket(
        AF_INET, (type == SocketType::Stream ? SOCK_STREAM : SOCK_DGRAM) | socket_flags, 0);
    if (const Errno error = system_error_if(descriptor < 0); error != Errno::Ok) {
        station_.report(socket_failure(SocketCall::Open, error));
        return tl::make_unexpected(error);
    }
    return adopt({descriptor, type});
}

void KernelSockets::close(SocketId id, trace::Cause /*call*/) {
    ::close(entry_of(id).descriptor);
    const std::scoped_lock lock(mutex_);
    sockets_.erase(id);
}

Errno KernelSockets::set_option(SocketId id, SocketOption option, std::uint32_t value) {
    const int descriptor = entry_of(id).descriptor;
    const auto number = static_cast<int>(std::min<std::uint32_t>(value, INT_MAX));
    const auto set = [&] {
        using enum SocketOption;
        switch (option) {
        case ReuseAddress: return set_system_option(descriptor, SOL_SOCKET, SO_REUSEADDR, number);
        case SendBuffer: return set_system_option(descriptor, SOL_SOCKET, SO_SNDBUF, number);
        case ReceiveBuffer: return set_system_option(descriptor, SOL_SOCKET, SO_RCVBUF, number);
        case NoDelay: return set_system_option(descriptor, IPPROTO_TCP, TCP_NODELAY, number);
        case TypeOfService: return set_system_option(descriptor, IPPROTO_IP, IP_TOS, number);
        case ResetOnClose: break;
        }
        return set_system_option(descriptor, SOL_SOCKET, SO_LINGER, linger{number, 0});
    };
    return explain(id, SocketCall::SetOption, set());
}

Errno KernelSockets::bind(SocketId id, SocketAddress address) {
    SystemAddress own(address);
    return explain(id, SocketCall::Bind,
                   system_error_if(::bind(entry_of(id).descriptor, own.get(), own.length()) != 0));
}

Errno KernelSockets::listen(SocketId id, std::uint32_t backlog) {
    const auto count = static_cast<int>(std::min<std::uint32_t>(backlog, INT_MAX));
    return explain(id, SocketCall::Listen,
                   system_error_if(::listen(entry_of(id).descriptor, count) != 0));
}

driver::Outcome<SocketId> KernelSockets::accept(SocketId id, Duration timeout) {
    const int listener = entry_of(id).descriptor;
    SystemAddress peer;
    return persist(id, SocketCall::Accept, timeout,
                   [&] { return accept4(listener, peer.get(), &peer.length(), socket_flags); })
        .map([&](std::size_t descriptor) {
            return adopt({static_cast<int>(descriptor), SocketType::Stream, peer.plain()});
        });
}

Errno KernelSockets::connect(SocketId id, SocketAddress peer, Duration timeout,
                             trace::Cause /*call*/) {
    Entry& entry = entry_of(id);
    SystemAddress address(peer);
    const auto attempt = [&] {
        return ::connect(entry.descriptor, address.get(), address.length());
    };
    const Errno first = system_error_if(attempt() != 0);
    if (first == Errno::Ok || first == Errno::InProgress) {
        entry.peer = peer;
    }
    if (first != Errno::InProgress) {
        return explain(id, SocketCall::Connect, first);
    }
    // Asked again, Linux tells how the handshake went.
    const auto outcome =
        persist(id, SocketCall::Connect, std::min(timeout, longest_handshake), [&] {
            const int result = attempt();
            errno = errno == EALREADY ? EAGAIN : errno;
            return result;
        });
    return outcome ? Errno::Ok : outcome.error() == Errno::Again ? first : outcome.error();
}

driver::Outcome<std::size_t> KernelSockets::send(SocketId id, std::optional<SocketAddress> peer,
                                                 ByteView bytes, Duration timeout,
                                                 trace::Cause /*call*/) {
    const int descriptor = entry_of(id).descriptor;
    const Time deadline = deadline_after(station_.threads().now(), timeout);
    SystemAddress to(peer.value_or(SocketAddress{}));
    std::size_t sent = 0;
    do {
        const Duration left = deadline == forever ? forever : deadline - station_.threads().now();
        auto taken = persist(id, SocketCall::Send, left, [&] {
            return sendto(descriptor, bytes.data() + sent, bytes.size() - sent, MSG_NOSIGNAL,
                          peer ? to.get() : nullptr, peer ? to.length() : 0);
        });
        if (!taken) {
            return sent > 0 ? Outcome<std::size_t>(sent) : taken;
        }
        sent += *taken;
    } while (sent < bytes.size());
    return sent;
}

driver::Outcome<driver::Received> KernelSockets::receive(SocketId id, std::span<std::byte> buffer,
                                                         Duration timeout) {
    const Entry& entry = entry_of(id);
    SystemAddress from;
    return persist(id, SocketCall::Receive, timeout,
                   [&] {
                       return recvfrom(entry.descriptor, buffer.data(), buffer.size(), 0,
                                       from.get(), &from.length());
                   })
        .map([&](std::size_t bytes) {
            return driver::Received{bytes,
                                    entry.type == SocketType::Stream ? entry.peer : from.plain()};
        });
}

Errno KernelSockets::shutdown(SocketId id, Shutdown how, trace::Cause /*call*/) {
    const int which = how == Shutdown::Read    ? SHUT_RD
                      : how == Shutdown::Write ? SHUT_WR
                                               : SHUT_RDWR;
    return explain(id, SocketCall::Shutdown,
                   system_error_if(::shutdown(entry_of(id).descriptor, which) != 0));
}

SocketAddress KernelSockets::local_address(SocketId id) {
    SystemAddress own;
    getsockname(entry_of(id).descriptor, own.get(), &own.length());
    return own.plain();
}

driver::Outcome<SocketAddress> KernelSockets::peer_address(SocketId id) {
    SystemAddress peer;
    const Errno error =
        system_error_if(getpeername(entry_of(id).descriptor, peer.get(), &peer.length()) != 0);
    return error == Errno::Ok ? Outcome<SocketAddress>(peer.plain()) : tl::make_unexpected(error);
}

driver::Outcome<TcpInfo> KernelSockets::tcp_info(SocketId id) {
    using std::chrono::microseconds;
    ::tcp_info told{};
    socklen_t length = sizeof told;
    if (getsockopt(entry_of(id).descriptor, IPPROTO_TCP, TCP_INFO, &told, &length) != 0) {
        return tl::make_unexpected(system_error_if(true));
    }
    return TcpInfo{.state = static_cast<TcpState>(told.tcpi_state),
                   .mss = told.tcpi_snd_mss,
                   .cwnd = told.tcpi_snd_cwnd,
                   .peer_window = told.tcpi_snd_wnd,
                   .rtt = microseconds(told.tcpi_rtt),
                   .rto = microseconds(told.tcpi_rto),
                   .bytes_acked = told.tcpi_bytes_acked,
                   .bytes_received = told.tcpi_bytes_received,
                   .retransmitted_segments = told.tcpi_total_retrans,
                   .busy = microseconds(told.tcpi_busy_time),
                   .window_limited = microseconds(told.tcpi_rwnd_limited),
                   .buffer_limited = microseconds(told.tcpi_sndbuf_limited)};
}

driver::Outcome<Duration> KernelSockets::ping(IpAddress peer, std::uint32_t bytes, Duration timeout,
                                              trace::Cause /*call*/) {
    const int descriptor = ::socket(AF_INET, SOCK_DGRAM | socket_flags, IPPROTO_ICMP);
    if (const Errno error = system_error_if(descriptor < 0); error != Errno::Ok) {
        station_.report({.id = "ping-denied", .details = {{"error", error}}});
        return tl::make_unexpected(error);
    }
    const SocketId id = adopt({descriptor, SocketType::Datagram});
    const auto round_trip = echo(id, peer, bytes, timeout);
    close(id, {});
    return round_trip;
}

driver::Outcome<Duration> KernelSockets::echo(SocketId id, IpAddress peer, std::uint32_t bytes,
                                              Duration timeout) {
    // Of the header, the kernel fills in all but the type.
    constexpr std::size_t header_size = 8;
    constexpr std::byte echo_request{8};
    Bytes message(header_size + std::min<std::uint32_t>(bytes, UINT16_MAX));
    message[0] = echo_request;
    const Time start = station_.threads().now();
    return send(id, SocketAddress{peer}, message, timeout, {})
        .and_then([&](std::size_t) { return receive(id, message, timeout); })
        .map([&](const driver::Received&) { return station_.threads().now() - start; })
        .map_error([](Errno error) { return error == Errno::Again ? Errno::TimedOut : error; });
}

} // namespace rdmalab::hw
