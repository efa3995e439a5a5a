#pragma once

#include "sim/tcpip/tcp/terms.hpp"

#include <deque>

namespace rdmalab::sim::tcp {

/// Segments that go down to IP together. All but the last are `segment_size` long.
struct Burst {
    Range range{};
    std::uint32_t segment_size = 0;
    std::uint32_t segments = 0;
    bool is_repeat = false;
};

/// What has been sent and not acknowledged, and which of it is lost. By RACK (RFC 8985), a segment
/// is lost once a later one has arrived, and a little time has been left for reordering.
class Scoreboard {
public:
    struct Delivery {
        std::uint32_t segments = 0;
        /// Never of a segment that was sent twice (Karn's rule).
        std::optional<Duration> round_trip{};
    };

    // In segments.
    std::uint32_t outstanding() const { return static_cast<std::uint32_t>(segments_.size()); }
    std::uint32_t sacked() const { return sacked_; }
    /// Those that have yet to be sent again.
    std::uint32_t lost() const { return lost_; }
    std::uint32_t in_flight() const { return outstanding() - sacked_ - lost_; }

    bool has_seen_reordering() const { return has_seen_reordering_; }
    /// When the first outstanding segment was last sent.
    Time first_sent() const { return segments_.front().sent; }
    /// When `detect_losses` will find one more, unless an ACK comes.
    Time deadline() const { return deadline_; }

    void add(Time now, const Burst& burst);
    Delivery acknowledge(Time now, Position before, std::span<const Range> sacks,
                         Duration least_round_trip);
    /// Returns how many it has found.
    std::uint32_t detect_losses(Time now, Duration reordering_window);
    void lose_first();
    void lose_all();
    /// The path takes only this much now: longer segments are lost, and go again in pieces.
    void cut_to(std::uint32_t mss);

    /// The lowest of the lost segments. There must be one.
    Burst resend(Time now, std::uint32_t most_segments);
    Burst resend_last(Time now);

private:
    enum class Fate : std::uint8_t { InFlight, Sacked, Lost };

    struct Sent {
        Range range{};
        Time sent{};
        /// Which of the connection's transmissions was its last.
        std::uint64_t order = 0;
        Fate fate = Fate::InFlight;
        bool is_repeat = false;
    };

    struct Transmission {
        /// The segment's number, counted from the start of the connection.
        std::uint64_t segment;
        std::uint64_t order;
    };

    /// What one ACK has brought so far.
    struct Tally {
        Time now;
        Duration least_round_trip;
        Position highest_before;
        Delivery delivery{};
        bool is_ambiguous = false;
    };

    void transmit(Time now, std::size_t index);
    void deliver(Sent& segment, Tally& tally);
    void select(Range block, Tally& tally);
    void set_fate(Sent& segment, Fate fate);
    /// Of the first segment that ends after `position`.
    std::size_t index_of(Position position) const;

    std::deque<Sent> segments_;
    std::uint64_t first_number_ = 0;
    /// In the order of sending. Entries of segments that are no longer in flight are skipped.
    std::deque<Transmission> transmissions_;
    std::uint64_t transmitted_ = 0;
    RangeSet selected_;
    std::uint32_t sacked_ = 0;
    std::uint32_t lost_ = 0;
    /// Nothing before this is lost.
    Position first_loss_ = 0;

    // Of the latest transmission that is known to have arrived.
    std::uint64_t delivered_order_ = 0;
    Duration delivered_round_trip_{};
    Position highest_delivered_ = 0;
    bool has_seen_reordering_ = false;
    Time deadline_ = forever;
};

} // namespace rdmalab::sim::tcp
