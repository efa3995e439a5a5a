#include "sim/guest/net/ip_socket.hpp"

#include "sim/tcpip/devices/loopback.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace rdmalab::guest {
namespace {

sim::Problem lacks_ipv6() {
    return {.id = "guest-no-ipv6", .severity = sim::Severity::Note};
}

} // namespace

IpSocket::IpSocket(Machine& machine, Kind kind)
    : Socket(machine, kind), stack_(machine.network().kernels().of(machine.id())) {}

void IpSocket::bind(Thread& thread, ByteView address) {
    if (family_of(address) != kind().family) {
        throw CallFailed{kind().family == AF_INET ? EAFNOSUPPORT : EINVAL};
    }
    const auto wanted = parse_sockaddr(address);
    const bool is_ipv6_only = setting({SOL_IPV6, IPV6_V6ONLY}) != 0;
    if (!wanted) {
        thread.fail(EADDRNOTAVAIL, lacks_ipv6());
    } else if (is_deaf() || (is_ipv6_only && !wanted->ip.is_any())) {
        throw CallFailed{EINVAL};
    } else if (is_ipv6_only) {
        constexpr std::uint16_t first_free_port = 32'768;
        ipv6_port_ = wanted->port != 0 ? wanted->port : first_free_port;
    } else {
        const sim::Cause call = record({.call = SocketCall::Bind, .address = *wanted});
        conclude(call, take_address(*wanted, call));
    }
}

Bytes IpSocket::own_name() const {
    return name_of(ipv6_port_ ? SocketAddress{.port = *ipv6_port_} : local());
}

Bytes IpSocket::peer_name() const {
    const auto other = peer();
    if (!other) {
        throw CallFailed{ENOTCONN};
    }
    return name_of(*other);
}

SocketAddress IpSocket::destination(Thread& thread, ByteView address) const {
    const bool is_ipv6 = family_of(address) == AF_INET6;
    if (is_ipv6 && kind().family != AF_INET6) {
        throw CallFailed{EAFNOSUPPORT};
    }
    const auto given = parse_sockaddr(address);
    if (given && !(is_ipv6 && given->ip.is_any()) && setting({SOL_IPV6, IPV6_V6ONLY}) == 0) {
        return {given->ip.is_any() ? sim::Loopback::localhost : given->ip, given->port};
    }
    // getaddrinfo sorts addresses by whether a UDP socket can connect to them.
    if (kind().protocol == IPPROTO_UDP) {
        throw CallFailed{ENETUNREACH};
    }
    thread.fail(ENETUNREACH, lacks_ipv6());
}

void IpSocket::apply(OptionName name, int value) {
    using enum SocketOption;
    static constexpr auto modelled = std::to_array<std::pair<OptionName, SocketOption>>(
        {{{SOL_SOCKET, SO_REUSEADDR}, ReuseAddress},
         {{SOL_SOCKET, SO_SNDBUF}, SendBuffer},
         {{SOL_SOCKET, SO_RCVBUF}, ReceiveBuffer},
         {{SOL_SOCKET, SO_LINGER}, ResetOnClose},
         {{SOL_TCP, TCP_NODELAY}, NoDelay},
         {{SOL_IP, IP_TOS}, TypeOfService}});
    for (const auto& [linux_name, which] : modelled) {
        if (linux_name == name) {
            const auto number = static_cast<std::uint32_t>(value);
            record({.call = SocketCall::SetOption, .requested = number, .option = which});
            tune(which, number);
        }
    }
}

trace::SocketCalled IpSocket::stamped(trace::SocketCalled event) const {
    event.socket = id();
    event.type = kind().type == SOCK_STREAM ? SocketType::Stream : SocketType::Datagram;
    return event;
}

sim::Cause IpSocket::record(trace::SocketCalled event, sim::Cause cause) const {
    return stack_.emit(cause, stamped(event));
}

void IpSocket::amend(sim::Cause call, trace::SocketCalled event) const {
    if (call) {
        stack_.world().recorder.amend(*call, stamped(event));
    }
}

void IpSocket::conclude(sim::Cause call, Errno error) const {
    stack_.world().recorder.refuse(call, error);
    succeed(error);
}

sim::Problem IpSocket::explain(SocketCall call) const {
    const auto other = peer();
    sim::Problem problem{.id = other ? "stuck-on-connection" : "stuck-on-socket",
                         .details = {{"call", call}, {"address", local()}}};
    if (other) {
        problem.details.emplace_back("peer", *other);
    }
    return problem;
}

void IpSocket::tell_knowledge(Thread& thread) const {
    stack_.told.learn(thread.process().model().owner().known);
}

void IpSocket::hear_knowledge(Thread& thread, IpAddress from) const {
    const fabric::Interface* sender = stack_.world().addresses.find(from);
    thread.process().model().owner().known.learn(
        sender != nullptr ? machine().network().kernels().of(sender->host).told : stack_.told);
}

void IpSocket::sit_out(Thread& thread, const std::function<bool()>& is_over, Duration longest) {
    if (!is_over()) {
        thread.process().model().wait(
            is_over, longest, [] { return sim::Problem{.id = "stuck-sleeping"}; },
            /*is_brief=*/true);
    }
}

void IpSocket::add_stamps(Thread& thread, Received& received, Time arrival,
                          std::uint8_t ttl) const {
    if (setting({SOL_SOCKET, SO_TIMESTAMP}) != 0) {
        const timespec now = thread.clock(CLOCK_REALTIME);
        const std::chrono::nanoseconds ago((thread.now() - arrival) / 1ns);
        const auto stamp = now.tv_sec * 1s + now.tv_nsec * 1ns - ago;
        received.add_control(SOL_SOCKET, SO_TIMESTAMP,
                             packed(timeval{stamp / 1s, stamp % 1s / 1us}));
    }
    if (setting({SOL_IP, IP_RECVTTL}) != 0) {
        received.add_control(SOL_IP, IP_TTL, packed(int{ttl}));
    }
}

} // namespace rdmalab::guest
