// On reports that are made up, so that what the views say can be checked against known figures.

#include "tests/support/support.hpp"
#include "views/compare/exports.hpp"
#include "views/compare/lanes.hpp"
#include "views/compare/strips.hpp"
#include "views/compare/words.hpp"
#include "views/text/csv.hpp"

#include <cmath>

namespace rdmalab::views {
namespace {

using compare::Contender;
using compare::Metric;
using test::Containing;

/// Each run delivers 50 Gb/s for 100 us. The lossy one does so again after 67 ms.
compare::Report made_up_incast() {
    compare::Report report{.plan = make_plan(compare::Experiment::Incast,
                                             {{"only", "roce-lossy,roce-pfc,roce-pfc-ecn"}})};
    for (const Contender contender : report.plan.contenders) {
        compare::Run run{
            .contender = contender, .timeout = 67ms, .period = 10us, .completed = true};
        for (const Metric metric : metrics_of(report.plan.experiment)) {
            run.figures[metric] = is_count(metric) ? 0 : 1;
        }
        for (int period = 1; period <= 10; ++period) {
            run.timeline.push_back({.time = period * 10us, .gbps = 50, .input_buffer = 4096});
            run.timeline.back().thresholds.at(number_of(compare::Threshold::Xoff)) =
                contender == Contender::Lossy ? 0 : 8192;
        }
        for (int period = 1; contender == Contender::Lossy && period <= 10; ++period) {
            run.timeline.push_back({.time = 67ms + period * 10us, .gbps = 50});
        }
        report.runs.push_back(std::move(run));
    }
    return report;
}

TEST_CASE("the reasons follow the counters, and not the contender's name") {
    compare::Report report = made_up_incast();
    auto told = reasons(report, 0, Language::English);
    REQUIRE(told.size() == 1);
    CHECK(told[0] == Containing{"RoCE (lossy, PFC, PFC+ECN): "});
    CHECK(told[0] == Containing{"nothing was lost."});

    report.runs[1].figures[Metric::Drops] = 7;
    report.runs[1].figures[Metric::Timeouts] = 1;
    told = reasons(report, 0, Language::English);
    REQUIRE(told.size() == 3);
    CHECK(told[1] == Containing{"RoCE PFC: "});
    CHECK(told[1] == Containing{"7 packets were dropped"});
    CHECK(told[1] == Containing{"1 timeout of at least 67 ms"});
    CHECK(told[1].find("pause") == std::string::npos);
}

TEST_CASE("the clock folds up a wait of all lanes, and maps places and times both ways") {
    const compare::Report report = made_up_incast();
    CHECK(SharedClock(std::span(report.runs).subspan(1)).stretches().size() == 1);
    const SharedClock clock(report.runs);
    REQUIRE(clock.stretches().size() == 3);
    CHECK(clock.stretches()[1].folded);
    CHECK(clock.end() == 67100us);
    CHECK(clock.place_of(100us) == doctest::Approx(0.48));
    CHECK(clock.place_of(67ms) == doctest::Approx(0.52));
    for (int step = 0; step <= 100; ++step) {
        CHECK(clock.place_of(clock.time_at(step / 100.0)) == doctest::Approx(step / 100.0));
    }
    CHECK(SharedClock().time_at(0.5) < 1ns);
}

TEST_CASE("a lane's trails keep the rates, and show the queue that its thresholds watch") {
    const compare::Report report = made_up_incast();
    const SharedClock clock(report.runs);
    const auto lanes = lanes_of(report, 0, clock, QueueShown::Governing, Language::English);
    CHECK(lanes[0].throughput.trails[0].at(0.2) == doctest::Approx(50));
    CHECK(lanes[0].throughput.trails[0].at(0.5) == 0);
    CHECK(lanes[0].throughput.trails[0].at(0.8) == doctest::Approx(50));
    CHECK(lanes[1].throughput.trails[0].at(0.8) == 0);
    CHECK(lanes[0].queue.trails[0].name == "output queue");
    CHECK(lanes[1].queue.trails[0].at(0.2) == 4096);
    CHECK(lanes[1].queue.thresholds.at(0).name == "xoff");
    CHECK(lanes[1].queue.thresholds.at(0).at(0.9) == 8192);
    CHECK(lanes[1].queue.top > 8192);
}

TEST_CASE("the playhead plays from the start, stops at the end, and steps") {
    Playhead playhead;
    playhead.play();
    playhead.faster();
    playhead.tick(3);
    CHECK(playhead.place() == doctest::Approx(0.5));
    playhead.step(-2);
    CHECK_FALSE(playhead.playing());
    CHECK(playhead.place() == doctest::Approx(0.48));
    playhead.play();
    playhead.tick(60);
    CHECK(playhead.place() == 1);
    CHECK_FALSE(playhead.playing());
}

TEST_CASE("headers are to one scale, and only a long payload is not") {
    const auto layers_with = [](std::uint32_t payload) {
        return std::vector<AlignedLayer>{{Layer::Link, {{{.size = 8}}, {{.size = 14}}}},
                                         {Layer::Network, {{}, {{.size = 20}, {.size = 8}}}},
                                         {Layer::Payload, {{{.size = payload}}, {{.size = 1}}}}};
    };
    for (const std::uint32_t payload : {8U, 4096U}) {
        const auto layers = layers_with(payload);
        const auto columns = strip_columns(layers, 100, 600);
        CHECK(columns[1].width == doctest::Approx(2 * columns[0].width));
        CHECK(columns[2].x + columns[2].width == doctest::Approx(700));
        CHECK(columns[2].is_to_scale == (payload == 8));
        CHECK((std::abs(columns[2].per_byte - columns[0].per_byte) < 0.01F) == (payload == 8));
    }
}

TEST_CASE("a spreadsheet takes text in CSV for text") {
    CHECK(
        to_csv(json::Array{json::Object{{"a", "=1+1"}, {"b", "x,\"y\""}, {"c", -2}, {"d", {}}}}) ==
        "a,b,c,d\n'=1+1,\"x,\"\"y\"\"\",-2,\n");
}

} // namespace
} // namespace rdmalab::views
