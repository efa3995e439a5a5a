#pragma once

#include "sim/link/packet.hpp"

namespace rdmalab::sim {

class QueuePair;
class ReactionPoint;

/// A connected QP's part in DCQCN. As a receiver it answers marked packets with CNPs, and as a
/// sender it spaces its packets as the CNPs ask. Until the first CNP that costs one branch.
class Congestion {
public:
    explicit Congestion(QueuePair& qp);
    ~Congestion();

    void on_marked(const Packet& packet);
    void on_cnp(const Packet& packet);
    /// If not, it will wake the QP when it is worth asking again.
    bool may_send() { return !reaction_ || has_waited(); }
    void on_sent(const Packet& packet) {
        if (reaction_) {
            count_sent(packet);
        }
    }
    void reset();

    std::uint64_t cnps_received() const { return cnps_received_; }

private:
    bool is_enabled() const;
    bool has_waited();
    void count_sent(const Packet& packet);
    void tell_news();

    QueuePair& qp_;
    std::unique_ptr<ReactionPoint> reaction_;
    std::uint64_t cnps_received_ = 0;
    Time next_cnp_{};
    Time waking_ = Time::min();
    /// The last CNP, from which the rate's changes follow.
    trace::Cause cause_;
};

} // namespace rdmalab::sim
