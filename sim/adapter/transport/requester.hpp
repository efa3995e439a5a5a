#pragma once

#include "sim/adapter/addressing/path.hpp"
#include "sim/adapter/datapath/trail.hpp"
#include "sim/adapter/transport/scoreboard.hpp"
#include "sim/engine/fifo.hpp"

namespace rdmalab::sim {

class QueuePair;

/// A QP's sending half: the send queue, cutting requests into packets, and on RC, sending
/// again what is not acknowledged.
class Requester {
public:
    /// How many cache lines of its request every packet reads.
    static constexpr std::size_t work_lines = 4;

    explicit Requester(QueuePair& qp) : qp_(qp) {}

    /// The mlx5 provider says this for all that `check_post` finds.
    static constexpr Errno post_refused = Errno::NoMemory;
    /// Why it would be refused, were `ahead` others posted first.
    std::optional<Problem> check_post(const SendRequest& request, std::size_t ahead) const;
    /// `path` is where a UD request goes, if its address handle is good.
    Errno post(const SendRequest& request, std::optional<Path> path, Cause call);
    /// Tells the adapter of the last few that were posted.
    void ring_doorbell(std::size_t requests);
    void free_slots_through(std::uint64_t request) { freed_ = std::max(freed_, request); }

    /// Null if there is nothing to send now.
    PacketPtr next_packet();
    /// A UC or UD packet has been handed to the port, which is all that its sender will know.
    void on_sent(std::uint64_t request, Cause cause);
    void on_response(Packet& packet);

    /// Each ACK timeout then comes up to this many percent late, as the seed decides.
    void spread_timeouts(std::uint8_t percent) { timeout_spread_ = percent; }

    void start(Psn first);
    void flush();
    void reset();
    /// No request has been begun and left unfinished.
    bool is_drained() const { return queue_.empty() || !queue_.front().begun; }
    bool has_work() const { return !queue_.empty(); }
    /// Where the next packet goes, if its request has an address of its own.
    const Path* next_path() const {
        return cursor_ < queue_.size() && queue_[cursor_].path ? &*queue_[cursor_].path : nullptr;
    }
    void note_trail(Trail& trail) const;
    /// The id of an unfinished request that uses this lkey.
    std::optional<std::uint64_t> request_using(MemoryKey lkey) const;

    std::uint64_t retransmitted_packets() const { return retransmitted_; }
    std::uint64_t ack_timeouts() const { return timeouts_; }

private:
    struct Scoreboards {
        /// What the responder has, and below the floor what it has carried out.
        Scoreboard requests;
        /// Of READs and atomics.
        Scoreboard responses;
    };

    struct Failure {
        Status status;
        FindingId finding;
    };

    struct Work {
        std::uint64_t number = 0;
        std::uint64_t length = 0;
        Sequence first = 0;
        Sequence end = 0;
        bool signaled = false;
        bool with_doorbell = false;
        bool begun = false;
        Cause cause{};
        /// It will end with this, once those before it have ended.
        std::optional<Failure> failure{};
        Knowledge known{};
        SendRequest request{};
        std::optional<Path> path{};
        /// Of its source buffer, when it was posted.
        std::optional<std::size_t> fingerprint{};
        std::optional<trace::CallerId> caller{};
    };

    // Into the adapter: requester_doorbell.cpp.
    void on_doorbell(std::uint64_t through);
    void on_fetched(std::uint64_t through);
    Work& numbered(std::uint64_t number) { return queue_[number - queue_.front().number]; }

    // The send queue: requester.cpp.
    Problem explain_full_queue() const;
    FindingId report(const Work& work, Problem problem, Cause cause,
                     std::uint64_t subject = 0) const;
    bool can_afford_loss() const;
    bool may_begin(const Work& work);
    void begin(Work& work);
    std::optional<Failure> validate(const Work& work) const;
    std::optional<Failure> work_on_keys(const Work& work) const;
    /// The PSNs that a packet takes: one, or for a READ those of all its responses.
    static Stretch packet_at(const Work& work, Sequence sequence);
    PacketPtr make_packet(Work& work, Stretch psns);
    void fill_headers(const Work& work, Stretch psns, Packet& packet) const;
    bool fill_payload(Work& work, Sequence sequence, Packet& packet);
    void check_unchanged(Work& work, std::string_view finding, Cause cause);
    void retire(Cause cause);
    void finish(Status status, Cause cause);

    // Acknowledgement and retry: requester_reliability.cpp.
    bool acknowledge(Sequence end, Cause cause);
    void on_refusal(const Packet& packet);
    void on_rnr_nak(const Packet& packet);
    bool place_data(Work& work, Packet& packet, Sequence sequence);
    void advance(Sequence acknowledged, Cause cause);
    void retry(Cause cause);
    void go_back(Cause cause);
    void seek(Sequence sequence);
    void fail(Work& work, Status status, Problem problem, Cause cause);
    void restart_ack_timer();
    void set_deadline(Time deadline);
    void wake_timer_at(Time time);
    Duration lateness() const;
    void on_timer();

    // In place of go-back-N: selective_repeat.cpp.
    Work& work_at(Sequence sequence);
    void on_selective_response(Packet& packet, Sequence sequence);
    void note_kept(Sequence expected, Psn kept);
    void catch_up(Cause cause);
    void reopen_gaps();
    PacketPtr next_repair();

    Psn psn_of(Sequence sequence) const {
        return psn_origin_ + static_cast<std::uint32_t>(sequence);
    }

    // What every packet reads comes first.
    QueuePair& qp_;
    /// Requests that have not finished, oldest first.
    Fifo<Work> queue_;
    /// The request in `queue_` that the next packet comes from.
    std::size_t cursor_ = 0;
    // acknowledged <= next <= sent
    Sequence acknowledged_ = 0;
    Sequence next_ = 0;
    Sequence sent_ = 0;
    Psn psn_origin_;
    std::optional<Duration> rnr_wait_;
    /// Only with selective repeat, where `next_` never goes back.
    std::unique_ptr<Scoreboards> scoreboards_;

    // Requests are numbered from 1, and freed <= finished <= fetched <= rung <= posted.
    std::uint64_t fetched_ = 0;
    std::uint64_t posted_ = 0;
    std::uint64_t rung_ = 0;
    std::uint64_t freed_ = 0;
    std::uint64_t last_signaled_ = 0;
    std::uint32_t reads_outstanding_ = 0;
    /// When the adapter can take up the next request.
    Time next_turn_{};
    /// Since when the next request has waited for max_rd_atomic.
    std::optional<Time> held_since_;

    /// Just past the last packet that asked for an answer.
    Sequence asked_ = 0;
    std::uint64_t retransmitted_ = 0;
    std::uint64_t timeouts_ = 0;

    std::uint32_t retries_ = 0;
    std::uint32_t rnr_retries_ = 0;
    /// Answers that show the gap which is being resent already must not start another resend.
    bool has_gone_back_ = false;
    std::uint8_t timeout_spread_ = 0;
    Cause resend_cause_;
    Cause timer_cause_;
    Time deadline_ = forever;
    /// One engine event serves however often the deadline moves later.
    Time timer_event_ = forever;
};

} // namespace rdmalab::sim
