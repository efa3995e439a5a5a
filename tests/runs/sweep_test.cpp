#include "tests/cli/program.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rdmalab::test {

TEST_CASE("a sweep prints the same on any number of cores") {
    for (const char* format : {"", "--json", "--csv -"}) {
        const auto with_jobs = [&](int jobs) {
            return rdmalab(fmt::format("traffic permutation --senders 6 --fabric star:hosts=6 "
                                       "--sweep bytes=40kB,1kB --seeds 3 --jobs {} {}",
                                       jobs, format));
        };
        const Outcome alone = with_jobs(1);
        CHECK(alone.status == 0);
        CHECK(alone.out == Containing{"40kB"});
        CHECK(with_jobs(4).out == alone.out);
    }
}

TEST_CASE("each row of a sweep is what that run gives alone, and the summary is of the rows") {
    const std::string common = "traffic incast --senders 2 --bytes 100kB --ack-timeout 4 ";
    const json::Value sweep =
        report(common + "--fabric star:hosts=3,rate=sdr --fault loss --seed 7 --seeds 2 "
                        "--sweep rate=edr,hdr --sweep fault.rate=5%");
    const json::Array& rows = sweep.at("runs").array();
    REQUIRE(rows.size() == 4);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::string rate = i < 2 ? "edr" : "hdr";
        const json::Value alone =
            report(fmt::format("{} --fabric star:hosts=3,rate={} --fault loss:rate=5% --seed {}",
                               common, rate, 7 + i % 2));
        CHECK(rows[i].at("rate").string() == rate);
        for (const char* field : {"seed", "fabric", "completed", "finish_us", "drops"}) {
            CHECK(rows[i].at(field).text() == alone.at(field).text());
        }
        CHECK(rows[i].at("fct_p99_us").number() == alone.at("fct_us").at("p99").number());
    }
    const double one = rows[2].at("finish_us").number();
    const double other = rows[3].at("finish_us").number();
    const json::Value& finish = sweep.at("summary").array().at(1).at("finish_us");
    CHECK(one != other);
    CHECK(finish.at("min").number() == std::min(one, other));
    CHECK(finish.at("mean").number() == doctest::Approx((one + other) / 2));
    CHECK(finish.at("stddev").number() == doctest::Approx(std::abs(one - other) / std::sqrt(2)));
}

TEST_CASE("a key is swept on the default fabric, and on a file") {
    const TempFolder folder;
    folder.write("lab.json", rdmalab("fabric convert star:hosts=3 --to json").out);
    for (const std::string fabric : {"", "--fabric lab.json"}) {
        const json::Value sweep =
            report("traffic incast --senders 2 --bytes 50kB --sweep rate=qdr,edr " + fabric,
                   {.folder = folder.path()});
        const json::Array& rows = sweep.at("runs").array();
        CHECK(rows.at(0).at("finish_us").number() > 2 * rows.at(1).at("finish_us").number());
    }
}

TEST_CASE("a failure in a sweep fails it, stays out of the summary, and can be run again") {
    const std::string line = "traffic incast --senders 1 --bytes 10kB --ack-timeout 2 --fault loss "
                             "--sweep fault.rate=0%,100% --seeds 2";
    CHECK(rdmalab(line).status == 1);
    const json::Value sweep = report(line);
    const json::Value& lossy = sweep.at("summary").array().at(1);
    CHECK(lossy.at("runs_passed").whole() == 0);
    CHECK(lossy.at("finish_us").is<std::nullptr_t>());
    const std::string again = sweep.at("first_failure").string();
    CHECK(report(again.substr(again.find(' '))).at("failed").whole() == 1);
}

TEST_CASE("what is wrong with a sweep is told, and nothing is printed") {
    for (const auto& [options, complaint] :
         {std::pair{"--sweep bytes", "is not a name with values"},
          {"--sweep bytes=1,,2", "is not a name with values"},
          {"--sweep bytes=1,024", "could be one number or two"},
          {"--sweep bytes=1kB,lots", "'lots' is not a size"},
          {"--sweep rat=edr", "did you mean 'rate'"},
          {"--sweep bytes=1 --bytes 2", "--bytes gives this too"},
          {"--sweep rate=edr --sweep fabric.rate=hdr", "swept twice"},
          {"--sweep fault.rate=1%", "needs exactly one --fault"},
          {"--sweep seed=1,2", "--seeds N"},
          {"--seeds 100000 --sweep depth=1,2", "more than 100000 runs"},
          {"--seeds 0", "--seeds"},
          {"--seeds 2 --jobs 0", "--jobs"},
          {"--seeds 2 --pcap /dev/null", "this saves one run"},
          {"--seeds 2 --fault link-down:node=h99", "h99"},
          {"--progress often", "--progress"}}) {
        CAPTURE(options);
        const Outcome outcome = rdmalab(std::string("traffic incast ") + options);
        CHECK(outcome.status == 2);
        CHECK(outcome.err == Containing{complaint});
        CHECK(outcome.out.empty());
    }
}

} // namespace rdmalab::test
