#pragma once

#include "sim/tcpip/tcp/congestion.hpp"
#include "sim/tcpip/tcp/stream_buffer.hpp"

#include <array>
#include <utility>

namespace rdmalab::sim::tcp {

/// What a segment says about the other direction.
struct Acknowledgement {
    /// Everything before this has arrived.
    Position before = 0;
    /// In bytes.
    std::int64_t window = 0;
    /// The segment's own place in the peer's stream, which tells old news from new.
    Position sequence = 0;
    std::span<const Range> sacks{};
    /// D-SACK: this arrived twice (RFC 2883).
    std::optional<Range> duplicate{};
    bool echoes_mark = false;
    bool has_data = false;
};

/// One direction of a connection, at its source: what may be sent now, and what must go again.
class Sender {
public:
    /// What the handshake has settled.
    struct Terms {
        /// The data in a full segment, with the options taken off.
        std::uint32_t mss = 0;
        std::int64_t window = 0;
        bool has_sack = false;
        /// Nothing if the SYN had to be sent again, and there are no timestamps.
        std::optional<Duration> round_trip{};
        std::uint32_t syn_repeats = 0;
    };

    Sender(const Settings& settings, Observer& observer);

    void start(Time now, const Terms& terms);
    void set_no_delay(bool on) { no_delay_ = on; }
    void fix_buffer(std::uint32_t bytes) { capacity_ = largest_capacity_ = bytes; }

    // ---- The program's side
    std::int64_t queued() const { return written_ - buffer_.begin(); }
    std::int64_t space() const { return std::max<std::int64_t>(capacity_ - queued(), 0); }
    /// Whether it is worth waking a writer: a third of the buffer is free.
    bool is_writable() const { return 2 * space() >= queued(); }
    /// Takes a chunk that fits. None of it is sent before `push`.
    void write(Chunk chunk);
    /// With `more`, the same call goes on writing, and a short burst waits for it.
    void push(bool more);
    /// A FIN is to follow the data.
    void finish();

    // ---- The network's side
    void on_ack(Time now, const Acknowledgement& ack);
    /// The host is rid of this much of what it was given to send.
    void on_departure(std::int64_t bytes);
    void on_path_mss(std::uint32_t path_mss);
    void on_time(Time now);
    Time deadline() const;

    /// A burst without segments is a window probe.
    std::optional<Burst> next_burst(Time now);
    /// Whether the window has been cut since this was last asked.
    bool take_reduction() { return std::exchange(has_reduced_, false); }

    const StreamBuffer& buffer() const { return buffer_; }
    Range outstanding() const { return {acknowledged_, next_}; }
    /// The end of the data that may be sent, and so the place of a FIN.
    Position data_end() const { return pushed_; }
    bool is_finished() const { return is_finished_; }
    bool is_fin_acknowledged() const { return acknowledged_ > pushed_; }
    bool has_given_up() const { return has_given_up_; }
    const Congestion& congestion() const { return congestion_; }
    Duration rto() const { return round_trip_.rto(backoffs_); }
    void describe(Time now, TcpInfo& info) const;

private:
    /// Why it last stopped sending.
    enum class Limit : std::uint8_t { Idle, Other, CongestionWindow, PeerWindow, Buffer };

    std::int64_t unsent() const { return std::max<std::int64_t>(pushed_ - next_, 0); }
    bool has_more() const { return next_ < pushed_ + (is_finished_ ? 1 : 0); }
    std::int64_t window_room() const { return std::max<std::int64_t>(window_end_ - next_, 0); }
    /// The program has filled the buffer, and has yet to be woken to write more.
    bool starves() const { return was_filled_ && !is_writable(); }
    std::uint32_t mss() const;
    std::int64_t bytes_in_a_millisecond() const;
    std::int64_t burst_limit() const;

    // sender_output.cpp
    std::optional<Burst> choose_burst(Time now);
    std::optional<Burst> fresh_burst(Time now, std::uint32_t room);
    Burst tail_probe(Time now);
    Burst window_probe(Time now);
    Burst take_fresh(Time now, std::int64_t length);
    bool should_defer(Time now, std::int64_t length) const;
    std::int64_t without_held_tail(Time now, std::int64_t length);
    void note_sent(Time now, const Burst& burst);
    std::nullopt_t stop(Time now, Limit limit);

    void update_window(const Acknowledgement& ack);
    void note_duplicates(const Acknowledgement& ack);
    void count_duplicate_acks(const Acknowledgement& ack, bool advanced);
    void settle_tail_probe(const Acknowledgement& ack);
    void recover(Time now, const Scoreboard::Delivery& delivery, bool advanced);
    Duration reordering_window() const;
    void reduce(Congestion::Phase phase);
    void schedule_tail_probe(Time now);
    void time_out(Time now);
    void grow_buffer();

    Observer& observer_;
    StreamBuffer buffer_;
    Scoreboard board_;
    Congestion congestion_;
    RoundTrip round_trip_;

    Position acknowledged_ = 1;
    Position next_ = 1;
    Position pushed_ = 1;
    Position written_ = 1;
    std::int64_t capacity_ = 16'384;
    std::int64_t largest_capacity_;
    bool was_filled_ = false;
    bool is_finished_ = false;

    std::uint32_t path_mss_;
    bool has_sack_ = false;
    Position window_end_ = 1;
    Position window_sequence_ = 0;
    std::int64_t widest_window_ = 0;

    bool no_delay_ = false;
    bool awaits_more_ = false;
    bool is_corked_ = false;
    /// Where the last short segment ended, and since when Nagle's algorithm holds the next.
    Position short_end_ = 0;
    std::optional<Time> held_since_;
    /// Bytes that IP or the adapter still holds.
    std::int64_t below_ = 0;
    Time last_sent_{};

    Time rto_deadline_ = forever;
    Time tail_deadline_ = forever;
    Time persist_deadline_ = forever;
    std::optional<TcpRepair> probe_due_;
    /// The end of a tail probe that repeated data, until it is known whether that was lost.
    std::optional<Position> probed_end_;
    std::uint32_t backoffs_ = 0;
    std::uint32_t unanswered_probes_ = 0;
    std::uint32_t duplicate_acks_ = 0;
    /// How many quarters of a round trip are left for reordering, and when that last grew.
    std::uint32_t reordering_steps_ = 1;
    Position reordering_round_ = 0;
    Time silent_since_{};
    bool has_reduced_ = false;
    bool has_given_up_ = false;

    std::uint64_t repeated_segments_ = 0;
    Limit limit_ = Limit::Idle;
    Time limit_since_{};
    std::array<Duration, 5> limited_{};
};

} // namespace rdmalab::sim::tcp
