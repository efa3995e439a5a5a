#pragma once

#include "core/fabric/kernel_settings.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/link/world.hpp"

#include <array>

namespace rdmalab::sim {

class Cpu;
using trace::KernelWork;

/// One core, as the kernel uses it. It takes steps in the order given, so a step is told when it
/// will end as it is handed in. Each step's cause is the one before it, unless another is named.
class Core {
public:
    Core(Cpu& cpu, std::uint16_t number) : cpu_(cpu), number_(number) {}

    std::uint16_t number() const { return number_; }

    /// Returns when the step will be over.
    Time spend(KernelWork work, Duration duration, Cause cause = {}, std::uint64_t bytes = 0);
    /// The same, for a step that serves data which is coming in.
    Time spend_receiving(KernelWork work, Duration duration, Cause cause = {},
                         std::uint64_t bytes = 0);

    // The steps of a socket's calls. The rest of the path is charged where it happens.
    Time system_call(Cause cause = {}, bool receiving = false);
    Time copy_from_user(std::uint64_t bytes);
    Time copy_to_user(std::uint64_t bytes);
    Time wake_up(Cause cause = {}, bool receiving = true);

    /// When all its steps will be over, and no earlier than now.
    Time free_at() const;
    /// The step that began last. To an event set for `free_at()`, it is the one that just ended.
    Cause last_step() const { return last_step_; }
    /// Up to now, without the steps that are yet to come.
    Duration busy() const;
    /// With the steps that are yet to come.
    Duration spent(KernelWork work) const { return spent_[static_cast<std::size_t>(work)]; }

private:
    struct Untraced {
        trace::KernelStep step;
        Cause cause;
    };

    Time take(trace::KernelStep step, Cause cause);
    void trace_next();

    Cpu& cpu_;
    std::uint16_t number_;
    Time free_ = Time::min();
    Duration charged_{};
    std::array<Duration, names(KernelWork{}).size()> spent_{};
    Cause last_step_{};
    /// Steps that have yet to begin. Empty unless someone listens.
    Fifo<Untraced> untraced_;
};

/// A host's cores, and the account of what the kernel has used them for.
class Cpu {
public:
    Cpu(const Site& site, const fabric::KernelSettings& settings);
    Cpu(const Cpu&) = delete;
    Cpu& operator=(const Cpu&) = delete;

    const fabric::KernelCosts& costs() const { return costs_; }
    static Duration for_bytes(Duration per_kib, std::uint64_t bytes) {
        return per_kib * static_cast<std::int64_t>(bytes) / 1024;
    }

    std::size_t core_count() const { return cores_.size(); }
    // A TCP flow's number is the sum of its two ports, and a UDP socket's is its own port. As on a
    // host that is tuned for speed, its interrupts go to another core than runs its program.
    Core& program_core(std::uint32_t flow) { return core(flow); }
    Core& interrupt_core(std::uint32_t flow) { return core(flow + cores_.size() / 2); }

    /// On all cores together, steps that are yet to come included.
    Duration spent(KernelWork work) const { return spent_[static_cast<std::size_t>(work)]; }
    Duration spent() const;
    std::uint64_t copied_bytes() const { return copied_bytes_; }

    /// Sets the trace's counters for all that has been used.
    void record_usage(const std::string& host) const;

private:
    friend class Core;

    struct Slot {
        /// Made when it is first used.
        std::unique_ptr<Core> core{};
        Duration sampled{};
    };

    Core& core(std::size_t number);
    void account(const trace::KernelStep& step);
    void sample_later(Duration period);
    void sample();

    const Site& site_;
    const fabric::KernelCosts& costs_;
    std::vector<Slot> cores_;
    std::array<Duration, names(KernelWork{}).size()> spent_{};
    std::uint64_t copies_ = 0;
    std::uint64_t copied_bytes_ = 0;
    /// When the period that is being sampled began.
    std::optional<Time> sampling_since_;
};

} // namespace rdmalab::sim
