#pragma once

#include "sim/engine/random.hpp"
#include "sim/ethernet/buffer.hpp"
#include "sim/link/mac.hpp"
#include "sim/link/node.hpp"

#include <bit>

namespace rdmalab::sim {

/// A port's eight queues, its share of its node's buffer, and priority flow control (802.1Qbb)
/// between it and its peer. A switch's port also drops from the tail of a lossy queue, marks ECN,
/// and has a watchdog.
class alignas(host_cache_line) EthernetMac final : public Mac {
public:
    /// Of an adapter, where each port has a buffer of its own.
    explicit EthernetMac(Port& port);
    EthernetMac(Port& port, const SwitchChip* chip, BufferPool& pool);

    const Thresholds& thresholds() const { return thresholds_; }

    std::uint8_t priority_of(const wire::Frame& frame) const override;
    std::uint64_t queued_bytes(std::uint8_t priority) const override {
        return queues_[priority].bytes;
    }
    std::uint64_t held_bytes(std::uint8_t priority) const override;
    bool is_paused(std::uint8_t priority) const override {
        return (paused_ & bit_of(priority)) != 0;
    }

    void enqueue(PacketPtr packet) override;
    void receive(PacketPtr packet) override;
    void release(std::uint8_t priority, std::uint32_t bytes, Time time) override;
    void prefetch_releases(unsigned step) const override;
    void on_link_up() override;
    void on_link_down() override;
    bool add_to(trace::PortSample& sample) const override;

    std::optional<std::vector<PortLane>> waits_for(std::uint8_t priority) const override;
    std::optional<FindingId> blocked_by(std::uint8_t priority) const override {
        return pauses_[priority].blocked_by;
    }
    void blame(std::uint8_t priority, FindingId finding) override;

    void prefetch_for_sending(std::uint8_t priority) const override {
        prefetch(this, 2);
        prefetch(&thresholds_);
        prefetch(&queues_[priority]);
    }

private:
    struct Turn;

    struct Queue {
        PacketQueue frames{};
        /// How far it has been served, on the scale of `served_`.
        std::uint64_t served = 0;
        std::uint32_t bytes = 0;
        /// How many have wanted the place of its last frame, itself included. 0 if a frame has left
        /// since that got in.
        std::uint32_t contenders = 0;
    };

    /// One priority's flow control, in both directions.
    struct PauseState {
        Time asking_since{};
        Time paused_since{};
        Time paused_until{};
        /// Since when it has been paused with frames to send.
        Time stuck_since{};
        /// The watchdog has given up on it until then.
        Time discarding_until = Time::min();
        std::optional<FindingId> blocked_by{};
    };

    /// A frame that is on its way over PCIe.
    struct Leaving {
        Time time;
        std::uint32_t bytes;
        std::uint8_t priority;
    };

    enum class Loss : std::uint8_t { QueueFull, AdapterFull, Unprotected, HeadroomFull, Watchdog };

    struct LastLoss {
        Loss kind;
        std::uint8_t priority;
        FindingId finding;
    };

    bool is_lossless(std::uint8_t priority) const {
        return (thresholds_.lossless & bit_of(priority)) != 0;
    }
    bool is_on_switch() const { return is_on_switch_; }

    // Frames that leave: mac_sending.cpp.
    bool admit_to_queue(Packet& packet, std::uint8_t priority);
    void contend_for_tail(Queue& queue, Packet& refused);
    PacketPtr pop(std::uint8_t priority);
    void pump();
    void pump_at(Time time);
    std::optional<std::uint8_t> choose_priority();
    void mark_if_congested(Packet& packet, std::uint64_t queued);

    // Frames that come in: mac_receiving.cpp.
    bool admit_to_buffer(Packet& packet, std::uint8_t priority);
    void give_back(std::uint8_t priority, std::uint32_t bytes);
    void collect_leaving();
    void collect_when_due();

    // Pause frames: mac_pausing.cpp.
    void ask_peer(std::uint8_t priority, Cause cause);
    void send_pause();
    void renew_in(Duration delay);
    void take_pause(Packet& packet);
    void set_paused(std::uint8_t priority, bool paused, Cause cause);
    void expire_at(Time time);
    Duration time_of(std::uint32_t quanta) const;

    // Queues that stay paused, and frames that are lost: mac_watch.cpp.
    void note_stuck(std::uint8_t priority);
    void watch(std::uint8_t priority);
    void look_at_queues();
    void give_up_on(std::uint8_t priority);
    void lose(Packet& packet, std::uint8_t priority, Loss kind);
    Problem explain(const Packet& packet, std::uint8_t priority, Loss kind) const;

    // What every hop reads comes first. Sets of priorities have a bit for each.
    Node& node_;
    bool is_on_switch_;
    std::uint8_t waiting_ = 0;
    std::uint8_t paused_ = 0;
    /// Those whose state the peer has yet to be told.
    std::uint8_t untold_ = 0;
    std::uint8_t used_ = 0;
    bool has_given_up_ = false;
    bool has_renewal_timer_ = false;
    bool has_collection_timer_ = false;
    Time next_pump_ = forever;
    /// The virtual time of start-time fair queueing, in bytes.
    std::uint64_t served_ = 0;
    Intake intake_;
    Thresholds thresholds_;
    alignas(host_cache_line) std::array<Queue, wire::priority_count> queues_{};

    /// An adapter's, in order of time. They are collected when needed, which saves an event for
    /// each.
    std::vector<Leaving> leaving_;
    BufferPool own_pool_;
    const SwitchChip* chip_;
    Random dice_;
    Time renewal_due_{};
    Time next_expiry_ = forever;
    Time next_look_ = forever;
    Cause pause_cause_;
    std::optional<LastLoss> last_loss_;
    std::array<PauseState, wire::priority_count> pauses_{};
};

/// Calls `action` with each priority in a set.
template <class Action>
void for_each_priority(std::uint8_t set, Action action) {
    for (unsigned rest = set; rest != 0; rest &= rest - 1) {
        action(static_cast<std::uint8_t>(std::countr_zero(rest)));
    }
}

} // namespace rdmalab::sim
