#pragma once

#include "sim/adapter/memory/address_space.hpp"
#include "sim/adapter/memory/race_detector.hpp"
#include "sim/engine/signal.hpp"

namespace rdmalab::sim {

/// The process that objects belong to, as far as an adapter is concerned with it.
struct Owner {
    AddressSpace& memory;
    /// A completion or an event has come; or, while there are watchers, a DMA write.
    Signal changed{};
    /// Programs that may be looking at their memory. Others are spared a wake-up for each packet.
    std::uint32_t watchers = 0;
    /// When the CPU can see all that DMA has written so far.
    Time writes_visible{};
    std::uint64_t locked_bytes = 0;
    std::optional<std::uint64_t> locked_limit{};
    Knowledge known{};
    RaceDetector races{};
};

/// Counts its program among those that watch their memory.
class Watching {
public:
    explicit Watching(Owner& owner) : owner_(owner) { ++owner_.watchers; }
    Watching(const Watching&) = delete;
    Watching& operator=(const Watching&) = delete;
    ~Watching() { --owner_.watchers; }

private:
    Owner& owner_;
};

/// One opening of a device by a process.
struct Opening {
    Owner& owner;
    const Site& site;
    Fifo<AsyncEvent> events{};

    void raise(AsyncEventType type, std::uint32_t subject, Cause cause = {}) {
        events.push_back({type, subject});
        site.emit(cause, trace::AsyncEventRaised{events.back()});
        owner.changed.notify();
    }
};

} // namespace rdmalab::sim
