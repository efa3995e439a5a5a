#include "views/panels/traffic/port_record.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::views {
namespace {

/// How many of the items have come by `time`. Unoptimised builds take several times as long over
/// the library's search.
template <class Item>
std::size_t count_until(const std::vector<Item>& items, std::int64_t Item::* when,
                        std::int64_t time) {
    const Item* const first = items.data();
    std::size_t low = 0;
    for (std::size_t high = items.size(); low < high;) {
        const std::size_t middle = (low + high) / 2;
        if (first[middle].*when <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/// Notes, for each lane and measure, the first sample in which that is largest.
class Extremes {
public:
    void see(const trace::PortSample& sample) {
        note(0, 0, sample.shared ? static_cast<std::int64_t>(sample.shared->used) : -1, sample);
        for (const trace::LaneSample& lane : sample.lanes) {
            note(lane.lane, 1, lane.queued, sample);
            note(lane.lane, 2, -std::int64_t{lane.credits}, sample);
            note(lane.lane, 3, lane.ethernet ? lane.ethernet->held : 0, sample);
        }
    }

    /// In the order of the trace, in which they lie side by side.
    std::vector<const trace::PortSample*> samples() const {
        std::set<const trace::PortSample*> all;
        for (const auto& [measure, worst] : worst_) {
            all.insert(worst.second);
        }
        return {all.begin(), all.end()};
    }

private:
    void note(int lane, int measure, std::int64_t value, const trace::PortSample& sample) {
        auto& worst = worst_.try_emplace(4 * lane + measure, value, &sample).first->second;
        if (value > worst.first) {
            worst = {value, &sample};
        }
    }

    std::map<int, std::pair<std::int64_t, const trace::PortSample*>> worst_;
};

} // namespace

PortRecord::PortRecord(fabric::PortRef own, const Cabling& cabling)
    : port(own), plug(cabling.plug(own)),
      end(plug != nullptr && cabling[plug->link].b == own ? 1 : 0) {}

void PortRecord::add(TimeSpan span, Work work) {
    if (plug != nullptr && span.length() > Duration{}) {
        tallies_.push_back({span.from.count(), span.to.count(), work});
    }
}

void PortRecord::add(const trace::PortSample& sample) {
    add({sample.time - sample.period, sample.time},
        {static_cast<double>(sample.sent_bytes), static_cast<double>(sample.stalled.count())});
    Reading& reading = readings_.emplace_back(Reading{sample.time.count(), 0, &sample});
    for (const trace::LaneSample& lane : sample.lanes) {
        reading.queued += lane.queued;
    }
}

void PortRecord::index() {
    if (!std::ranges::is_sorted(tallies_, {}, &Tally::from)) {
        std::ranges::stable_sort(tallies_, {}, &Tally::from);
    }
    for (std::size_t at = 1; at < tallies_.size(); ++at) {
        tallies_[at].total.bytes += tallies_[at - 1].total.bytes;
        tallies_[at].total.stalled += tallies_[at - 1].total.stalled;
    }
    for (std::size_t first = 0; first + block_size <= readings_.size(); first += block_size) {
        Extremes extremes;
        for (const Reading& reading : std::span(readings_).subspan(first, block_size)) {
            extremes.see(*reading.sample);
        }
        extremes_.push_back(extremes.samples());
    }
}

/// Within a tally's stretch, a total is taken to grow evenly.
PortRecord::Work PortRecord::total_at(std::int64_t time) const {
    const std::size_t ended = count_until(tallies_, &Tally::to, time);
    const Work before = ended == 0 ? Work{} : tallies_[ended - 1].total;
    if (ended == tallies_.size() || time <= tallies_[ended].from) {
        return before;
    }
    const Tally& open = tallies_[ended];
    const double part =
        static_cast<double>(time - open.from) / static_cast<double>(open.to - open.from);
    return {before.bytes + (open.total.bytes - before.bytes) * part,
            before.stalled + (open.total.stalled - before.stalled) * part};
}

PortRecord::Work PortRecord::pace(TimeSpan span) const {
    const std::int64_t from = span.from.count();
    const std::int64_t to = span.to.count();
    if (to <= from) {
        return {};
    }
    const Work before = total_at(from);
    const Work after = total_at(to);
    const auto length = static_cast<double>(to - from);
    return {(after.bytes - before.bytes) / length, (after.stalled - before.stalled) / length};
}

std::size_t PortRecord::readings_until(Time time) const {
    return count_until(readings_, &Reading::time, time.count());
}

const trace::PortSample* PortRecord::latest_sample(Time time) const {
    const std::size_t count = readings_until(time);
    return count == 0 ? nullptr : readings_[count - 1].sample;
}

std::vector<const trace::PortSample*> PortRecord::telling_samples(TimeSpan span) const {
    std::vector<const trace::PortSample*> telling;
    const std::size_t after = readings_until(span.to);
    for (std::size_t at = readings_until(span.from); at < after;) {
        if (at % block_size == 0 && at + block_size < after) {
            const auto& extremes = extremes_[at / block_size];
            telling.insert(telling.end(), extremes.begin(), extremes.end());
            at += block_size;
        } else {
            telling.push_back(readings_[at++].sample);
        }
    }
    return telling;
}

std::uint64_t PortRecord::longest_queue(TimeSpan span) const {
    const std::size_t after = readings_until(span.to);
    if (after == 0) {
        return 0;
    }
    // A span between two samples has the queue of the one before it.
    const Reading* const readings = readings_.data();
    std::uint64_t longest = readings[after - 1].queued;
    for (std::size_t at = readings_until(span.from); at < after; ++at) {
        longest = readings[at].queued > longest ? readings[at].queued : longest;
    }
    return longest;
}

} // namespace rdmalab::views
