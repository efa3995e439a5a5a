#pragma once

#include "sim/tcpip/tcp/stream_buffer.hpp"

#include <array>

namespace rdmalab::sim::tcp {

/// One direction of a connection, at its end: puts the stream in order, and decides when to
/// acknowledge it and how much more to ask for.
///
/// Half of the socket's buffer is window. Linux keeps the other half for its own bookkeeping.
class Receiver {
public:
    struct Data {
        Position begin = 0;
        Chunk chunk{};
        bool fin = false;
        /// Of each segment, if several have been merged.
        std::uint32_t segment_size = 0;
    };

    /// What an ACK says beyond `next`.
    struct Report {
        /// In bytes, and a multiple of the scale.
        std::int64_t window = 0;
        std::array<Range, 3> sacks{};
        std::uint8_t sack_count = 0;
    };

    explicit Receiver(const Settings& settings);

    void fix_buffer(std::uint32_t bytes) { capacity_ = largest_capacity_ = bytes / 2; }
    /// The window scale that its largest buffer needs.
    std::uint8_t wanted_scale() const;
    /// The window of its SYN, which is never scaled.
    std::uint16_t offer_first_window();
    void start(Time now, std::uint32_t mss, std::uint8_t scale);

    // ---- The network's side
    Position next() const { return next_; }
    /// The furthest that it has ever asked for.
    Position window_end() const { return window_end_; }
    bool is_finished() const { return fin_ && next_ > *fin_; }
    void on_data(Time now, const Data& data);
    /// This end sends data too. If that follows soon after what came, ACKs wait for a ride on it.
    void on_reply(Time now);
    void demand_ack() { ack_deadline_ = Time::min(); }
    Time deadline() const { return ack_deadline_; }
    bool has_sacks() const { return duplicate_ || !held_.empty(); }
    /// A segment is leaving. Only a bare ACK has room for SACK blocks.
    Report acknowledge(Time now, bool is_bare);

    // ---- The program's side
    std::int64_t unread() const { return data_end() - buffer_.begin(); }
    /// With a null `into`, the bytes are thrown away. There must be that many.
    void read(Time now, std::byte* into, std::int64_t length);
    std::uint64_t bytes_received() const { return data_end() - 1; }

private:
    Position data_end() const { return is_finished() ? *fin_ : next_; }
    std::int64_t window() const;
    void store(const Data& data, Range fresh);
    void schedule_ack(Time now, const Data& data);
    void acknowledge_quickly();
    void measure_round_trip(Time now);
    void tune_buffer(Time now);

    StreamBuffer buffer_;
    Position next_ = 1;
    std::optional<Position> fin_;
    /// What has come beyond a gap, and places in it that came last, the latest first.
    RangeSet held_;
    std::array<Position, 3> recent_{};
    std::optional<Range> duplicate_;

    std::int64_t capacity_;
    std::int64_t largest_capacity_;
    std::int64_t mss_;
    std::uint8_t scale_ = 0;
    Position window_end_ = 1;

    Duration delay_;
    Time ack_deadline_ = forever;
    Position acknowledged_ = 1;
    /// What the sender's full segments seem to be.
    std::int64_t seen_mss_ = 536;
    std::uint32_t quick_acks_ = 0;
    /// Short segments since the last ACK.
    std::uint32_t short_segments_ = 0;
    bool is_interactive_ = false;
    std::optional<Time> last_data_;

    /// A place in the stream, and a time.
    struct Mark {
        Position position = 0;
        Time time{};
    };
    /// No sender can fill a window in less than a round trip, so that time stands for one.
    Mark window_mark_;
    Duration round_trip_ = forever;
    Mark read_mark_;
    /// The most that the program has read in a round trip.
    std::int64_t most_read_ = 0;
};

} // namespace rdmalab::sim::tcp
