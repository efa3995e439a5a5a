#include "sim/adapter/transport/scoreboard.hpp"

#include <algorithm>

namespace rdmalab::sim {

void Scoreboard::raise_floor(Sequence floor) {
    floor_ = std::max(floor_, floor);
    passed_ = std::max(passed_, floor_);
    arrived_.erase(arrived_.begin(), std::ranges::upper_bound(arrived_, floor_, {}, &Stretch::end));
}

void Scoreboard::mark(Stretch arrived) {
    expect(arrived.end);
    const auto first = std::ranges::lower_bound(arrived_, arrived.begin, {}, &Stretch::end);
    const auto last = std::ranges::upper_bound(arrived_, arrived.end, {}, &Stretch::begin);
    if (first != last) {
        arrived = {std::min(arrived.begin, first->begin), std::max(arrived.end, (last - 1)->end)};
    }
    arrived_.insert(arrived_.erase(first, last), arrived);
}

void Scoreboard::expect(Sequence end) {
    expected_ = std::max(expected_, end);
}

Sequence Scoreboard::first_missing(Sequence from) const {
    const auto next = std::ranges::upper_bound(arrived_, from, {}, &Stretch::end);
    return next != arrived_.end() && next->begin <= from ? next->end : from;
}

std::optional<Stretch> Scoreboard::next_gap() const {
    const Sequence begin = first_missing(passed_);
    if (begin >= expected_) {
        return std::nullopt;
    }
    const auto next = std::ranges::upper_bound(arrived_, begin, {}, &Stretch::end);
    return Stretch{begin, next != arrived_.end() ? next->begin : expected_};
}

void Scoreboard::rewind() {
    passed_ = floor_;
    if (!arrived_.empty() && arrived_.front().begin <= floor_) {
        arrived_.front().begin = floor_ + 1;
        if (arrived_.front().begin >= arrived_.front().end) {
            arrived_.erase(arrived_.begin());
        }
    }
}

} // namespace rdmalab::sim
