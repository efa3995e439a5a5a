#include "sim/tcpip/devices/napi.hpp"

#include "sim/tcpip/ip/ip.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

void Napi::arrive(PacketPtr frame) {
    Kernel& kernel = device_.kernel();
    const fabric::KernelSettings& settings = kernel.settings();
    if (frames_ == settings.rx_ring) {
        kernel.drop(*frame, {.id = "rx-ring-full",
                             .details = {{"interface", device_.name()},
                                         {"frames", frames_},
                                         {"core", core_.number()}},
                             .severity = Severity::Note});
        return;
    }
    ring_.push(std::move(frame));
    ++frames_;
    arm();
}

void Napi::complete(const Receipt& receipt, Cause cause) {
    ++completions_;
    // A buffer that nobody waits for is freed by whichever poll comes next.
    if (receipt.sender == nullptr) {
        return;
    }
    if (receipts_.empty()) {
        first_receipt_ = device_.kernel().now();
        receipt_cause_ = cause;
    }
    receipts_.push_back(receipt);
    arm();
}

Time Napi::next_interrupt() const {
    const Kernel& kernel = device_.kernel();
    const fabric::KernelSettings& settings = kernel.settings();
    const auto due = [&](std::uint32_t waiting, Time moderated) {
        const bool is_urgent = waiting >= settings.moderation_frames || device_.is_loopback();
        return is_urgent ? kernel.now() : std::max(kernel.now(), moderated);
    };
    return std::min(frames_ == 0 ? forever : due(frames_, quiet_until_),
                    receipts_.empty() ? forever
                                      : due(completions_, first_receipt_ + settings.moderation));
}

void Napi::arm() {
    const Time time = is_polling_ ? forever : next_interrupt();
    if (time >= interrupt_due_) {
        return;
    }
    interrupt_due_ = time;
    device_.kernel().engine().at(time, [this, time] {
        if (interrupt_due_ == time) {
            interrupt();
        }
    });
}

void Napi::interrupt() {
    Kernel& kernel = device_.kernel();
    interrupt_due_ = forever;
    is_polling_ = true;
    follows_interrupt_ = frames_ > 0 && !device_.is_loopback();
    const Duration cost = kernel.cpu().costs().interrupt;
    if (follows_interrupt_) {
        core_.spend_receiving(KernelWork::Interrupt, cost, ring_.front().cause);
    } else if (!device_.is_loopback()) {
        core_.spend(KernelWork::Interrupt, cost, receipt_cause_);
    }
    kernel.engine().at(core_.free_at(), [this] { poll(); });
}

void Napi::poll() {
    reclaim();
    take_frames();
    device_.kernel().engine().at(core_.free_at(), [this] {
        batch_cause_ = core_.last_step();
        deliver_next();
    });
}

void Napi::reclaim() {
    if (completions_ == 0) {
        return;
    }
    core_.spend(KernelWork::Driver,
                device_.kernel().cpu().costs().driver_reclaim * std::exchange(completions_, 0));
    // A sender may send again at once, but nothing of that completes before a later event.
    for (const Receipt& receipt : receipts_) {
        receipt.hand_in(core_);
    }
    receipts_.clear();
}

void Napi::take_frames() {
    const std::uint32_t count = std::min(frames_, budget);
    used_budget_ = count == budget;
    if (count == 0) {
        return;
    }
    Kernel& kernel = device_.kernel();
    // Adaptive moderation at its simplest: frames that come one at a time are not kept waiting.
    quiet_until_ = kernel.now() + (count > 1 ? kernel.settings().moderation : Duration{});
    const bool merges = kernel.settings().gro && !device_.is_loopback();
    // Later polls follow from no interrupt, but from the frames that they find.
    const Cause cause = std::exchange(follows_interrupt_, false) ? Cause{} : ring_.front().cause;
    std::uint64_t bytes = 0;
    std::uint32_t segments = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
        bytes += ring_.front().payload.size();
        segments += ring_.front().frame->is<wire::Tcp>() ? 1 : 0;
        batch_.add(ring_.pop(), merges);
    }
    frames_ -= count;

    const fabric::KernelCosts& costs = kernel.cpu().costs();
    core_.spend_receiving(KernelWork::Driver, costs.driver_receive * count, cause, bytes);
    if (!device_.offloads_checksums() && bytes > 0) {
        core_.spend_receiving(KernelWork::Checksum, Cpu::for_bytes(costs.checksum, bytes), {},
                              bytes);
    }
    if (merges && segments > 0) {
        core_.spend_receiving(KernelWork::Merge, costs.merge * segments);
    }
}

/// One at a time, so that an answer to the first does not wait for the work on the last.
void Napi::deliver_next() {
    Kernel& kernel = device_.kernel();
    if (batch_.empty()) {
        kernel.engine().at(core_.free_at(), [this] { end_poll(); });
        return;
    }
    const Time done = kernel.ip().charge_input(batch_.front(), core_, batch_cause_);
    kernel.engine().at(done, [this] {
        Gro::Merged merged = batch_.pop();
        merged.packet->cause = core_.last_step();
        device_.kernel().ip().input(device_, std::move(merged.packet),
                                    {core_, merged.segments, merged.segment_size});
        deliver_next();
    });
}

void Napi::end_poll() {
    if (used_budget_) {
        poll();
    } else {
        is_polling_ = false;
        arm();
    }
}

} // namespace rdmalab::sim
