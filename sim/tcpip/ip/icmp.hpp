#pragma once

#include "sim/engine/token_bucket.hpp"
#include "sim/tcpip/kernel.hpp"

#include <functional>
#include <map>

namespace rdmalab::sim {

struct EchoRequest {
    IpAddress to{};
    /// After the ICMP header.
    std::uint32_t bytes = 56;
    std::uint8_t ttl = 64;
    bool dont_fragment = false;
    Duration timeout = 10s;
    // A ping socket chooses these itself.
    /// The identifier and then the sequence number.
    std::optional<std::uint32_t> number{};
    /// If not empty, it has `bytes` of them.
    ByteView data{};
    std::uint8_t type_of_service = 0;
    IpAddress source{};
};

struct EchoResult {
    /// ETIMEDOUT if nothing came back; EHOSTUNREACH also if the TTL ran out.
    Errno error = Errno::Ok;
    /// Who answered: the destination, or the router that gave up.
    IpAddress from{};
    Duration round_trip{};
    /// Of the answer.
    std::uint8_t ttl = 0;
    bool ttl_exceeded = false;
    /// With EMSGSIZE.
    std::uint32_t mtu = 0;
    Cause cause{};
};

/// The addresses, ports and sequence number of a datagram, from ICMP's quote of it.
IcmpError error_about(ByteView quote, const wire::Ip& sent);

/// Echoes, and the errors that a host sends and receives.
class Icmp final : public IpProtocol {
public:
    using Done = std::function<void(const EchoResult&)>;
    using Kind = wire::Icmp::Kind;

    explicit Icmp(Kernel& kernel) : kernel_(kernel) {}

    /// Sends one request as `ping` would, and charges all its CPU time. `done` is called once,
    /// from an event.
    void ping(const EchoRequest& request, Cause call, Done done);

    /// Tells the source of a datagram why it went no further. `finding` is the drop's.
    void complain(const Packet& datagram, Kind kind, FindingId finding, Core& core,
                  std::uint32_t mtu = 0);

    void receive(PacketPtr datagram, const Arrival& arrival) override;
    void on_icmp_error(const IcmpError& error, Core& core) override;

private:
    struct Pending {
        IpAddress to{};
        Time sent{};
        Done done{};
        std::optional<EchoResult> result{};
    };

    /// Linux's limit on errors for one destination: a burst, and then one a second.
    bool may_complain_to(IpAddress source);
    QpName pinger() const;
    Errno send_echo(std::uint32_t number, const EchoRequest& request, Cause call);
    void answer_echo(Packet& request, Core& core);
    void take_error(const Packet& message, Core& core);
    void wake_pinger(std::uint32_t number, EchoResult result, std::size_t bytes = 0);
    void finish(std::uint32_t number);
    void time_out(std::uint32_t number);

    Kernel& kernel_;
    std::map<std::uint32_t, Pending> pending_;
    std::uint32_t pings_ = 0;
    std::map<IpAddress, TokenBucket> allowances_;
};

} // namespace rdmalab::sim
