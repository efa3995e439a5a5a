// The socket with which `ping` needs no privilege. The model charges all of an echo's CPU time.

#include "sim/guest/net/ip_socket.hpp"
#include "sim/tcpip/ip/icmp.hpp"

#include <linux/errqueue.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <poll.h>

namespace rdmalab::guest {
namespace {

/// RFC 1071's, in the byte order of the data.
std::uint16_t echo_checksum(ByteView message) {
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < message.size(); i += 2) {
        sum += unpacked<std::uint16_t>(message.subspan(i), 1);
        sum = (sum & UINT16_MAX) + (sum >> 16U);
    }
    return static_cast<std::uint16_t>(~sum);
}

/// With the address of whoever reported it.
Bytes extended_error_of(const sim::EchoResult& result) {
    sock_extended_err error{};
    error.ee_errno = static_cast<std::uint32_t>(result.error);
    error.ee_origin = SO_EE_ORIGIN_ICMP;
    error.ee_type = result.ttl_exceeded ? ICMP_TIME_EXCEEDED : ICMP_DEST_UNREACH;
    if (result.error == Errno::MessageSize) {
        error.ee_code = ICMP_FRAG_NEEDED;
        error.ee_info = result.mtu;
    } else if (result.error == Errno::HostUnreachable && !result.ttl_exceeded) {
        error.ee_code = ICMP_HOST_UNREACH;
    }
    if (result.from.is_any()) {
        error.ee_origin = SO_EE_ORIGIN_LOCAL;
    }
    Bytes bytes = packed(error);
    std::ranges::copy(sockaddr_of({.ip = result.from}, AF_INET), std::back_inserter(bytes));
    return bytes;
}

class PingSocket final : public IpSocket {
public:
    PingSocket(Machine& host, int family)
        : IpSocket(host, {family, SOCK_DGRAM, IPPROTO_ICMP}), id_(stack().new_socket_id()) {}

    unsigned readiness() const override {
        return POLLOUT | (replies_.empty() ? 0U : POLLIN) | (errors_.empty() ? 0U : POLLERR);
    }
    sim::Problem explain_wait() const override { return explain(SocketCall::Ping); }

    void connect(Thread& thread, ByteView address) override {
        peer_ = destination(thread, address);
    }

    std::size_t send(Thread& thread, ByteView data, ByteView to, int /*flags*/) override {
        auto header = unpacked<icmphdr>(data);
        const auto target = to.empty() ? peer_ : destination(thread, to);
        succeed(header.type != ICMP_ECHO || header.code != 0 ? Errno::Invalid : Errno::Ok);
        if (!target) {
            throw CallFailed{EDESTADDRREQ};
        }
        const ByteView payload = data.subspan(sizeof header);
        const sim::Cause call = record(
            {.call = SocketCall::Ping, .address = {.ip = target->ip}, .requested = payload.size()});
        const auto route = stack().route(target->ip);
        conclude(call, route ? Errno::Ok : stack().refuse_unroutable(target->ip, call));
        local_.port = local_.port != 0 ? local_.port : static_cast<std::uint16_t>(id_.value);
        header.un.echo.id = htons(local_.port);
        Echo echo{.message = copy_of(data), .to = target->ip, .time = thread.now()};
        std::ranges::copy(packed(header), echo.message.begin());

        // One that is refused on this host is answered as soon as the system call is over.
        const auto refusal = std::make_shared<Errno>();
        stack().icmp().ping(
            {.to = target->ip,
             .bytes = static_cast<std::uint32_t>(payload.size()),
             .ttl = static_cast<std::uint8_t>(setting({SOL_IP, IP_TTL})),
             .dont_fragment = setting({SOL_IP, IP_MTU_DISCOVER}) == IP_PMTUDISC_DO,
             .timeout = forever,
             .number = std::uint32_t{local_.port} << 16U | ntohs(header.un.echo.sequence),
             .data = payload,
             .type_of_service = static_cast<std::uint8_t>(setting({SOL_IP, IP_TOS})),
             .source = local_.ip},
            call, [this, alive = weak_from_this(), echo, refusal](const sim::EchoResult& result) {
                *refusal = result.from.is_any() ? result.error : Errno::Ok;
                if (!alive.expired()) {
                    take(echo, result);
                }
            });
        sit_out(
            thread, [] { return false; }, stack().cpu().program_core(0).free_at() - thread.now());
        conclude(call, *refusal);
        return data.size();
    }

    Received receive(Thread& thread, std::size_t room, int flags) override {
        const bool wants_error = (flags & MSG_ERRQUEUE) != 0;
        if (!wants_error) {
            thread.process().model().await([&] { return !replies_.empty() || error_ != Errno::Ok; },
                                           patience(flags, true), [&] { return explain_wait(); });
        }
        const Errno error = take_error();
        succeed(wants_error ? Errno::Ok : error);
        std::deque<Echo>& queue = wants_error ? errors_ : replies_;
        succeed(queue.empty() ? Errno::Again : Errno::Ok);
        const Echo& echo = queue.front();
        Received received = Received::cut(echo.message, room, flags);
        received.from = name_of({.ip = wants_error ? echo.to : echo.result.from});
        add_stamps(thread, received, echo.time, echo.result.ttl);
        if (wants_error) {
            received.flags |= MSG_ERRQUEUE;
            received.add_control(SOL_IP, IP_RECVERR, extended_error_of(echo.result));
        }
        if (wants_error || (flags & MSG_PEEK) == 0) {
            queue.pop_front();
        }
        error_ = errors_.empty() || !wants_error ? Errno::Ok : errors_.front().result.error;
        return received;
    }

private:
    struct Echo {
        Bytes message{};
        IpAddress to{};
        /// When it was sent, and then when the kernel had its answer.
        Time time{};
        sim::EchoResult result{};
    };

    SocketId id() const override { return id_; }
    SocketAddress local() const override { return local_; }
    std::optional<SocketAddress> peer() const override { return peer_; }
    Errno take_address(SocketAddress address, sim::Cause /*call*/) override {
        if (!address.ip.is_any() && !stack().owns(address.ip)) {
            return Errno::AddressUnavailable;
        }
        local_ = address;
        return Errno::Ok;
    }
    void apply(OptionName /*name*/, int /*value*/) override {}
    Errno take_error() override { return std::exchange(error_, Errno::Ok); }
    std::size_t unread() const override {
        return replies_.empty() ? 0 : replies_[0].message.size();
    }

    void take(Echo echo, const sim::EchoResult& result) {
        // About as many as Linux's receive buffer holds.
        constexpr std::size_t most_unread = 256;
        if (replies_.size() + errors_.size() >= most_unread) {
            return;
        }
        echo.time += result.round_trip;
        echo.result = result;
        if (result.error == Errno::Ok) {
            auto header = unpacked<icmphdr>(echo.message);
            header.type = ICMP_ECHOREPLY;
            header.checksum = 0;
            std::ranges::copy(packed(header), echo.message.begin());
            header.checksum = echo_checksum(echo.message);
            std::ranges::copy(packed(header), echo.message.begin());
            replies_.push_back(std::move(echo));
        } else if (setting({SOL_IP, IP_RECVERR}) != 0) {
            error_ = result.from.is_any() ? error_ : result.error;
            errors_.push_back(std::move(echo));
        }
        announce();
    }

    SocketId id_;
    /// Its port is the echoes' identifier.
    SocketAddress local_{};
    std::optional<SocketAddress> peer_;
    std::deque<Echo> replies_;
    std::deque<Echo> errors_;
    Errno error_ = Errno::Ok;
};

} // namespace

std::shared_ptr<Socket> open_ping_socket(Machine& machine, int family) {
    return std::make_shared<PingSocket>(machine, family);
}

} // namespace rdmalab::guest
