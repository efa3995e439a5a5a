#include "sim/adapter/transport/dcqcn.hpp"
#include "tests/support/support.hpp"

#include <cmath>

namespace rdmalab::test {
namespace {

using doctest::Approx;
using sim::ReactionPoint;
using trace::RateStep;

constexpr double line_rate = 100'000;

/// Sends whenever it may. Returns the bytes.
std::uint64_t send_greedily(ReactionPoint& point, Time from, Time until) {
    constexpr std::uint32_t size = 4000;
    std::uint64_t bytes = 0;
    for (Time now = from; now < until;) {
        if (const Time chance = point.next_chance(now); chance > now) {
            now = chance;
        } else {
            point.on_sent(now, size);
            bytes += size;
            now += 320ns;
        }
    }
    return bytes;
}

} // namespace

TEST_CASE("the first CNP halves the rate, and the target remembers what it was") {
    ReactionPoint point({}, line_rate, 0us);
    CHECK_FALSE(point.is_limiting());
    point.on_cnp(0us);
    CHECK(point.take_news() == RateStep::Cut);
    CHECK(point.rate() == Approx(line_rate * (1 - 1023.0 / 2048)));
    CHECK(point.target() == line_rate);
    CHECK(send_greedily(point, 0us, 200us) == Approx(50e9 / 8 * 200e-6).epsilon(0.01));
}

TEST_CASE("CNPs that come close together make one more cut, at the end of the period") {
    ReactionPoint point({}, line_rate, 0us);
    for (const Time time : {0us, 1us, 2us, 3us}) {
        point.on_cnp(time);
    }
    CHECK(point.rate() == Approx(50'000).epsilon(0.01));
    point.next_chance(100us);
    CHECK(point.rate() == Approx(25'000).epsilon(0.01));
    CHECK(point.target() == line_rate);
}

TEST_CASE("alpha fades while no CNP comes, so that a later cut is gentle") {
    ReactionPoint point({.rpg_time_reset = 1s}, line_rate, 0us);
    point.on_cnp(0us);
    const double before = point.rate();
    point.on_cnp(500us);
    CHECK(point.alpha() == Approx(std::pow(1019.0 / 1024, 499)).epsilon(0.001));
    CHECK(point.rate() == Approx(before * (1 - point.alpha() / 2)));
}

TEST_CASE("without CNPs the rate recovers by halves, and then its limit is lifted") {
    ReactionPoint point({}, line_rate, 0us);
    point.on_cnp(0us);
    point.next_chance(300us);
    CHECK(point.take_news() == RateStep::Recovery);
    CHECK(point.rate() == Approx(75'000).epsilon(0.001));
    point.next_chance(600us);
    CHECK(point.rate() == Approx(87'500).epsilon(0.001));
    CHECK(point.next_chance(10ms) == 10ms);
    CHECK_FALSE(point.is_limiting());
}

TEST_CASE("past its target the rate creeps, and hurries only once enough bytes have gone") {
    ReactionPoint idle({.rate_to_set_on_first_cnp = 20'000}, line_rate, 0us);
    idle.on_cnp(0us);
    ReactionPoint busy = idle;
    idle.next_chance(3300us);
    CHECK(idle.take_news() == RateStep::Additive);
    CHECK(idle.target() == 20'000 + 10 * 5);
    send_greedily(busy, 0us, 3300us);
    CHECK(busy.take_news() == RateStep::Hyper);
    CHECK(busy.target() > 20'400);
}

TEST_CASE("a cut after an increase lowers the target, and none goes below the least rate") {
    ReactionPoint point({.rpg_min_rate = 100}, line_rate, 0us);
    point.on_cnp(0us);
    for (Time time = 301us; time < 600us; time += 4us) {
        point.on_cnp(time);
    }
    CHECK(point.target() == Approx(75'000).epsilon(0.001));
    CHECK(point.rate() == 100);
    // A packet takes 320 us at that rate, but the next need not wait longer than the timer.
    point.on_sent(600us, 4000);
    CHECK(point.next_chance(601us) == 897us);
    CHECK(point.next_chance(897us) == 897us);
}

} // namespace rdmalab::test
