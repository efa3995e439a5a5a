#pragma once

#include "sim/tcpip/tcp/connection.hpp"
#include "sim/tcpip/tcp/tcp.hpp"

#include <tl/expected.hpp>

#include <functional>

namespace rdmalab::sim {

/// A TCP socket whose calls never block. It joins a `tcp::Connection` to the kernel, and charges
/// the program's core for system calls, copies and wake-ups.
///
/// A blocking call is made by trying again at each `on_change` until the answer is not EAGAIN; it
/// is charged as one system call. EAGAIN also means that the last call's CPU time is not over.
class TcpSocket final : private tcp::Observer {
public:
    template <class T>
    using Outcome = tl::expected<T, Errno>;

    TcpSocket(Tcp& owner, SocketId socket_id);

    SocketId id() const { return id_; }
    TcpState state() const;
    SocketAddress local() const { return local_; }
    SocketAddress peer() const { return peer_; }
    TcpInfo info() const;
    std::uint32_t timeouts() const { return timeouts_; }
    /// Why the connection failed.
    std::optional<FindingId> failure() const { return failure_; }

    /// It is called from events, whenever a call may get further or more has been acknowledged.
    void on_change(std::function<void()> callback) { on_change_ = std::move(callback); }

    // These three cost nothing here.
    void set_option(SocketOption option, std::uint32_t value);
    Errno bind(SocketAddress address);
    Errno listen(std::uint32_t backlog);

    Outcome<TcpSocket*> accept();
    /// EINPROGRESS, unless it fails at once. Data may be sent without asking how it went.
    Errno connect(SocketAddress address, Cause call = {});
    /// How `connect` went.
    Outcome<void> connected();
    /// Takes what it can, 64 KiB at most. The same system call goes on until all has been taken.
    Outcome<std::size_t> send(ByteView data, Cause call = {});
    /// The same with zeros, which take no memory.
    Outcome<std::size_t> send_blank(std::size_t length, Cause call = {});
    /// 0 is the end of the stream.
    Outcome<std::size_t> receive(std::span<std::byte> buffer);
    /// The same, at the same cost, without the bytes.
    Outcome<std::size_t> discard(std::size_t length);
    Errno shutdown(Shutdown how, Cause call = {});
    /// The socket must not be used after this.
    void close(Cause call = {});

    // For a caller that will wait no longer: its system call is over.
    void stop_reading() { reading_ = Call::None; }
    void stop_writing();
    // As `poll` tells.
    bool is_readable() const;
    bool is_writable() const;
    /// Nothing more will come.
    bool has_ended() const;
    bool has_error() const { return error_ != Errno::Ok; }
    Errno take_error();
    /// Null before it has tried to connect.
    const tcp::Connection* connection() const { return connection_ ? &*connection_ : nullptr; }
    /// Its core is at work on the last call.
    bool is_busy() const { return calls_running_ > 0; }
    Core& core() const { return kernel_.cpu().program_core(flow()); }
    /// What its calls have cost since this was last asked.
    Duration take_cpu_time() { return std::exchange(cpu_time_, {}); }

private:
    friend class Tcp;
    class Charge;
    using Step = void (*)(TcpSocket&);

    /// Where a blocking call has got to.
    enum class Call : std::uint8_t { None, Running, Asleep, Waking };

    struct Options {
        bool reuse_address = false;
        bool reset_on_close = false;
        bool no_delay = false;
        std::uint8_t type_of_service = 0;
        std::optional<std::uint32_t> send_buffer{};
        std::optional<std::uint32_t> receive_buffer{};
    };

    static std::uint32_t mss_for(std::uint32_t mtu);
    std::uint32_t flow() const { return std::uint32_t{local_.port} + peer_.port; }
    bool is_done() const { return is_closed_ && !is_busy() && state() == TcpState::Closed; }

    // socket.cpp: the calls
    void attach(const Route& route, SocketAddress address);
    void apply_options();
    bool enter(Call& call, Cause cause);
    tl::unexpected<Errno> sleep(Call& call);
    Outcome<std::size_t> write(tcp::Chunk chunk, Cause call);
    Outcome<std::size_t> read(std::byte* into, std::size_t length);
    Errno refuse(Errno error, SocketCall call, Cause cause = {}) const;
    void stop_listening();

    // socket_events.cpp: what happens to it
    void at(Time time, Step step);
    void go_down();
    void send_for_call();
    void end_call();
    void end_wake_up();
    void on_timer();
    void on_request(const Packet& syn, const Tcp::Ends& ends, Core& interrupted);
    void on_segment(const Packet& datagram, const Arrival& arrival);
    /// Drops the request if there is none.
    bool has_room_for(const Packet& request);
    void on_icmp_error(const IcmpError& error, Core& interrupted);
    void on_sent(std::uint32_t bytes, Core& interrupted);
    void flush(Core& working);
    void transmit(const tcp::Outgoing& segment);
    void set_timer();
    void tell_program();

    // socket_findings.cpp
    void on_state(TcpState from, TcpState to) override;
    void on_repair(trace::TcpRepair why, tcp::Position position, Duration waited) override;
    void on_nagle_delay(Duration waited) override;
    void on_failure(Errno error) override;
    FindingId report(Problem problem) const;
    /// The name under which the fabric files the loss of its packets.
    QpName loss_name() const;

    Tcp& tcp_;
    Kernel& kernel_;
    SocketId id_;
    SocketAddress local_{};
    SocketAddress peer_{};
    Options options_{};
    Route route_{};
    std::optional<tcp::Connection> connection_;

    /// Of a listener: how many may wait, and the connections that do.
    std::optional<std::uint32_t> backlog_;
    Fifo<TcpSocket*> waiting_;
    /// Of a connection that is being opened by its peer.
    std::optional<SocketId> listener_;

    Call reading_ = Call::None;
    Call writing_ = Call::None;
    std::uint32_t calls_running_ = 0;
    bool has_connected_ = false;
    bool is_read_shut_ = false;
    bool is_closed_ = false;
    /// It is returned once.
    Errno error_ = Errno::Ok;
    std::function<void()> on_change_;
    Duration cpu_time_{};

    /// The core that sent last, and until when it is at it.
    Core* sending_core_ = nullptr;
    Time sending_until_{};
    Time timer_ = forever;

    /// What is being acted on, and the finding that came with it or that a reset will carry.
    Cause cause_{};
    std::optional<FindingId> reason_;
    std::optional<FindingId> failure_;
    std::uint32_t timeouts_ = 0;
    std::uint32_t nagle_delays_ = 0;
};

/// Adds what the kernel is charged during its life to the socket's CPU time.
class TcpSocket::Charge {
public:
    explicit Charge(TcpSocket& socket) : socket_(socket), before_(socket.kernel_.cpu().spent()) {}
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() { socket_.cpu_time_ += socket_.kernel_.cpu().spent() - before_; }

private:
    TcpSocket& socket_;
    Duration before_;
};

/// What SO_SNDBUF or SO_RCVBUF makes of a value: twice it, within the system's limits.
std::uint32_t socket_buffer_size(SocketOption option, std::uint32_t value);

} // namespace rdmalab::sim
