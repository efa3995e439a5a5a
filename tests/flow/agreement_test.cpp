// The two engines check each other. docs/figures.md gives these runs' figures.

#include "tests/flow/engines.hpp"

namespace rdmalab::test {
namespace {

constexpr std::uint64_t long_flow = 64'000'000;

/// Each flow's time as a flow, over its time as packets.
std::vector<double> time_ratios(const std::string& shape, const std::vector<traffic::Flow>& flows,
                                const traffic::Options& options = {}) {
    const traffic::Report packets = run_on(shape, flows, options);
    const traffic::Report fluid = as_flows(shape, flows, options);
    REQUIRE(packets.count(traffic::Outcome::Completed) == flows.size());
    REQUIRE(fluid.count(traffic::Outcome::Completed) == flows.size());
    std::vector<double> ratios;
    for (std::size_t i = 0; i < flows.size(); ++i) {
        ratios.push_back(ratio(fluid.results[i].ended, packets.results[i].ended));
        CHECK(fluid.results[i].ideal == packets.results[i].ideal);
    }
    return ratios;
}

void check_agreement(double share, const std::string& shape,
                     const std::vector<traffic::Flow>& flows,
                     const traffic::Options& options = {}) {
    CAPTURE(shape);
    for (const double each : time_ratios(shape, flows, options)) {
        CHECK(each == within(share, 1));
    }
}

} // namespace

TEST_CASE("flows of 64 MB on disjoint paths take the same time in both engines" *
          doctest::test_suite("long")) {
    if (!have_flow_engine()) {
        return;
    }
    for (const char* shape : {"pair", "pair:tech=roce", "pair:tech=roce1,mtu=4096", "pair:rate=qdr",
                              "pair:rate=ndr", "pair:pcie=gen3x8"}) {
        check_agreement(0.02, shape, {flow(0, 1, long_flow)});
        // Now a sender's read requests share PCIe with what it receives.
        check_agreement(0.02, shape, {flow(0, 1, long_flow), flow(1, 0, long_flow)});
    }
    check_agreement(0.02, "fat-tree:k=4,tech=roce,mtu=4096,delay=1us",
                    {flow(0, 15, long_flow), flow(8, 4, long_flow)});
}

TEST_CASE("both engines find the same limits besides the link") {
    if (!have_flow_engine()) {
        return;
    }
    traffic::Flow small = flow(0, 1, 1'000'000);
    check_agreement(0.02, "pair:mtu=256,rate=ndr", {small});
    small.message_size = 256;
    check_agreement(0.02, "pair", {small});
    small.message_size = 16384;
    check_agreement(0.1, "pair:delay=2us", {small}, {.qp = {.depth = 1}});
    check_agreement(0.1, "fat-tree:k=4", {flow(0, 15, 8)});
    check_agreement(0.05, "star:hosts=4", traffic::ring_allreduce(first_hosts(4), 400'000));
}

TEST_CASE("flows take the very links that packets take") {
    if (!have_flow_engine()) {
        return;
    }
    const traffic::Options cut{.faults = {fabric::parse_fault("link-down:node=leaf0,port=5")}};
    const std::string clos = "leaf-spine:leaves=4,spines=3,hosts=16";
    for (const auto& [shape, options] : std::vector<std::pair<std::string, traffic::Options>>{
             {"fat-tree:k=4", {}},
             {"dragonfly:groups=4,routers=2,hosts=16", {}},
             {"fat-tree:k=4,tech=roce,ecn=off,mtu=4096", {.seed = 2}},
             {"fat-tree:k=4,tech=roce,ecn=off,mtu=4096", {.seed = 3}},
             {clos + ",tech=roce1,mtu=4096", {}},
             {clos, cut},
             {clos + ",tech=roce,ecn=off,mtu=4096", cut}}) {
        CAPTURE(shape);
        const auto flows = traffic::permutation(first_hosts(16), 200'000, options.seed);
        const auto packets = run_on(shape, flows, options).trace.counters;
        const auto fluid = as_flows(shape, flows, options).trace.counters;
        std::size_t ports = 0;
        for (const auto& [name, busy] : packets) {
            if (name.starts_with("busy_ps.link.")) {
                // One flow keeps a link busy for 16 us. ACKs and pauses take far less than 1.
                const auto own = fluid.find(name);
                const auto as_fluid = static_cast<double>(own != fluid.end() ? own->second : 0);
                CHECK_MESSAGE(std::abs(as_fluid - static_cast<double>(busy)) < 0.2e6, name);
                ++ports;
            }
        }
        CHECK(ports > 32);
    }
}

TEST_CASE("back-pressure slows a bystander, and flows do not show it" *
          doctest::test_suite("long")) {
    if (!have_flow_engine()) {
        return;
    }
    constexpr std::uint64_t bytes = 8'000'000;
    const std::vector flows{flow(0, 4, bytes), flow(6, 4, bytes), flow(7, 4, bytes),
                            flow(1, 5, bytes)};
    for (const char* shape : {"dumbbell:hosts=8", "dumbbell:hosts=8,tech=roce,mtu=4096,ecn=off"}) {
        CAPTURE(std::string(shape));
        const std::vector<double> ratios = time_ratios(shape, flows);
        CHECK(ratios[0] == within(0.05, 1));
        CHECK(ratios[3] == within(0.1, 0.5));
    }
}

} // namespace rdmalab::test
