#pragma once

#include "sim/engine/intervals.hpp"

#include <cstdint>
#include <optional>

namespace rdmalab::sim {

/// Counts packets as PSNs do, but never wraps.
using Sequence = std::uint64_t;

/// With selective repeat, how far a requester sends past a gap, and so how many packets a responder
/// keeps. An estimate.
inline constexpr Sequence selective_window = 8192;

using Stretch = Interval<Sequence>;

/// Which packets of a stream are known to have arrived, for selective repeat. A path keeps them in
/// order, so one that is missing before one that has arrived is lost.
class Scoreboard {
public:
    explicit Scoreboard(Sequence first) : floor_(first), passed_(first) {}

    /// All before this have been dealt with.
    Sequence floor() const { return floor_; }
    void raise_floor(Sequence floor);
    void mark(Stretch arrived);
    /// What is missing before `end` is lost, though nothing after it may have arrived.
    void expect(Sequence end);

    Sequence first_missing(Sequence from) const;
    /// The first that are lost, and have not been passed.
    std::optional<Stretch> next_gap() const;
    /// Those before `end` have been asked for again, which is done only once.
    void pass(Sequence end) { passed_ = end; }
    /// Makes every gap due again. The packet at the floor is one even if it has arrived, since it
    /// may have been refused afterwards.
    void rewind();

private:
    IntervalSet<Sequence> arrived_;
    Sequence floor_;
    Sequence passed_;
    Sequence expected_ = 0;
};

} // namespace rdmalab::sim
