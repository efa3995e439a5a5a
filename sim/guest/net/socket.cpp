// What all sockets share: their options, and their use as plain files.

#include "sim/guest/net/socket.hpp"

#include "sim/guest/files/calls.hpp"
#include "sim/tcpip/tcp/socket.hpp"

#include <linux/netlink.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

namespace rdmalab::guest {
namespace {

struct KnownOption {
    OptionName name;
    int initial = 0;
    std::size_t size = sizeof(int);
    /// Its name, if Linux would act on it and we do not.
    std::string_view ignored{};
};

constexpr KnownOption ignored_option(OptionName name, std::string_view text, int initial = 0) {
    return {.name = name, .initial = initial, .ignored = text};
}

constexpr auto known_socket_options = std::to_array<KnownOption>({
    {{SOL_SOCKET, SO_REUSEADDR}},
    {{SOL_SOCKET, SO_SNDBUF}, 212'992},
    {{SOL_SOCKET, SO_RCVBUF}, 212'992},
    {{SOL_SOCKET, SO_LINGER}, 0, sizeof(linger)},
    {{SOL_SOCKET, SO_RCVTIMEO}, 0, sizeof(timeval)},
    {{SOL_SOCKET, SO_SNDTIMEO}, 0, sizeof(timeval)},
    {{SOL_SOCKET, SO_TIMESTAMP}},
    {{SOL_IP, IP_TOS}},
    {{SOL_IP, IP_TTL}, 64},
    {{SOL_IP, IP_RECVTTL}},
    {{SOL_IP, IP_RECVERR}},
    {{SOL_IP, IP_MTU_DISCOVER}, IP_PMTUDISC_WANT},
    {{SOL_IPV6, IPV6_V6ONLY}},
    {{SOL_TCP, TCP_NODELAY}},
    // These are only remembered, as the manual says.
    ignored_option({SOL_SOCKET, SO_REUSEPORT}, "SO_REUSEPORT"),
    ignored_option({SOL_SOCKET, SO_BROADCAST}, "SO_BROADCAST"),
    ignored_option({SOL_SOCKET, SO_PRIORITY}, "SO_PRIORITY"),
    {{SOL_SOCKET, SO_PASSCRED}},
    ignored_option({SOL_SOCKET, SO_KEEPALIVE}, "SO_KEEPALIVE"),
    {{SOL_TCP, TCP_KEEPIDLE}, 7200},
    {{SOL_TCP, TCP_KEEPINTVL}, 75},
    {{SOL_TCP, TCP_KEEPCNT}, 9},
    ignored_option({SOL_TCP, TCP_SYNCNT}, "TCP_SYNCNT", 6),
    ignored_option({SOL_TCP, TCP_QUICKACK}, "TCP_QUICKACK", 1),
    ignored_option({SOL_TCP, TCP_CORK}, "TCP_CORK"),
    {{SOL_IP, IP_RETOPTS}},
    {{SOL_IP, IP_MULTICAST_TTL}, 1},
    {{SOL_IPV6, IPV6_TCLASS}},
    {{SOL_NETLINK, NETLINK_EXT_ACK}},
    {{SOL_NETLINK, NETLINK_CAP_ACK}},
    {{SOL_NETLINK, NETLINK_GET_STRICT_CHK}},
});

const KnownOption* find_socket_option(OptionName name, Socket::Kind kind) {
    const int level = name.first;
    const bool is_ip = kind.family == AF_INET || kind.family == AF_INET6;
    const bool applies = level == SOL_SOCKET || (level == SOL_IP && is_ip) ||
                         (level == SOL_IPV6 && kind.family == AF_INET6) ||
                         (level == SOL_TCP && kind.protocol == IPPROTO_TCP) ||
                         (level == SOL_NETLINK && kind.family == AF_NETLINK);
    const auto* found = std::ranges::find(known_socket_options, name, &KnownOption::name);
    return applies && found != known_socket_options.end() ? found : nullptr;
}

} // namespace

Received Received::cut(ByteView whole, std::size_t room, int call_flags) {
    const std::size_t fits = std::min(room, whole.size());
    return {.data = copy_of(whole.first(fits)),
            .length = (call_flags & MSG_TRUNC) != 0 ? whole.size() : fits,
            .flags = fits < whole.size() ? MSG_TRUNC : 0};
}

void Received::add_control(int level, int type, ByteView value) {
    cmsghdr header{};
    header.cmsg_len = CMSG_LEN(value.size());
    header.cmsg_level = level;
    header.cmsg_type = type;
    std::ranges::copy(packed(header), std::back_inserter(control));
    std::ranges::copy(value, std::back_inserter(control));
    control.resize(CMSG_ALIGN(control.size()));
}

std::size_t Socket::send_with_control(Thread& thread, ByteView /*data*/, ByteView /*to*/,
                                      int /*flags*/, ByteView /*control*/) {
    thread.fail(EINVAL, {.id = "guest-socket-feature", .details = {{"feature", "msg_control"}}});
}

void Socket::refuse_option(Thread& thread, OptionName name) const {
    if (kind_.family == AF_UNIX && name.first != SOL_SOCKET) {
        throw CallFailed{EOPNOTSUPP};
    }
    thread.fail(ENOPROTOOPT, {.id = "guest-socket-option",
                              .details = {{"level", name.first}, {"option", name.second}},
                              .severity = sim::Severity::Note});
}

void Socket::set_option(Thread& thread, OptionName name, ByteView value) {
    const KnownOption* known = find_socket_option(name, kind_);
    if (known == nullptr) {
        refuse_option(thread, name);
    }
    // IP's options may be given as one byte.
    auto number = unpacked<int>(value, name.first == SOL_IP ? 1 : known->size);
    if (name == OptionName{SOL_IP, IP_TTL}) {
        number = number == -1 ? known->initial : number;
        succeed(number < 1 || number > UINT8_MAX ? Errno::Invalid : Errno::Ok);
    }
    // Linux, too, does nothing with these on a Unix socket.
    if (!known->ignored.empty() && number != known->initial && kind_.family != AF_UNIX) {
        thread.report({.id = "guest-option-ignored",
                       .details = {{"option", known->ignored}},
                       .severity = sim::Severity::Note});
    }
    Bytes kept = known->size == sizeof(int) ? packed(number) : copy_of(value.first(known->size));
    if (known->size == sizeof(timeval)) {
        if (const auto time = unpacked<timeval>(value);
            time.tv_usec < 0 || time.tv_usec >= 1'000'000) {
            throw CallFailed{EDOM};
        }
    } else if (known->size == sizeof(linger)) {
        number = number != 0 && unpacked<linger>(value).l_linger == 0 ? 1 : 0;
    } else if (name.first == SOL_SOCKET && (name.second == SO_SNDBUF || name.second == SO_RCVBUF)) {
        kept = packed(sim::socket_buffer_size(
            name.second == SO_SNDBUF ? SocketOption::SendBuffer : SocketOption::ReceiveBuffer,
            static_cast<std::uint32_t>(number)));
    }
    options_[name] = std::move(kept);
    apply(name, number);
}

Bytes Socket::option(Thread& thread, OptionName name) {
    if (const auto set = options_.find(name); set != options_.end()) {
        return set->second;
    }
    switch (name.first == SOL_SOCKET ? name.second : 0) {
    case SO_ERROR: return packed(static_cast<int>(take_error()));
    case SO_DOMAIN: return packed(kind_.family);
    case SO_TYPE: return packed(kind_.type);
    case SO_PROTOCOL: return packed(kind_.protocol);
    case SO_ACCEPTCONN: return packed(0);
    default: break;
    }
    const KnownOption* known = find_socket_option(name, kind_);
    if (known == nullptr) {
        refuse_option(thread, name);
    }
    Bytes value = packed(known->initial);
    value.resize(known->size);
    return value;
}

int Socket::setting(OptionName name) const {
    const KnownOption* known = find_socket_option(name, kind_);
    const auto set = options_.find(name);
    return set != options_.end() ? unpacked<int>(set->second)
           : known != nullptr    ? known->initial
                                 : 0;
}

bool Socket::blocks(int flags) const {
    return !is_nonblocking && (flags & MSG_DONTWAIT) == 0;
}

Duration Socket::patience(int flags, bool reads) const {
    const auto set = options_.find({SOL_SOCKET, reads ? SO_RCVTIMEO : SO_SNDTIMEO});
    const auto time = set != options_.end() ? unpacked<timeval>(set->second) : timeval{};
    if (!blocks(flags) || time.tv_sec < 0) {
        return {};
    }
    return time.tv_sec == 0 && time.tv_usec == 0 ? forever : duration_of(time);
}

void Socket::announce() {
    ++changes_;
    machine_.notify();
}

Bytes Socket::read(Thread& thread, std::size_t size) {
    return size == 0 ? Bytes{} : receive(thread, size, 0).data;
}

Reply Socket::write(Thread& thread, ByteView bytes) {
    return Reply::of(send(thread, bytes, {}, 0));
}

Reply Socket::ioctl(Thread& thread, unsigned long request, Address argument) {
    if (request != FIONREAD && request != SIOCOUTQ) {
        return Reply::error(ENOTTY);
    }
    thread.memory().store(argument, static_cast<int>(request == FIONREAD ? unread() : unsent()));
    return Reply::of(0);
}

} // namespace rdmalab::guest
