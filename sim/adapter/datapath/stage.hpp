#pragma once

// Queues that need no events: work is told when it will be done as it is handed in.

#include "core/base/units.hpp"

#include <algorithm>

namespace rdmalab::sim {

/// Does one thing at a time, in the order given.
class Stage {
public:
    /// Returns when the work will be done.
    Time occupy(Time from, Duration work) {
        busy_ += work;
        return free_ = std::max(free_, from) + work;
    }
    /// It takes nothing more before then.
    void hold_until(Time time) { free_ = std::max(free_, time); }
    Duration busy() const { return busy_; }

private:
    Time free_{};
    Duration busy_{};
};

/// One direction of a PCIe link. Payload queues in order. Doorbells, requests and completions are
/// single transactions that go in between those of the payload, and hold it up by as much.
class PcieDirection {
public:
    explicit PcieDirection(DataRate rate) : rate_(rate) {}

    // Each returns when its last byte will have been sent.
    Time queue(Time from, std::uint64_t bytes) { return all_.occupy(from, time_for(bytes)); }
    Time slip_in(Time now, std::uint64_t bytes) {
        queue(now, bytes);
        return small_.occupy(now, time_for(bytes));
    }
    void hold_until(Time time) { all_.hold_until(time); }

    Duration time_for(std::uint64_t bytes) const { return rate_.time_for(bytes); }
    Duration busy() const { return all_.busy(); }

private:
    DataRate rate_;
    Stage all_;
    Stage small_;
};

/// The PCIe link of another device, which DMA to that device's memory crosses too.
struct PeerLink {
    explicit PeerLink(DataRate rate) : inwards(rate), outwards(rate) {}

    PcieDirection inwards;
    PcieDirection outwards;
};

/// For how long anything waited, counting once the times in which several did.
class Waiting {
public:
    void add(Time from, Time to) {
        total_ += std::max(to - std::max(from, counted_), Duration{});
        counted_ = from < to ? std::max(counted_, to) : counted_;
    }
    Duration total() const { return total_; }

private:
    Time counted_{};
    Duration total_{};
};

} // namespace rdmalab::sim
