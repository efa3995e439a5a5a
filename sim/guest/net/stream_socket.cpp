// TCP. The model charges its own CPU time; here a thread of any process waits for it.

#include "sim/guest/net/ip_socket.hpp"
#include "sim/tcpip/tcp/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <csignal>

namespace rdmalab::guest {
namespace {

tcp_info linux_info_of(const TcpInfo& ours) {
    tcp_info info{};
    info.tcpi_state = number_of(ours.state);
    info.tcpi_rto = static_cast<std::uint32_t>(ours.rto / 1us);
    info.tcpi_rtt = static_cast<std::uint32_t>(ours.rtt / 1us);
    info.tcpi_snd_mss = ours.mss;
    info.tcpi_snd_cwnd = ours.cwnd;
    info.tcpi_total_retrans = static_cast<std::uint32_t>(ours.retransmitted_segments);
    return info;
}

class StreamSocket final : public IpSocket {
public:
    /// Without `accepted`, it is a new one.
    StreamSocket(Machine& host, int family, sim::TcpSocket* accepted)
        : IpSocket(host, {family, SOCK_STREAM, IPPROTO_TCP}),
          tcp_(accepted != nullptr ? *accepted : stack().tcp().open()) {
        tcp_.on_change([this] { announce(); });
        if (accepted == nullptr) {
            record({.call = SocketCall::Open});
        }
    }
    StreamSocket(const StreamSocket&) = delete;
    StreamSocket& operator=(const StreamSocket&) = delete;
    ~StreamSocket() override {
        if (!peeked_.empty()) {
            tcp_.set_option(SocketOption::ResetOnClose, 1);
        }
        tcp_.close(record({.call = SocketCall::Close}));
    }

    unsigned readiness() const override;
    sim::Problem explain_wait() const override {
        return explain(is_listening() ? SocketCall::Accept : SocketCall::Receive);
    }

    void connect(Thread& thread, ByteView address) override;
    void listen(Thread& thread, int backlog) override;
    std::pair<std::shared_ptr<Socket>, Bytes> accept(Thread& thread) override;
    void shutdown(Thread& thread, Shutdown how) override;
    std::size_t send(Thread& thread, ByteView data, ByteView to, int flags) override;
    Received receive(Thread& thread, std::size_t room, int flags) override;
    Bytes option(Thread& thread, OptionName name) override;

private:
    class Call;

    SocketId id() const override { return tcp_.id(); }
    SocketAddress local() const override { return tcp_.local(); }
    std::optional<SocketAddress> peer() const override {
        const bool has_none = is_over() || is_listening() || tcp_.state() == TcpState::SynSent;
        return has_none ? std::nullopt : std::optional(tcp_.peer());
    }
    Errno take_address(SocketAddress address, sim::Cause /*call*/) override {
        return tcp_.bind(address);
    }
    void tune(SocketOption which, std::uint32_t value) override { tcp_.set_option(which, value); }
    Errno take_error() override { return tcp_.take_error(); }
    std::size_t unread() const override { return peeked_.size() + unread_in_model(); }
    std::size_t unsent() const override {
        return tcp_.connection() != nullptr ? static_cast<std::size_t>(std::max<std::int64_t>(
                                                  tcp_.connection()->sender().queued(), 0))
                                            : 0;
    }

    std::size_t unread_in_model() const {
        return tcp_.connection() != nullptr
                   ? static_cast<std::size_t>(tcp_.connection()->receiver().unread())
                   : 0;
    }
    bool is_listening() const { return listens_in_vain_ || tcp_.state() == TcpState::Listen; }
    bool is_over() const {
        return tcp_.state() == TcpState::Closed || tcp_.state() == TcpState::TimeWait;
    }
    void await_idle(Thread& thread);
    /// Calls `attempt` at each change, until it gives something else than EAGAIN.
    Errno persist(Thread& thread, SocketCall call, Time deadline,
                  const std::function<Errno()>& attempt);
    /// Moves data from the model to `peeked_`, up to that size. Returns false at the stream's end.
    bool fetch(Thread& thread, std::size_t size, Time deadline);

    sim::TcpSocket& tcp_;
    /// Taken from the model, but not yet by the program.
    Bytes peeked_;
    /// The program has yet to learn from `connect` how it went.
    bool is_connecting_ = false;
    bool is_write_shut_ = false;
    bool listens_in_vain_ = false;
};

/// Tells the model that a system call is over, if it ends before it has got anywhere.
class StreamSocket::Call {
public:
    Call(sim::TcpSocket& tcp, bool reads) : tcp_(tcp), reads_(reads) {}
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
        if (!is_answered) {
            reads_ ? tcp_.stop_reading() : tcp_.stop_writing();
        }
    }

    bool is_ready() const { return reads_ ? tcp_.is_readable() : tcp_.is_writable(); }

    bool is_answered = false;

private:
    sim::TcpSocket& tcp_;
    bool reads_;
};

unsigned StreamSocket::readiness() const {
    const unsigned in = tcp_.is_readable() || !peeked_.empty() ? POLLIN : 0;
    if (is_listening()) {
        return listens_in_vain_ ? 0 : in;
    }
    if (tcp_.connection() == nullptr) {
        return POLLOUT | POLLHUP;
    }
    return in | (tcp_.is_writable() ? POLLOUT : 0U) | (tcp_.has_ended() ? POLLRDHUP : 0U) |
           (is_over() || (tcp_.has_ended() && is_write_shut_) ? POLLHUP : 0U) |
           (tcp_.has_error() ? POLLERR : 0U);
}

void StreamSocket::await_idle(Thread& thread) {
    sit_out(thread, [&] { return !tcp_.is_busy(); });
    thread.process().model().count_cpu_time(tcp_.take_cpu_time());
}

Errno StreamSocket::persist(Thread& thread, SocketCall call, Time deadline,
                            const std::function<Errno()>& attempt) {
    Call running(tcp_, call == SocketCall::Accept || call == SocketCall::Receive);
    const auto stuck = [&] { return explain(call); };
    const Time began = thread.now();
    // A look that finds nothing may be one of a loop's.
    const auto gets_further = [&] {
        return running.is_ready() ||
               (call == SocketCall::Send && tcp_.connection()->sender().space() > 0);
    };
    if (deadline <= thread.now() && !thread.process().model().await(gets_further, {}, stuck)) {
        return Errno::Again;
    }
    while (true) {
        await_idle(thread);
        if (const Errno error = attempt(); error != Errno::Again) {
            running.is_answered = true;
            await_idle(thread);
            return error;
        }
        const auto has_changed = [this, seen = arrivals()] { return arrivals() != seen; };
        if (running.is_ready()) {
            sit_out(thread, has_changed); // Only the wake-up is left.
        } else if (deadline <= thread.now()) {
            return Errno::Again;
        } else {
            thread.wait(has_changed, deadline == forever ? forever : deadline - thread.now(),
                        [&] { return sim::waiting_since(began, stuck()); });
        }
    }
}

void StreamSocket::connect(Thread& thread, ByteView address) {
    const SocketAddress to = destination(thread, address);
    sim::Cause call;
    if (!is_connecting_) {
        // A program may ask again to learn that it is connected, which is no mistake.
        succeed(peer() ? Errno::Connected : Errno::Ok);
        call = record({.call = SocketCall::Connect, .address = to});
        const Errno error = tcp_.connect(to, call);
        conclude(call, error == Errno::InProgress ? Errno::Ok : error);
    }
    const bool is_first = !std::exchange(is_connecting_, true);
    if (is_first && !blocks(0)) {
        tcp_.stop_writing();
        await_idle(thread);
        throw CallFailed{EINPROGRESS};
    }
    const Errno error =
        persist(thread, SocketCall::Connect, deadline_after(thread.now(), patience(0, false)), [&] {
            return tcp_.state() == TcpState::SynSent ? Errno::Again : error_of(tcp_.connected());
        });
    if (error == Errno::Again) {
        throw CallFailed{is_first ? EINPROGRESS : EALREADY};
    }
    is_connecting_ = false;
    conclude(call, error);
}

void StreamSocket::listen(Thread& /*thread*/, int backlog) {
    listens_in_vain_ = is_deaf();
    if (!listens_in_vain_) {
        const auto most = static_cast<std::uint32_t>(backlog);
        const sim::Cause call = record({.call = SocketCall::Listen, .requested = most});
        conclude(call, tcp_.listen(most));
    }
}

std::pair<std::shared_ptr<Socket>, Bytes> StreamSocket::accept(Thread& thread) {
    if (listens_in_vain_) {
        thread.wait([] { return false; }, patience(0, true), [&] { return explain_wait(); });
        throw CallFailed{EAGAIN};
    }
    std::shared_ptr<StreamSocket> next;
    const Errno error =
        persist(thread, SocketCall::Accept, deadline_after(thread.now(), patience(0, true)), [&] {
            return error_of(tcp_.accept().map([&](sim::TcpSocket* accepted) {
                next = std::make_shared<StreamSocket>(machine(), kind().family, accepted);
            }));
        });
    succeed(error);
    next->inherit_options(*this);
    record({.call = SocketCall::Accept, .address = next->tcp_.peer(), .accepted = next->id()});
    return {next, name_of(next->tcp_.peer())};
}

void StreamSocket::shutdown(Thread& thread, Shutdown how) {
    // Programs shut down before they close, whatever the peer has done meanwhile.
    succeed(is_over() && tcp_.connection() != nullptr ? Errno::NotConnected : Errno::Ok);
    const sim::Cause call = record({.call = SocketCall::Shutdown, .how = how});
    conclude(call, tcp_.shutdown(how, call));
    is_write_shut_ |= how != Shutdown::Read && tcp_.connection() != nullptr;
    await_idle(thread);
}

std::size_t StreamSocket::send(Thread& thread, ByteView data, ByteView /*to*/, int flags) {
    trace::SocketCalled event{
        .call = SocketCall::Send, .address = tcp_.peer(), .requested = data.size()};
    const sim::Cause call = record(event);
    tell_knowledge(thread);
    const Time deadline = deadline_after(thread.now(), patience(flags, false));
    std::size_t sent = 0;
    Errno error = Errno::Ok;
    keep_progress(sent, [&] {
        do {
            error = persist(thread, SocketCall::Send, deadline, [&] {
                // A failure that follows some progress is kept for the next call.
                if (sent > 0 && is_over()) {
                    tcp_.stop_writing();
                    return Errno::BrokenPipe;
                }
                const auto taken = tcp_.send(data.subspan(sent), call);
                sent += taken.value_or(0);
                return error_of(taken);
            });
        } while (error == Errno::Ok && sent < data.size());
    });
    if (sent == 0 && error == Errno::BrokenPipe && (flags & MSG_NOSIGNAL) == 0) {
        thread.raise(SIGPIPE);
    }
    event.bytes = sent;
    amend(call, event);
    conclude(call, sent > 0 ? Errno::Ok : error);
    return sent;
}

bool StreamSocket::fetch(Thread& thread, std::size_t size, Time deadline) {
    std::size_t taken = 0;
    succeed(persist(thread, SocketCall::Receive, deadline, [&] {
        const std::size_t before = peeked_.size();
        peeked_.resize(std::clamp(size, before, unread()));
        const auto outcome = tcp_.receive(std::span(peeked_).subspan(before));
        taken = outcome.value_or(0);
        peeked_.resize(before + taken);
        return error_of(outcome);
    }));
    return taken > 0;
}

Received StreamSocket::receive(Thread& thread, std::size_t room, int flags) {
    succeed((flags & MSG_ERRQUEUE) != 0 ? Errno::Again : Errno::Ok);
    const Time deadline = deadline_after(thread.now(), patience(flags, true));
    const bool peeks = (flags & MSG_PEEK) != 0;
    const std::size_t least = (flags & MSG_WAITALL) != 0 ? room : std::min<std::size_t>(room, 1);
    Received received;
    keep_progress(received.length, [&] {
        bool goes_on = true;
        while (goes_on) {
            const std::size_t left = peeks ? room : room - received.length;
            if (peeked_.size() < left &&
                (peeked_.empty() || unread_in_model() > 0 || (peeks && received.length > 0))) {
                goes_on = fetch(thread, left, deadline);
            }
            const auto end =
                peeked_.begin() + static_cast<std::ptrdiff_t>(std::min(left, peeked_.size()));
            received.data.resize(peeks ? 0 : received.length);
            received.data.insert(received.data.end(), peeked_.begin(), end);
            received.length = received.data.size();
            peeked_.erase(peeked_.begin(), peeks ? peeked_.begin() : end);
            goes_on = goes_on && received.length < least;
        }
    });
    hear_knowledge(thread, tcp_.peer().ip);
    if (!peeks) {
        record({.call = SocketCall::Receive,
                .address = tcp_.peer(),
                .requested = room,
                .bytes = received.length},
               tcp_.core().last_step());
    }
    received.data.resize((flags & MSG_TRUNC) != 0 ? 0 : received.length);
    return received;
}

Bytes StreamSocket::option(Thread& thread, OptionName name) {
    if (name == OptionName{SOL_SOCKET, SO_ACCEPTCONN}) {
        return packed(is_listening() ? 1 : 0);
    }
    switch (name.first == SOL_TCP ? name.second : 0) {
    case TCP_INFO: return packed(linux_info_of(tcp_.info()));
    case TCP_MAXSEG: return packed(peer() ? tcp_.info().mss : TCP_MSS_DEFAULT);
    case TCP_CONGESTION: return packed(std::array<char, 16>{"cubic"});
    default: return Socket::option(thread, name);
    }
}

} // namespace

std::shared_ptr<Socket> open_stream_socket(Machine& machine, int family) {
    return std::make_shared<StreamSocket>(machine, family, nullptr);
}

} // namespace rdmalab::guest
