// The system calls on sockets: their arguments in, and their results out.

#include "sim/guest/files/calls.hpp"

#include "sim/guest/files/streams.hpp"
#include "sim/guest/net/links.hpp"
#include "sim/guest/net/net.hpp"
#include "sim/guest/net/socket.hpp"

#include <linux/netlink.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/uio.h>

namespace rdmalab::guest {
namespace {

/// Linux's net.core.optmem_max.
constexpr std::size_t longest_control = 20480;

Buffers buffers_in(Memory& memory, const msghdr& header) {
    return Buffers::from_vector(memory, pointed_at(header.msg_iov), header.msg_iovlen);
}

Bytes load_sockaddr(Memory& memory, Address address, socklen_t size) {
    if (size > sizeof(sockaddr_storage)) {
        throw CallFailed{EINVAL};
    }
    return memory.load_bytes(address, size);
}

Bytes sockaddr_argument(const SystemCall& call) {
    return load_sockaddr(call.thread.memory(), call.argument<Address>(1),
                         call.argument<socklen_t>(2));
}

/// Stores as much as there is room for, and returns how much that was.
socklen_t store_fitting(Memory& memory, Address address, socklen_t room, ByteView value) {
    if (room > INT32_MAX) {
        throw CallFailed{EINVAL};
    }
    const ByteView fitting = value.first(std::min<std::size_t>(room, value.size()));
    memory.store_bytes(address, fitting);
    return static_cast<socklen_t>(fitting.size());
}

/// The argument at `index` says where, and the next one points to the size.
void store_sockaddr(const SystemCall& call, std::size_t index, ByteView name) {
    Memory& memory = call.thread.memory();
    const auto size = call.argument<Address>(index + 1);
    store_fitting(memory, call.argument<Address>(index), memory.load<socklen_t>(size), name);
    memory.store(size, static_cast<socklen_t>(name.size()));
}

void check_message_flags(Thread& thread, int flags) {
    if ((flags & (MSG_OOB | MSG_FASTOPEN)) != 0) {
        thread.fail(
            EOPNOTSUPP,
            {.id = "guest-socket-feature",
             .details = {{"feature", (flags & MSG_OOB) != 0 ? "MSG_OOB" : "MSG_FASTOPEN"}}});
    }
}

std::size_t send_message(Thread& thread, Socket& socket, const Buffers& buffers, Address name,
                         socklen_t name_size, int flags, ByteView control = {}) {
    check_message_flags(thread, flags);
    const Bytes to = load_sockaddr(thread.memory(), name, name.value != 0 ? name_size : 0);
    return control.empty() ? socket.send(thread, buffers.gather(), to, flags)
                           : socket.send_with_control(thread, buffers.gather(), to, flags, control);
}

std::size_t send_by_header(Thread& thread, Socket& socket, Address address, int flags) {
    const auto header = thread.memory().load<msghdr>(address);
    succeed(header.msg_controllen > longest_control ? Errno::NoBuffers : Errno::Ok);
    return send_message(
        thread, socket, buffers_in(thread.memory(), header), pointed_at(header.msg_name),
        header.msg_namelen, flags,
        thread.memory().load_bytes(pointed_at(header.msg_control), header.msg_controllen));
}

Received receive_message(Thread& thread, Socket& socket, const Buffers& buffers, int flags) {
    check_message_flags(thread, flags);
    Received received = socket.receive(thread, buffers.size(), flags);
    buffers.scatter(received.data);
    return received;
}

/// Leaves as many of its control messages and descriptors as there is room for.
void fit_control(Thread& thread, Received& received, std::size_t room, int flags) {
    if (received.control.size() > room) {
        received.control.clear();
        received.flags |= MSG_CTRUNC;
    }
    const std::size_t left = room - std::min(room, received.control.size() + sizeof(cmsghdr));
    const std::size_t count = std::min(received.rights.size(), left / sizeof(int));
    received.flags |= count < received.rights.size() ? MSG_CTRUNC : 0;
    if (count > 0) {
        const std::vector<int> numbers = give_rights(
            thread, std::span(received.rights).first(count), (flags & MSG_CMSG_CLOEXEC) != 0);
        received.add_control(SOL_SOCKET, SCM_RIGHTS, std::as_bytes(std::span(numbers)));
        received.control.resize(std::min(received.control.size(), room));
    }
}

std::size_t receive_by_header(Thread& thread, Socket& socket, Address address, int flags) {
    Memory& memory = thread.memory();
    auto header = memory.load<msghdr>(address);
    Received received = receive_message(thread, socket, buffers_in(memory, header), flags);
    if (header.msg_name != nullptr) {
        store_fitting(memory, pointed_at(header.msg_name), header.msg_namelen, received.from);
        header.msg_namelen = static_cast<socklen_t>(received.from.size());
    }
    fit_control(thread, received, header.msg_controllen, flags);
    memory.store_bytes(pointed_at(header.msg_control), received.control);
    header.msg_controllen = received.control.size();
    header.msg_flags = received.flags | (flags & MSG_CMSG_CLOEXEC);
    memory.store(address, header);
    return received.length;
}

/// sendmmsg and recvmmsg.
std::size_t move_several(const SystemCall& call, Socket& socket) {
    const auto move_one = call.number == SYS_sendmmsg ? send_by_header : receive_by_header;
    const auto flags = call.argument<int>(3);
    const std::size_t count = std::min<std::size_t>(call.argument<unsigned>(2), UIO_MAXIOV);
    std::size_t done = 0;
    keep_progress(done, [&] {
        for (; done < count; ++done) {
            const std::uint64_t entry = call.arguments[1] + done * sizeof(mmsghdr);
            const int hurry = done > 0 && (flags & MSG_WAITFORONE) != 0 ? MSG_DONTWAIT : 0;
            const std::size_t length = move_one(call.thread, socket, {entry}, flags | hurry);
            call.thread.memory().store({entry + offsetof(mmsghdr, msg_len)},
                                       static_cast<unsigned>(length));
        }
    });
    return done;
}

std::shared_ptr<Socket> open_socket_of(Thread& thread, Socket::Kind kind) {
    const auto [family, type, protocol] = kind;
    if (family == AF_UNIX) {
        return open_unix_socket(thread, type);
    }
    const bool is_ip = family == AF_INET || family == AF_INET6;
    if (is_ip && type == SOCK_STREAM && (protocol == 0 || protocol == IPPROTO_TCP)) {
        return open_stream_socket(thread.machine(), family);
    }
    if (is_ip && type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP)) {
        return open_datagram_socket(thread.machine(), family);
    }
    if (is_ip && type == SOCK_DGRAM &&
        protocol == (family == AF_INET ? int{IPPROTO_ICMP} : int{IPPROTO_ICMPV6})) {
        return open_ping_socket(thread.machine(), family);
    }
    const bool is_netlink = family == AF_NETLINK && (type == SOCK_RAW || type == SOCK_DGRAM);
    if (is_netlink && protocol == NETLINK_ROUTE) {
        return open_route_netlink(thread.process(), type);
    }
    // Every verbs program tries this, and then reads sysfs.
    if (is_netlink && protocol == NETLINK_RDMA) {
        throw CallFailed{EPROTONOSUPPORT};
    }
    const bool is_raw = family == AF_PACKET || (is_ip && (type == SOCK_RAW || type == SOCK_PACKET));
    thread.fail(is_raw                ? EPERM
                : is_ip || is_netlink ? EPROTONOSUPPORT
                                      : EAFNOSUPPORT,
                {.id = "guest-socket-kind",
                 .details = {{"family", family}, {"type", type}, {"protocol", protocol}},
                 .severity = is_netlink ? sim::Severity::Note : sim::Severity::Warning});
}

Reply open_socket(const SystemCall& call) {
    constexpr int flag_bits = SOCK_CLOEXEC | SOCK_NONBLOCK;
    const auto type = call.argument<int>(1);
    const Socket::Kind kind{call.argument<int>(0), type & ~flag_bits, call.argument<int>(2)};
    if (kind.family == AF_UNIX && kind.protocol != 0 && kind.protocol != PF_UNIX) {
        return Reply::error(EPROTONOSUPPORT);
    }
    if (call.number == SYS_socketpair) {
        return kind.family != AF_UNIX
                   ? Reply::error(EOPNOTSUPP)
                   : install_pair(call.thread, open_unix_pair(call.thread, kind.type),
                                  type & flag_bits, call.argument<Address>(3));
    }
    return Reply::of(call.thread.machine().descriptors().install(
        call.thread, open_socket_of(call.thread, kind), type & flag_bits));
}

/// The real kernel would not know the process by its simulated id.
Reply name_socket_owner(const SystemCall& call) {
    const auto command = call.argument<int>(1);
    const auto socket = command == F_SETOWN || command == F_GETOWN
                            ? call.thread.machine().descriptors().find_as<Socket>(
                                  call.thread, call.argument<int>(0))
                            : nullptr;
    if (socket && command == F_SETOWN) {
        socket->owner = call.argument<int>(2);
    }
    return socket ? Reply::of(command == F_GETOWN ? socket->owner : 0) : Reply::pass();
}

using SocketHandler = std::function<std::size_t(const SystemCall&, Socket&)>;

/// It passes for a descriptor that is no socket of ours.
void serve_on_socket(SystemCalls& calls, std::initializer_list<long> numbers,
                     const SocketHandler& handler) {
    calls.serve(numbers, [handler](const SystemCall& call) {
        const auto socket =
            call.thread.machine().descriptors().find_as<Socket>(call.thread, call.argument<int>(0));
        return socket ? Reply::of(handler(call, *socket)) : Reply::pass();
    });
}

std::size_t set_socket_up(const SystemCall& call, Socket& socket) {
    Thread& thread = call.thread;
    const OptionName name{call.argument<int>(1), call.argument<int>(2)};
    switch (call.number) {
    case SYS_bind: socket.bind(thread, sockaddr_argument(call)); break;
    case SYS_connect: socket.connect(thread, sockaddr_argument(call)); break;
    case SYS_listen: socket.listen(thread, call.argument<int>(1)); break;
    case SYS_getsockname: store_sockaddr(call, 1, socket.own_name()); break;
    case SYS_getpeername: store_sockaddr(call, 1, socket.peer_name()); break;
    case SYS_shutdown:
        succeed(call.argument<unsigned>(1) > SHUT_RDWR ? Errno::Invalid : Errno::Ok);
        socket.shutdown(thread, static_cast<Shutdown>(call.argument<unsigned>(1)));
        break;
    case SYS_setsockopt:
        socket.set_option(thread, name,
                          thread.memory().load_bytes(
                              call.argument<Address>(3),
                              std::min<std::size_t>(call.argument<socklen_t>(4), sizeof(timeval))));
        break;
    default:
        const auto size = call.argument<Address>(4);
        const auto room = thread.memory().load<socklen_t>(size);
        thread.memory().store(size, store_fitting(thread.memory(), call.argument<Address>(3), room,
                                                  socket.option(thread, name)));
    }
    return 0;
}

std::size_t accept_connection(const SystemCall& call, Socket& listener) {
    const int flags = call.number == SYS_accept4 ? call.argument<int>(3) : 0;
    succeed((flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != 0 ? Errno::Invalid : Errno::Ok);
    const auto [socket, peer] = listener.accept(call.thread);
    if (call.arguments[1] != 0) {
        store_sockaddr(call, 1, peer);
    }
    return static_cast<std::size_t>(
        call.thread.machine().descriptors().install(call.thread, socket, flags));
}

/// sendto and recvfrom.
std::size_t move_plain(const SystemCall& call, Socket& socket) {
    const Buffers buffers(call.thread.memory(), call.argument<Address>(1),
                          call.argument<std::size_t>(2));
    const auto name = call.argument<Address>(4);
    if (call.number == SYS_sendto) {
        return send_message(call.thread, socket, buffers, name, call.argument<socklen_t>(5),
                            call.argument<int>(3));
    }
    const Received received = receive_message(call.thread, socket, buffers, call.argument<int>(3));
    if (name.value != 0) {
        store_sockaddr(call, 4, received.from);
    }
    return received.length;
}

} // namespace

void serve_network(SystemCalls& calls) {
    calls.serve({SYS_socket, SYS_socketpair}, open_socket);
    serve_on_socket(calls,
                    {SYS_bind, SYS_connect, SYS_listen, SYS_getsockname, SYS_getpeername,
                     SYS_shutdown, SYS_setsockopt, SYS_getsockopt},
                    set_socket_up);
    serve_on_socket(calls, {SYS_accept, SYS_accept4}, accept_connection);
    serve_on_socket(calls, {SYS_sendto, SYS_recvfrom}, move_plain);
    serve_on_socket(calls, {SYS_sendmsg, SYS_recvmsg}, [](const SystemCall& call, Socket& socket) {
        return (call.number == SYS_sendmsg ? send_by_header : receive_by_header)(
            call.thread, socket, call.argument<Address>(1), call.argument<int>(2));
    });
    serve_on_socket(calls, {SYS_sendmmsg, SYS_recvmmsg}, move_several);
    calls.serve(SYS_fcntl, name_socket_owner);
    calls.serve(SYS_ioctl, answer_link_ioctl);
}

} // namespace rdmalab::guest
