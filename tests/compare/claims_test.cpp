// What each experiment teaches, asserted of the model. The long cases run the usual parameters.

#include "tests/support/support.hpp"
#include "views/compare/exports.hpp"
#include "views/compare/words.hpp"

#include <algorithm>

namespace rdmalab::compare {
namespace {

using enum Contender;
using enum Metric;

class Results {
public:
    explicit Results(Experiment experiment, const Values& values = {})
        : report(run(make_plan(experiment, values))) {}

    const Run& of(Contender contender) const {
        return *report.find(contender, report.plan.featured);
    }
    double operator()(Contender contender, Metric metric) const {
        return of(contender).figure(metric).value();
    }
    std::string assumed(std::string_view name) const {
        const auto found = std::ranges::find(report.assumptions, name, &Assumption::name);
        return found != report.assumptions.end() ? found->value : "";
    }
    std::string why() const {
        return join(views::reasons(report, report.plan.featured, Language::English), "\n");
    }

    Report report;
};

TEST_CASE("latency: RoCE is near InfiniBand, and TCP's kernel takes several times as long") {
    const Results at(Experiment::Latency, {{"size", "8"}});
    CHECK(at(InfiniBand, Latency) < at(Pfc, Latency));
    CHECK(at(Pfc, Latency) < 1.5 * at(InfiniBand, Latency));
    CHECK(at(Lossy, Latency) == at(PfcEcn, Latency));
    CHECK(at(Tcp, Latency) > 4 * at(Pfc, Latency));
    for (const Run& one : at.report.runs) {
        Duration sum{};
        for (const bench::Part& part : one.parts) {
            sum += part.time;
        }
        CHECK(bench::in_microseconds(sum) == doctest::Approx(*one.figure(Latency)).epsilon(0.02));
    }

    CHECK(at.why() == test::Containing{"against 0.150 there"});

    const Results asleep(Experiment::Latency, {{"size", "8"}, {"wait", "events"}, {"only", "ib"}});
    CHECK(asleep(InfiniBand, Latency) > 2 * at(InfiniBand, Latency));
}

TEST_CASE("the grounds of the kernel's costs are the model's own, and are translated") {
    const Results at(Experiment::Latency, {{"size", "8"}, {"only", "tcp"}});
    const auto basis = [&](const std::string& name, Language language) {
        for (const auto& table : views::assumption_tables(at.report, language)) {
            for (const auto& row : table.rows) {
                if (row.front() == name) {
                    return row.back();
                }
            }
        }
        return std::string();
    };
    int costs = 0;
    for (const Assumption& each : at.report.assumptions) {
        if (each.name.starts_with("cpu_")) {
            CAPTURE(each.name);
            CHECK(basis(each.name, Language::English).ends_with(each.source));
            CHECK_FALSE(basis(each.name, Language::Chinese).ends_with(each.source));
            ++costs;
        }
    }
    CHECK(costs > 10);
}

TEST_CASE("the assumptions are the values that the runs used") {
    const Values small{{"senders", "2"},
                       {"size", "64KiB"},
                       {"mtu", "1024"},
                       {"set", "kmin=20KiB,cpu_wake_up=5us,rpg_ai_rate=40,xoff=16KiB"}};
    const Results at(Experiment::Incast, small);
    CHECK(at.assumed("kmin") == "20 KiB");
    CHECK(at.assumed("cpu_wake_up") == "5us");
    CHECK(at.assumed("rpg_ai_rate") == "40");
    // LRH, BTH, two CRCs and delimiters; preamble, gap, MAC, IP, UDP, BTH, ICRC and FCS; and for
    // TCP its header with timestamps, in a frame of 1500.
    CHECK(at.assumed("payload_ib").starts_with("1024 + 28 B"));
    CHECK(at.assumed("payload_roce").starts_with("1024 + 82 B"));
    CHECK(at.assumed("payload_tcp").starts_with("1448 + 90 B"));
    CHECK(at(Pfc, Pauses) > 0);
    CHECK(std::ranges::any_of(at.of(Pfc).timeline, [](const Moment& moment) {
        return moment.thresholds.at(number_of(Threshold::Xoff)) == 16384;
    }));

    for (const Run& one : at.report.runs) {
        double bytes = 0;
        for (const Moment& moment : one.timeline) {
            CHECK(moment.gbps < 100);
            bytes += moment.gbps * 125 * bench::in_microseconds(one.period);
        }
        CHECK_MESSAGE(bytes == doctest::Approx(2 * 65536), one.contender);
    }
    CHECK(views::to_csv(Results(Experiment::Incast, small).report) == views::to_csv(at.report));
}

TEST_CASE("flows that wait for a timeout past the end of a run are told of") {
    const Results at(Experiment::Victim, {{"senders", "2"},
                                          {"duration", "1ms"},
                                          {"set", "buffer=128KiB"},
                                          {"only", "roce-lossy,roce-pfc"}});
    CHECK(at(Lossy, Timeouts) == 0);
    CHECK(at(Lossy, Silent) > 0);
    CHECK(at(Pfc, Silent) == 0);
    CHECK(at.why() == test::Containing{"a timeout of 67.11 ms"});
}

TEST_CASE("a timeout that is too short is not blamed on a loss") {
    const Results at(Experiment::Incast,
                     {{"size", "128KiB"}, {"ack-timeout", "1"}, {"only", "ib"}});
    CHECK(at(InfiniBand, Drops) == 0);
    CHECK(at.why() == test::Containing{"because an answer took longer than 8.192 us"});
}

TEST_CASE("a run that is stopped ends without results") {
    std::stop_source source;
    source.request_stop();
    CHECK(run(make_plan(Experiment::Victim), {.stop = source.get_token()}).runs.empty());
}

TEST_SUITE("long") {

    TEST_CASE("bandwidth: RDMA fills the link but for its headers, and a core limits TCP") {
        const Results at(Experiment::Bandwidth, {{"size", "1MiB"}, {"only", "ib,roce-pfc,tcp"}});
        CHECK(at(InfiniBand, Goodput) ==
              doctest::Approx(100.0 * 4096 / (4096 + 28)).epsilon(0.005));
        CHECK(at(Pfc, Goodput) == doctest::Approx(100.0 * 4096 / (4096 + 82)).epsilon(0.005));
        CHECK(at(Tcp, Goodput) < 60);
        CHECK(at.of(Tcp).bottleneck.value().resource != bench::Resource::Link);

        const Results slow(Experiment::Bandwidth,
                           {{"size", "1MiB"}, {"only", "tcp"}, {"rate", "10g"}});
        CHECK(slow(Tcp, Goodput) > 9.5);
        CHECK(slow.why() == test::Containing{"TCP: the link is the limit"});
    }

    TEST_CASE("cpu: TCP copies every byte twice, and RDMA is cheap only if it sleeps") {
        const Results at(Experiment::Cpu, {{"only", "ib,tcp"}});
        CHECK(at.of(Tcp).copies == doctest::Approx(2).epsilon(0.01));
        CHECK(at.of(InfiniBand).copies == 0);
        CHECK(at(Tcp, CpuPerGigabyte) > 20 * at(InfiniBand, CpuPerGigabyte));
        const Results polling(Experiment::Cpu, {{"only", "ib"}, {"wait", "polling"}});
        CHECK(polling(InfiniBand, SenderCores) == doctest::Approx(1).epsilon(0.02));
    }

    TEST_CASE("incast: credits and PFC lose nothing, and without them packets and time are lost") {
        const Results at(Experiment::Incast, {{"senders", "64"}, {"size", "256KiB"}});
        for (const Contender lossless : {InfiniBand, Pfc, PfcEcn}) {
            CHECK(at(lossless, Drops) == 0);
        }
        CHECK(at(InfiniBand, Finish) < 1.05 * at(InfiniBand, Ideal));
        CHECK(at(Pfc, Finish) < 1.05 * at(Pfc, Ideal));
        CHECK(at(Pfc, Pauses) > 0);
        CHECK(at(Pfc, Idle) < 2);
        CHECK(at(Lossy, Drops) > 0);
        CHECK(at(Lossy, Idle) > 50);
        CHECK(at(Lossy, Finish) > 2 * at(Pfc, Finish));
    }

    TEST_CASE("victim: back-pressure slows a bystander, and DCQCN gives most of it back") {
        const Results at(Experiment::Victim, {{"only", "ib,roce-pfc,roce-pfc-ecn"}});
        CHECK(at(InfiniBand, Kept) < 30);
        CHECK(at(Pfc, Kept) < 30);
        // It moves in step with the one sender of eight that shares its link.
        CHECK(at(Pfc, HeldBack) == doctest::Approx(100.0 * 7 / 8).epsilon(0.02));
        CHECK(at(PfcEcn, BesideLate) > 0.7 * at(PfcEcn, Alone));
        CHECK(at(PfcEcn, Pauses) < at(Pfc, Pauses) / 5);
    }

    TEST_CASE("loss: at 1% selective repeat keeps most of its goodput, and go-back-N does not") {
        const Results at(Experiment::Loss,
                         {{"loss", "1%"}, {"only", "ib,roce-pfc,roce-selective,tcp"}});
        CHECK(at.report.find(InfiniBand, 0)->figure(Goodput) > 95);
        CHECK(at(Selective, Kept) > 70);
        CHECK(at(InfiniBand, Kept) < 35);
        CHECK(at(Pfc, Kept) < 35);
        CHECK(at(Pfc, Resent) > 20 * at(Pfc, Drops));
        CHECK(at(Tcp, Kept) < 35);
        // What waited behind a gap is shown when it came, and not in a heap.
        CHECK(std::ranges::max(at.of(Selective).timeline, {}, &Moment::gbps).gbps < 100);
    }
}

} // namespace
} // namespace rdmalab::compare
