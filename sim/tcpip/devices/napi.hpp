#pragma once

#include "sim/tcpip/devices/gro.hpp"

namespace rdmalab::sim {

/// One receive ring of an interface, with its interrupt and its core. An interrupt starts the core
/// polling, and no other comes until a poll takes less than its budget: Linux's NAPI.
class Napi {
public:
    /// How many frames one poll takes: NAPI_POLL_WEIGHT.
    static constexpr std::uint32_t budget = 64;

    Napi(Netdev& device, Core& core) : device_(device), core_(core) {}

    /// The frame is in memory, and the driver could see it.
    void arrive(PacketPtr frame);
    /// The hardware is done with a packet that it was given to send.
    void complete(const Receipt& receipt, Cause cause);

private:
    Time next_interrupt() const;
    void arm();
    void interrupt();
    void poll();
    void reclaim();
    void take_frames();
    void deliver_next();
    void end_poll();

    Netdev& device_;
    Core& core_;
    PacketQueue ring_;
    std::uint32_t frames_ = 0;
    std::uint32_t completions_ = 0;
    std::vector<Receipt> receipts_;
    Gro batch_;
    /// The step that made the batch.
    Cause batch_cause_{};
    bool is_polling_ = false;
    bool follows_interrupt_ = false;
    bool used_budget_ = false;
    Time interrupt_due_ = forever;
    /// When the first of the receipts came, and why.
    Time first_receipt_{};
    Cause receipt_cause_{};
    /// No frame interrupts before this, unless many wait.
    Time quiet_until_{};
};

} // namespace rdmalab::sim
