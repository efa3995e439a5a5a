#pragma once

#include "core/base/units.hpp"

#include <algorithm>

namespace rdmalab::sim {

/// Allows a burst, and then one in each interval. It needs no timer.
class TokenBucket {
public:
    TokenBucket(int burst, Duration interval) : burst_(burst), interval_(interval) {}

    /// Returns whether there was a token.
    bool take(Time now) {
        const Time full = std::max(full_again_, now) + interval_;
        if (full - now > burst_ * interval_) {
            return false;
        }
        full_again_ = full;
        return true;
    }

private:
    int burst_;
    Duration interval_;
    Time full_again_{};
};

} // namespace rdmalab::sim
