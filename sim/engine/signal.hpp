#pragma once

#include <cstdint>
#include <vector>

namespace rdmalab::sim {

class Scheduler;

/// How a model says that something has changed, without knowing who waits or for what.
class Signal {
public:
    /// How often it has been notified.
    std::uint64_t count() const { return count_; }

    void notify() {
        ++count_;
        if (!waiters_.empty()) {
            wake_waiters();
        }
    }

private:
    friend class Scheduler;

    struct Waiter {
        Scheduler* scheduler;
        std::size_t task;
        std::uint64_t wait;
        friend bool operator==(const Waiter&, const Waiter&) = default;
    };

    void wake_waiters();

    std::vector<Waiter> waiters_;
    std::uint64_t count_ = 0;
};

} // namespace rdmalab::sim
