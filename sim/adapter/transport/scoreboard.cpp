#include "sim/adapter/transport/scoreboard.hpp"

#include <algorithm>

namespace rdmalab::sim {

void Scoreboard::raise_floor(Sequence floor) {
    floor_ = std::max(floor_, floor);
    passed_ = std::max(passed_, floor_);
    arrived_.remove_before(floor_);
}

void Scoreboard::mark(Stretch arrived) {
    expect(arrived.end);
    arrived_.add(arrived);
}

void Scoreboard::expect(Sequence end) {
    expected_ = std::max(expected_, end);
}

Sequence Scoreboard::first_missing(Sequence from) const {
    return arrived_.containing(from).value_or(Stretch{from, from}).end;
}

std::optional<Stretch> Scoreboard::next_gap() const {
    return arrived_.first_gap({passed_, expected_});
}

void Scoreboard::rewind() {
    passed_ = floor_;
    arrived_.remove_before(floor_ + 1);
}

} // namespace rdmalab::sim
