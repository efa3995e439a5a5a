#pragma once

#include "sim/tcpip/tcp/connection.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

using Lines = std::vector<std::string>;

/// What the test's side sends. Numbers count from each side's SYN.
struct Said {
    /// As tcpdump writes them: S, F, R, E and W, and a dot for ACK.
    std::string_view flags = ".";
    std::int64_t seq = 1;
    std::int64_t length = 0;
    std::int64_t ack = 1;
    std::uint16_t window = 60'000;
    std::vector<sim::tcp::Range> sacks{};
    bool is_marked = false;
};

/// Plays the peer of one connection, with segments of 1,000 bytes and no timestamps. Both sides'
/// sequence numbers wrap early on. Each step returns what the connection sends in answer.
class Conversation final : private sim::tcp::Observer {
public:
    static constexpr Duration round_trip = 10ms;

    explicit Conversation(sim::tcp::Settings settings = {});

    /// The whole handshake, from this side.
    void open(std::uint16_t window = 60'000);
    Lines hears(const Said& said);
    Lines writes(std::int64_t length);
    Lines reads(std::int64_t length);
    /// All that its timers send in this time.
    Lines waits(Duration duration);
    /// After a call made on `connection` itself.
    Lines sends();
    wire::Tcp header_of(const Said& said) const;
    TcpInfo info() const { return connection.info(now); }

    Time now{};
    sim::tcp::Connection connection;
    bool peer_has_sack = true;
    /// If not, what has been sent stays in the host until the test says otherwise.
    bool departs_at_once = true;
    wire::Tcp last_header{};
    Errno failure = Errno::Ok;
    Duration nagle_delay{};

private:
    void on_state(TcpState /*from*/, TcpState /*to*/) override {}
    void on_repair(trace::TcpRepair /*why*/, sim::tcp::Position /*at*/,
                   Duration /*waited*/) override {}
    void on_nagle_delay(Duration waited) override { nagle_delay = waited; }
    void on_failure(Errno error) override { failure = error; }
};

} // namespace rdmalab::test
