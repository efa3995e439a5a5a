#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace rdmalab::sim {

/// From `begin` up to, but not including, `end`.
template <class Number>
struct Interval {
    Number begin = 0;
    Number end = 0;

    Number size() const { return end - begin; }
    bool contains(Interval other) const { return begin <= other.begin && other.end <= end; }
    friend bool operator==(Interval, Interval) = default;
};

/// Which parts of a stream have arrived. Intervals that touch are one.
template <class Number>
class IntervalSet {
public:
    using Part = Interval<Number>;

    bool empty() const { return parts_.empty(); }

    /// Returns the interval that it has become part of.
    Part add(Part part) {
        const auto first = std::ranges::lower_bound(parts_, part.begin, {}, &Part::end);
        const auto last = std::ranges::upper_bound(parts_, part.end, {}, &Part::begin);
        if (first != last) {
            part = {std::min(part.begin, first->begin), std::max(part.end, (last - 1)->end)};
        }
        return *parts_.insert(parts_.erase(first, last), part);
    }

    void remove_before(Number number) {
        parts_.erase(parts_.begin(), first_ending_after(number));
        if (!empty()) {
            parts_.front().begin = std::max(parts_.front().begin, number);
        }
    }

    std::optional<Part> containing(Number number) const {
        const auto found = first_ending_after(number);
        return found != parts_.end() && found->begin <= number ? std::optional(*found)
                                                               : std::nullopt;
    }

    /// The first stretch of `within` that is not in the set.
    std::optional<Part> first_gap(Part within) const {
        auto next = first_ending_after(within.begin);
        if (next != parts_.end() && next->begin <= within.begin) {
            within.begin = next++->end;
        }
        if (next != parts_.end()) {
            within.end = std::min(within.end, next->begin);
        }
        return within.begin < within.end ? std::optional(within) : std::nullopt;
    }

private:
    auto first_ending_after(Number number) const {
        return std::ranges::upper_bound(parts_, number, {}, &Part::end);
    }

    /// In order.
    std::vector<Part> parts_;
};

} // namespace rdmalab::sim
