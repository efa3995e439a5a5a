#include "sim/host/sockets.hpp"

#include "sim/tcpip/ip/icmp.hpp"
#include "sim/tcpip/tcp/socket.hpp"
#include "sim/tcpip/udp.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

template <class T>
Errno error_of(const driver::Outcome<T>& outcome) {
    return outcome ? Errno::Ok : outcome.error();
}

Problem in_kernel() {
    return {.id = "stuck-sleeping"};
}

} // namespace

/// Keeps a socket open through a call, as Linux does when another thread closes it meanwhile.
class BlockingSockets::Hold {
public:
    Hold(BlockingSockets& all, SocketId id) : all_(all), id_(id), entry_(all.sockets_.at(id)) {
        ++entry_.calls;
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
        if (--entry_.calls == 0 && entry_.closing) {
            all_.close(id_, *entry_.closing);
        }
    }

private:
    BlockingSockets& all_;
    SocketId id_;
    Entry& entry_;
};

BlockingSockets::BlockingSockets(Process& process, Kernel& kernel)
    : process_(process), kernel_(kernel) {}

BlockingSockets::~BlockingSockets() = default;

void BlockingSockets::work(Core& core, const std::function<void()>& steps) {
    const Duration before = kernel_.cpu().spent();
    steps();
    process_.count_cpu_time(kernel_.cpu().spent() - before);
    process_.wait([] { return false; }, core.free_at() - kernel_.now(), in_kernel,
                  /*is_brief=*/true);
}

BlockingSockets::Entry& BlockingSockets::enter(SocketId id, Cause call) {
    Entry& entry = sockets_.at(id);
    Core& core = entry.stream != nullptr ? entry.stream->core() : entry.datagram->core();
    work(core, [&] { core.system_call(call); });
    return entry;
}

void BlockingSockets::await_idle(TcpSocket& socket) {
    if (socket.is_busy()) {
        process_.wait([&] { return !socket.is_busy(); }, forever, in_kernel);
    }
    process_.count_cpu_time(socket.take_cpu_time());
}

Problem BlockingSockets::stuck(SocketId id, SocketCall call) {
    const auto peer = peer_address(id);
    Problem problem{.id = peer ? "stuck-on-connection" : "stuck-on-socket",
                    .details = {{"call", call}, {"address", local_address(id)}}};
    if (peer) {
        problem.details.emplace_back("peer", *peer);
    }
    return problem;
}

Errno BlockingSockets::persist(SocketId id, SocketCall call, Time deadline,
                               const std::function<Errno()>& attempt) {
    TcpSocket& socket = *sockets_.at(id).stream;
    const Signal& changed = process_.owner().changed;
    const bool reads = call == SocketCall::Accept || call == SocketCall::Receive;
    const auto is_ready = [&] { return reads ? socket.is_readable() : socket.is_writable(); };
    const Time began = kernel_.now();
    // A call that may not wait is one of a loop's, and the process knows when that began.
    const auto explain = [&] {
        return deadline > began ? waiting_since(began, stuck(id, call)) : stuck(id, call);
    };
    if (deadline <= kernel_.now() && call != SocketCall::Send &&
        !process_.await(is_ready, {}, explain)) {
        reads ? socket.stop_reading() : socket.stop_writing();
        return Errno::Again;
    }
    while (true) {
        await_idle(socket);
        if (const Errno error = attempt(); error != Errno::Again) {
            await_idle(socket);
            return error;
        }
        // Once it is ready, only the wake-up is left, and that is waited for.
        const Duration left =
            deadline == forever || is_ready() ? forever : deadline - kernel_.now();
        const std::uint64_t seen = changed.count();
        if (!process_.await([&] { return changed.count() != seen; }, left, explain) &&
            !is_ready()) {
            reads ? socket.stop_reading() : socket.stop_writing();
            await_idle(socket);
            return Errno::Again;
        }
    }
}

SocketId BlockingSockets::adopt(TcpSocket& socket) {
    socket.on_change([this] { process_.owner().changed.notify(); });
    sockets_[socket.id()].stream = &socket;
    return socket.id();
}

driver::Outcome<SocketId> BlockingSockets::open(SocketType type) {
    const SocketId id =
        type == SocketType::Stream ? adopt(kernel_.tcp().open()) : kernel_.new_socket_id();
    if (type == SocketType::Datagram) {
        sockets_[id].datagram = std::make_unique<UdpSocket>(kernel_, process_.owner().changed);
    }
    enter(id);
    return id;
}

void BlockingSockets::close(SocketId id, Cause call) {
    Entry& entry = sockets_.at(id);
    if (entry.calls > 0) {
        entry.closing.emplace(call);
        return;
    }
    if (TcpSocket* socket = entry.stream) {
        socket->close(call);
        process_.count_cpu_time(socket->take_cpu_time());
    }
    sockets_.erase(id);
}

Errno BlockingSockets::refuse_datagram(Errno error, SocketCall call) const {
    return kernel_.refuse(error, {.id = "socket-not-stream", .details = {{"call", call}}});
}

Errno BlockingSockets::set_option(SocketId id, SocketOption option, std::uint32_t value) {
    const Hold hold(*this, id);
    const Entry& entry = enter(id);
    if (entry.stream != nullptr) {
        entry.stream->set_option(option, value);
    } else if (option == SocketOption::NoDelay) {
        return refuse_datagram(Errno::NoOption, SocketCall::SetOption);
    } else if (option == SocketOption::SendBuffer) {
        entry.datagram->send_buffer = socket_buffer_size(option, value);
    } else if (option == SocketOption::ReceiveBuffer) {
        entry.datagram->receive_buffer = socket_buffer_size(option, value);
    } else if (option == SocketOption::TypeOfService) {
        entry.datagram->type_of_service = static_cast<std::uint8_t>(value);
    }
    return Errno::Ok;
}

Errno BlockingSockets::bind(SocketId id, SocketAddress address) {
    const Hold hold(*this, id);
    const Entry& entry = enter(id);
    return entry.stream != nullptr ? entry.stream->bind(address) : entry.datagram->bind(address);
}

Errno BlockingSockets::listen(SocketId id, std::uint32_t backlog) {
    const Hold hold(*this, id);
    const Entry& entry = enter(id);
    return entry.stream != nullptr ? entry.stream->listen(backlog)
                                   : refuse_datagram(Errno::Unsupported, SocketCall::Listen);
}

driver::Outcome<SocketId> BlockingSockets::accept(SocketId id, Duration timeout) {
    const Hold hold(*this, id);
    TcpSocket* listener = sockets_.at(id).stream;
    if (listener == nullptr) {
        return tl::make_unexpected(refuse_datagram(Errno::Unsupported, SocketCall::Accept));
    }
    SocketId accepted{};
    const Errno error =
        persist(id, SocketCall::Accept, deadline_after(kernel_.now(), timeout), [&] {
            return error_of(
                listener->accept().map([&](TcpSocket* next) { accepted = adopt(*next); }));
        });
    return error == Errno::Ok ? Outcome<SocketId>(accepted) : tl::make_unexpected(error);
}

Errno BlockingSockets::connect(SocketId id, SocketAddress peer, Duration timeout, Cause call) {
    const Hold hold(*this, id);
    TcpSocket* socket = sockets_.at(id).stream;
    if (socket == nullptr) {
        return enter(id, call).datagram->connect(peer, call);
    }
    if (const Errno error = socket->connect(peer, call); error != Errno::InProgress) {
        enter(id, call);
        return error;
    }
    const Errno error = persist(id, SocketCall::Connect, deadline_after(kernel_.now(), timeout),
                                [&] { return error_of(socket->connected()); });
    return error == Errno::Again ? Errno::InProgress : error;
}

driver::Outcome<std::size_t> BlockingSockets::send(SocketId id, std::optional<SocketAddress> peer,
                                                   ByteView bytes, Duration timeout, Cause call) {
    const Hold hold(*this, id);
    TcpSocket* socket = sockets_.at(id).stream;
    if (socket == nullptr) {
        return send_datagram(id, peer, bytes, timeout, call);
    }
    const Time deadline = deadline_after(kernel_.now(), timeout);
    std::size_t sent = 0;
    Errno error = Errno::Ok;
    do {
        error = persist(id, SocketCall::Send, deadline, [&] {
            // A failure that follows some progress is kept for the next call.
            if (sent > 0 && socket->state() == TcpState::Closed) {
                socket->stop_writing();
                return Errno::BrokenPipe;
            }
            const auto taken = socket->send(bytes.subspan(sent), call);
            sent += taken.value_or(0);
            return error_of(taken);
        });
    } while (error == Errno::Ok && sent < bytes.size());
    return sent > 0 || error == Errno::Ok ? Outcome<std::size_t>(sent) : tl::make_unexpected(error);
}

driver::Outcome<driver::Received> BlockingSockets::receive(SocketId id, std::span<std::byte> buffer,
                                                           Duration timeout) {
    const Hold hold(*this, id);
    TcpSocket* socket = sockets_.at(id).stream;
    if (socket == nullptr) {
        return receive_datagram(id, buffer, timeout);
    }
    Outcome<std::size_t> taken;
    const Errno error = persist(id, SocketCall::Receive, deadline_after(kernel_.now(), timeout),
                                [&] { return error_of(taken = socket->receive(buffer)); });
    if (error != Errno::Ok) {
        return tl::make_unexpected(error);
    }
    return driver::Received{*taken, socket->peer(), socket->core().last_step()};
}

bool BlockingSockets::sleep_until(SocketId id, SocketCall call, Duration timeout,
                                  const std::function<bool()>& ready) {
    if (ready()) {
        return true;
    }
    if (!process_.await(ready, timeout, [&] { return stuck(id, call); })) {
        return false;
    }
    if (const UdpSocket& socket = *sockets_.at(id).datagram; timeout > Duration{}) {
        work(socket.core(),
             [&] { socket.core().wake_up(socket.news(), call == SocketCall::Receive); });
    }
    return true;
}

driver::Outcome<std::size_t> BlockingSockets::send_datagram(SocketId id,
                                                            std::optional<SocketAddress> peer,
                                                            ByteView bytes, Duration timeout,
                                                            Cause call) {
    const Entry& entry = enter(id, call);
    UdpSocket& socket = *entry.datagram;
    if (entry.is_write_shut) {
        return tl::make_unexpected(kernel_.refuse(Errno::BrokenPipe, {.id = "socket-shut"}, call));
    }
    if (!sleep_until(id, SocketCall::Send, timeout, [&] { return socket.is_writable(); })) {
        return tl::make_unexpected(Errno::Again);
    }
    Errno error = socket.local().port == 0 ? socket.bind({}, call) : Errno::Ok;
    if (error == Errno::Ok) {
        work(socket.core(), [&] {
            socket.core().copy_from_user(std::min<std::size_t>(bytes.size(), longest_datagram));
            error = socket.send(bytes, peer);
        });
    }
    return error == Errno::Ok ? Outcome<std::size_t>(bytes.size()) : tl::make_unexpected(error);
}

driver::Outcome<driver::Received>
BlockingSockets::receive_datagram(SocketId id, std::span<std::byte> buffer, Duration timeout) {
    const Entry& entry = sockets_.at(id);
    UdpSocket& socket = *entry.datagram;
    const auto is_ready = [&] { return socket.is_readable() || entry.is_read_shut; };
    // A look that finds nothing is charged as a poll.
    if (timeout > Duration{} || is_ready()) {
        work(socket.core(), [&] { socket.core().system_call({}, /*receiving=*/true); });
    }
    if (!sleep_until(id, SocketCall::Receive, timeout, is_ready)) {
        return tl::make_unexpected(Errno::Again);
    }
    if (const Errno error = socket.take_error(); error != Errno::Ok) {
        return tl::make_unexpected(error);
    }
    const auto datagram = socket.receive();
    if (!datagram) {
        return driver::Received{};
    }
    const Payload& payload = datagram->packet->payload;
    const std::size_t length = std::min(payload.size(), buffer.size());
    std::copy_n(payload.begin(), length, buffer.begin());
    work(socket.core(), [&] { socket.core().copy_to_user(length); });
    return driver::Received{length, datagram->from, socket.core().last_step()};
}

Errno BlockingSockets::shutdown(SocketId id, Shutdown how, Cause call) {
    const Hold hold(*this, id);
    Entry& entry = sockets_.at(id);
    if (entry.stream != nullptr) {
        const Errno error = entry.stream->shutdown(how, call);
        await_idle(*entry.stream);
        return error;
    }
    enter(id, call);
    entry.is_read_shut |= how != Shutdown::Write;
    entry.is_write_shut |= how != Shutdown::Read;
    process_.owner().changed.notify();
    return entry.datagram->peer() ? Errno::Ok
                                  : refuse_datagram(Errno::NotConnected, SocketCall::Shutdown);
}

SocketAddress BlockingSockets::local_address(SocketId id) {
    const Entry& entry = sockets_.at(id);
    return entry.stream != nullptr ? entry.stream->local() : entry.datagram->local();
}

driver::Outcome<SocketAddress> BlockingSockets::peer_address(SocketId id) {
    const Entry& entry = sockets_.at(id);
    if (entry.stream == nullptr && entry.datagram->peer()) {
        return *entry.datagram->peer();
    }
    using enum TcpState;
    const TcpState state = entry.stream != nullptr ? entry.stream->state() : Closed;
    if (state == Closed || state == Listen || state == SynSent || state == TimeWait) {
        return tl::make_unexpected(Errno::NotConnected);
    }
    return entry.stream->peer();
}

driver::Outcome<TcpInfo> BlockingSockets::tcp_info(SocketId id) {
    const TcpSocket* socket = sockets_.at(id).stream;
    return socket != nullptr ? Outcome<TcpInfo>(socket->info())
                             : tl::make_unexpected(Errno::Unsupported);
}

driver::Outcome<Duration> BlockingSockets::ping(IpAddress peer, std::uint32_t bytes,
                                                Duration timeout, Cause call) {
    // The answer may come after this program has been ended.
    const auto result = std::make_shared<std::optional<EchoResult>>();
    kernel_.icmp().ping({.to = peer, .bytes = bytes, .timeout = timeout}, call,
                        [this, result](const EchoResult& answer) {
                            *result = answer;
                            process_.owner().changed.notify();
                        });
    process_.wait([&] { return result->has_value(); }, forever, in_kernel);
    const EchoResult answer = result->value_or(EchoResult{.error = Errno::TimedOut});
    return answer.error == Errno::Ok ? Outcome<Duration>(answer.round_trip)
                                     : tl::make_unexpected(answer.error);
}

} // namespace rdmalab::sim
