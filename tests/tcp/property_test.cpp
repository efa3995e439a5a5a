// Two connections, joined by a path that loses, delays, repeats and reorders their segments.

#include "sim/engine/random.hpp"
#include "sim/tcpip/tcp/connection.hpp"
#include "tests/support/support.hpp"

#include <map>

namespace rdmalab::test {
namespace {

namespace tcp = sim::tcp;

class Party final : private tcp::Observer {
public:
    Party(const tcp::Settings& settings, Bytes message)
        : connection(settings, *this), to_send(std::move(message)) {}

    /// Its program: writes and reads some, in pieces of any size.
    void act(Time now, sim::Random& random) {
        const TcpState state = connection.state();
        if (state == TcpState::Established || state == TcpState::CloseWait) {
            const auto length =
                std::min<std::int64_t>({std::ssize(to_send) - written_, connection.sender().space(),
                                        random.below(20'000)});
            connection.sender().write(tcp::Chunk::of(to_send).slice(written_, length));
            connection.sender().push(false);
            written_ += length;
            if (written_ == std::ssize(to_send)) {
                connection.finish();
            }
        }
        const auto length =
            std::min<std::int64_t>(connection.receiver().unread(), random.below(30'000));
        if (length > 0) {
            received.resize(received.size() + length);
            connection.receiver().read(now, &*(received.end() - length), length);
        }
    }

    bool has_work() const {
        const bool can_write = !connection.is_opening() && connection.state() != TcpState::Closed &&
                               !connection.sender().is_finished() &&
                               connection.sender().space() > 0;
        return can_write || connection.receiver().unread() > 0;
    }

    tcp::Connection connection;
    Bytes to_send;
    Bytes received;
    Errno failure = Errno::Ok;

private:
    void on_state(TcpState /*from*/, TcpState /*to*/) override {}
    void on_repair(trace::TcpRepair /*why*/, tcp::Position /*at*/, Duration /*waited*/) override {}
    void on_nagle_delay(Duration /*waited*/) override {}
    void on_failure(Errno error) override { failure = error; }

    std::int64_t written_ = 0;
};

class BadPath {
public:
    explicit BadPath(std::uint64_t seed)
        : random_(seed, 0), loss_(random_.below(4) * 0.05), jitter_(random_.below(3) * 300),
          ends_{make_party(), make_party()} {}

    const Party& party(std::size_t side) const { return *ends_.at(side); }

    /// Until nothing is left to happen.
    void run() {
        ends_[0]->connection.connect();
        for (Time next{}; next != forever;) {
            now_ = next;
            if (!flying_.empty() && flying_.begin()->first <= now_) {
                deliver(flying_.extract(flying_.begin()).mapped());
            }
            next = forever;
            for (const std::size_t side : {0, 1}) {
                Party& end = *ends_.at(side);
                end.connection.on_time(now_);
                flush(side);
                end.act(now_, random_);
                flush(side);
                REQUIRE(end.connection.deadline() > now_);
                next = std::min(
                    {next, end.connection.deadline(), end.has_work() ? now_ + 1ms : forever});
            }
            next = flying_.empty() ? next : std::min(next, flying_.begin()->first);
        }
    }

private:
    struct Flight {
        std::size_t to;
        wire::Tcp header;
        Bytes data;
        bool is_marked;
    };

    std::unique_ptr<Party> make_party() {
        Bytes message(random_.below(60'000));
        for (std::size_t i = 0; i < message.size(); ++i) {
            message[i] = static_cast<std::byte>(i * 7 + i / 251);
        }
        return std::make_unique<Party>(
            tcp::Settings{.mss = 500 + random_.below(2000),
                          .first_sequence = 0U - random_.below(60'000),
                          .first_timestamp = 0U - random_.below(1000),
                          .rto_min = random_.chance(0.5) ? 200ms : 1ms,
                          .asks_for_ecn = random_.chance(0.5),
                          .largest_send_buffer = 4608U << random_.below(6),
                          .largest_receive_buffer = 2304U << random_.below(8)},
            std::move(message));
    }

    void deliver(const Flight& flight) {
        tcp::Connection& end = ends_.at(flight.to)->connection;
        if (flight.to == 1 && flight.header.syn && !std::exchange(has_accepted_, true)) {
            end.accept(flight.header);
        } else if (end.state() != TcpState::Closed) {
            end.on_segment(now_, {flight.header, tcp::Chunk::of(flight.data), 0, flight.is_marked});
        }
    }

    void flush(std::size_t side) {
        tcp::Connection& end = ends_.at(side)->connection;
        while (const auto segment = end.next_segment(now_)) {
            tcp::Position at = segment->data.begin;
            do {
                Flight flight{
                    1 - side, segment->header,
                    Bytes(std::min<std::int64_t>(segment->segment_size, segment->data.end - at)),
                    segment->may_be_marked && random_.chance(0.05)};
                end.sender().buffer().read(at, flight.data);
                flight.header.sequence += static_cast<std::uint32_t>(at - segment->data.begin);
                at += std::ssize(flight.data);
                flight.header.fin &= at == segment->data.end;
                launch(flight);
            } while (at < segment->data.end);
            end.sender().on_departure(segment->data.size());
        }
        if (!end.is_opening() && end.state() != TcpState::Closed && random_.chance(0.002)) {
            end.on_path_mss(300 + random_.below(1000));
            flush(side);
        }
    }

    void launch(const Flight& flight) {
        // A handshake gives up too soon for so bad a path.
        const bool is_lost = random_.chance(loss_) && now_ > 1ms;
        for (int copies = is_lost ? 0 : random_.chance(0.02) ? 2 : 1; copies > 0; --copies) {
            const Duration rare = random_.chance(0.01) ? 5ms : 0ms;
            flying_.emplace(now_ + 100us + 1us * random_.below(jitter_ + 1) + rare, flight);
        }
    }

    sim::Random random_;
    double loss_;
    std::uint32_t jitter_;
    std::array<std::unique_ptr<Party>, 2> ends_;
    std::multimap<Time, Flight> flying_;
    bool has_accepted_ = false;
    Time now_{};
};

} // namespace

TEST_CASE("whatever the path does, both streams arrive whole and both ends close") {
    for (std::uint64_t seed = 1; seed <= 200; ++seed) {
        CAPTURE(seed);
        BadPath path(seed);
        path.run();
        for (const std::size_t side : {0, 1}) {
            REQUIRE(path.party(side).failure == Errno::Ok);
            REQUIRE(path.party(side).connection.state() == TcpState::Closed);
            REQUIRE(bool(path.party(side).received == path.party(1 - side).to_send));
        }
    }
}

} // namespace rdmalab::test
