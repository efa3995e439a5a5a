#include "tests/cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::test {

TEST_CASE("each pattern runs without a fabric being named, and reports the fixed fields") {
    for (const auto& [pattern, flows] :
         {std::pair{"permutation", 16U},
          {"incast --senders 5", 5U},
          {"all-to-all --senders 4", 12U},
          {"ring-allreduce --senders 4", 24U},
          {"incast --transport tcp --engine packet --backend sim", 8U}}) {
        CAPTURE(pattern);
        const json::Value result = report(fmt::format("traffic {} --bytes 20kB", pattern));
        CHECK(result.at("flows").whole() == flows);
        CHECK(result.at("completed").whole() == flows);
        CHECK(result.at("results").array().size() == flows);
        CHECK(result.at("finish_us").number() >= result.at("fct_us").at("max").number());
        CHECK(result.at("data_packet_hops").whole() > 2 * flows);
        for (const char* count : {"drops", "pause_frames", "retransmitted_packets"}) {
            CHECK(result.at(count).whole() == 0);
        }
    }
}

TEST_CASE("a run's CSV can be run again as its flows") {
    const TempFolder folder;
    folder.write("in.csv", "name,from,to,bytes,start\n\"a, b\",h0,h2,50kB,1us\nc,h1,h2,20kB,\n");
    const Outcome first =
        rdmalab("traffic --flows in.csv --csv out.csv", {.folder = folder.path()});
    CHECK(first.status == 0);
    CHECK(first.out == Containing{"in.csv on star:hosts=3"});
    CHECK(rdmalab("traffic --flows out.csv --csv -", {.folder = folder.path()}).out ==
          read_file(folder / "out.csv"));
}

TEST_CASE("flows run on HPCC's topology, at its rates and delays") {
    const TempFolder folder;
    folder.write("topology.txt", "3 1 2\n0\n0 1 100Gbps 0.001ms 0\n0 2 25Gbps 0.001ms 0\n");
    folder.write("flows.csv", "from,to,bytes\nnode1,node2,1MB\n");
    const json::Value result = report(fmt::format("traffic --flows {} --fabric {}:ecn=off",
                                                  std::string(folder / "flows.csv"),
                                                  std::string(folder / "topology.txt")));
    CHECK(result.at("drops").whole() == 0);
    CHECK(result.at("fct_us").at("max").number() > 8e6 / 25e3);
    CHECK(result.at("slowdown").at("max").number() < 1.02);
}

TEST_CASE("failed flows give status 1, and their finding once, in either language") {
    const std::string command =
        "traffic incast --fault link-down:node=h0,after=5us --ack-timeout 4";
    const Outcome english = rdmalab(command);
    CHECK(english.status == 1);
    CHECK(english.out == Containing{"8 failed."});
    CHECK(english.out == Containing{"There are 7 more of this kind"});
    const Outcome chinese = rdmalab(command + " --lang zh");
    CHECK(chinese.out == Containing{"8 条流失败"});
    CHECK(chinese.out.find("traffic.") == std::string::npos);
}

TEST_CASE("tshark finds the CNPs of an incast, in a class of their own") {
    if (!have_program("tshark")) {
        return;
    }
    const TempFolder folder;
    const std::string capture = folder / "incast.pcap";
    const json::Value result =
        report("traffic incast --bytes 200kB --pcap " + capture +
               " --fabric star:hosts=4,tech=roce,mtu=4096,kmin=10kB,kmax=50kB");
    const Outcome listed =
        run({"tshark", "-r", capture, "-Y",
             "infiniband.bth.opcode == 129 && ip.dsfield.dscp == 48 && frame.len == 74"});
    CHECK(result.at("cnps").whole() > 0);
    CHECK(std::ranges::count(listed.out, '\n') == result.at("cnps").whole());
}

TEST_CASE("bad options are refused by name") {
    for (const auto& [arguments, error] : {
             std::pair{"", "needs a PATTERN"},
             {"incats", "did you mean 'incast'"},
             {"incast --engine fluid", "unknown engine"},
             {"incast --backend hw", "only in the simulator"},
             {"incast --bytes 0", "--bytes: '0' is not a size"},
             {"incast --senders 4 --fabric star:hosts=4", "take 5 hosts"},
             {"incast --flows f.csv", "both give the flows"},
             {"incast --duration 5", "--duration: '5' is not a time"},
             {"incast --priority 9 --fabric pair:tech=roce", "the highest is 7"},
             {"incast --fault link-down:node=h99", "--fault link-down"},
             {"permutation --fabric loop", "2 hosts or more"},
             {"ring-allreduce --bytes 3", "cannot share a buffer"},
         }) {
        const Outcome outcome = rdmalab(fmt::format("traffic {}", arguments));
        CHECK(outcome.status == 2);
        CHECK(outcome.err == Containing{error});
    }
}

// What docs/figures.md shows of congestion must hold, whatever its digits come to.
TEST_SUITE("long") {
    TEST_CASE("the manual's incast loses packets and time only without PFC") {
        const auto incast = [](std::string_view keys) {
            return report(fmt::format("traffic incast --fabric star:hosts=65,mtu=4096,{}", keys));
        };
        const json::Value lossy = incast("tech=roce,pfc=off,ecn=off");
        CHECK(lossy.at("completed").whole() == 64);
        CHECK(lossy.at("drops").whole() > 0);
        for (const char* keys : {"tech=ib", "tech=roce,ecn=off", "tech=roce"}) {
            const json::Value lossless = incast(keys);
            CHECK(lossless.at("drops").whole() == 0);
            CHECK(lossless.at("finish_us").number() < lossy.at("finish_us").number() / 10);
        }
    }

    TEST_CASE("a long lossy incast ends, since its senders' timers do not keep step") {
        CHECK(report("traffic incast --bytes 2MB --fabric "
                     "star:hosts=65,mtu=4096,tech=roce,pfc=off,ecn=off")
                  .at("completed")
                  .whole() == 64);
    }

    TEST_CASE("the manual's bystander gets most of its rate back from DCQCN") {
        const auto beside = [](std::string_view ecn) {
            return report(fmt::format("traffic --flows {} --duration 30ms --fabric "
                                      "dumbbell:hosts=16,tech=roce,mtu=4096,ecn={}",
                                      std::string(source_path("examples/bystander.csv")), ecn));
        };
        const json::Value paused = beside("off");
        const json::Value marked = beside("on");
        CHECK(paused.at("results").array().at(0).at("gbps").number() < 20);
        CHECK(marked.at("results").array().at(0).at("gbps").number() > 70);
        CHECK(marked.at("pause_frames").whole() < paused.at("pause_frames").whole() / 100);
    }

    TEST_CASE("a lossy path keeps over 70% with selective repeat, under 35% without") {
        const auto time = [](std::string_view rest) {
            return report(fmt::format("traffic incast --bytes 200MB --ack-timeout 6 --fabric "
                                      "pair:tech=roce,mtu=4096,delay=25us{}",
                                      rest))
                .at("finish_us")
                .number();
        };
        const double clean = time("");
        CHECK(clean / time(",recovery=selective-repeat --fault loss:rate=1%") > 0.7);
        CHECK(clean / time(" --fault loss:rate=1%") < 0.35);
    }
}

} // namespace rdmalab::test
