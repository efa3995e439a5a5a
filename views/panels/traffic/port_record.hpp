#pragma once

#include "core/trace/trace.hpp"
#include "views/panels/fabric/cabling.hpp"

namespace rdmalab::views {

struct TimeSpan {
    Time from{};
    Time to{};

    Duration length() const { return to - from; }
    friend bool operator==(TimeSpan, TimeSpan) = default;
};

/// All that one port did, arranged so that a question costs little more for a long span than for a
/// short one. The trace must outlive it.
class PortRecord {
public:
    /// Bytes sent, and picoseconds stalled.
    struct Work {
        double bytes = 0;
        double stalled = 0;
    };

    PortRecord(fabric::PortRef own, const Cabling& cabling);

    void add(TimeSpan span, Work work);
    void add(const trace::PortSample& sample);
    /// After the last `add`.
    void index();

    /// For each picosecond of the span.
    Work pace(TimeSpan span) const;
    /// Null if there is none by then.
    const trace::PortSample* latest_sample(Time time) const;
    /// Those of the span's samples in which a queue or a buffer is at its worst, and its last, in
    /// order. Others may be among them.
    std::vector<const trace::PortSample*> telling_samples(TimeSpan span) const;
    std::uint64_t longest_queue(TimeSpan span) const;

    fabric::PortRef port;
    /// Null if it has no cable.
    const Plug* plug;
    /// 0 if it is end `a` of that cable, and 1 if `b`.
    std::uint8_t end;

private:
    static constexpr std::size_t block_size = 64;

    /// What the port had done in all, by the end of a stretch in which it was busy. The times are
    /// bare picoseconds, since every port of a large fabric is searched in every frame.
    struct Tally {
        std::int64_t from = 0;
        std::int64_t to = 0;
        Work total{};
    };
    struct Reading {
        std::int64_t time = 0;
        std::uint64_t queued = 0;
        const trace::PortSample* sample = nullptr;
    };

    Work total_at(std::int64_t time) const;
    std::size_t readings_until(Time time) const;

    std::vector<Tally> tallies_;
    std::vector<Reading> readings_;
    /// For each whole block of those, the samples that hold its extremes.
    std::vector<std::vector<const trace::PortSample*>> extremes_;
};

} // namespace rdmalab::views
