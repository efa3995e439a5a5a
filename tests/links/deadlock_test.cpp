// Credit loops, and the head-of-queue lifetime.

#include "tests/links/testbed.hpp"

namespace rdmalab::test {
namespace {

/// Each host of a ring of four sends to the one that is `ahead` of it.
struct Roundabout {
    static constexpr unsigned count = 100;

    explicit Roundabout(unsigned ahead, std::uint8_t life = sim::Port::endless_lifetime) {
        bed.set_all([&](auto& settings) { settings.head_of_queue_life = life; });
        for (unsigned host = 0; host < 4; ++host) {
            bed.send(host, (host + ahead) % 4, {.count = count, .payload = 2048});
        }
    }

    std::size_t arrived() const {
        std::size_t total = 0;
        for (const Station& host : bed.hosts) {
            total += host.arrivals.size();
        }
        return total;
    }

    Testbed bed{ring_of(4, 1)};
};

TEST_CASE("routes that close a cycle deadlock, and the finding shows the cycle") {
    Roundabout ring(3);
    ring.bed.run();
    CHECK(ring.arrived() < 4 * Roundabout::count);
    CHECK(ring.bed.world.counters.drops == 0);
    CHECK(ring.bed.findings_and_notes() == Texts{"credit-loop"});
    CHECK(ring.bed.detail("credit-loop", "cycle") ==
          "s0:1 VL0 -> s1:1 VL0 -> s2:1 VL0 -> s3:1 VL0 -> s0:1 VL0");
    const trace::Event& event = ring.bed.trace()[ring.bed.finding("credit-loop").event.value()];
    REQUIRE(event.as<trace::Deadlock>() != nullptr);
    CHECK(event.as<trace::Deadlock>()->ports.size() == 4);
}

TEST_CASE("a deadlock lasts until the head-of-queue lifetime ends") {
    Roundabout ring(3, 8);
    const Duration lifetime = 4096ns * 256;
    ring.bed.run_for(100us);
    const std::uint64_t& hops = ring.bed.world.counters.data_packet_hops;
    const std::uint64_t before = hops;
    ring.bed.run_for(lifetime - 100us);
    CHECK(hops == before);
    CHECK(ring.bed.world.counters.drops == 0);
    ring.bed.run_for(100us);
    CHECK(hops > before);
    CHECK(ring.bed.trace()[ring.bed.finding("head-of-queue-timeout").because.value()].id ==
          "credit-loop");
    ring.bed.run();
    std::size_t discards = 0;
    for (unsigned index = 0; index < 4; ++index) {
        discards += ring.bed.switch_port(index, 1).counters().xmit_discards;
    }
    CHECK(ring.arrived() + discards == 4 * Roundabout::count);
}

TEST_CASE("the same ring is no deadlock without the cycle, nor is a long wait") {
    Roundabout neighbours(1);
    neighbours.bed.run();
    CHECK(neighbours.arrived() == 4 * Roundabout::count);

    auto fabric = ring_of(4, 1);
    fabric.links.back().delay = 1ms;
    Testbed bed(fabric);
    bed.send(1, 0, {.count = 100});
    bed.run();
    CHECK(bed.hosts[0].arrivals.size() == 100);
    CHECK(bed.findings_and_notes().empty());
}

TEST_CASE("a change of lane at one link of the ring breaks the cycle") {
    Testbed bed(ring_of(4, 1));
    bed.set_all([](auto& settings) { settings.operational_lanes = 2; });
    // Those whose way passes through s0 take service level 1, and lane 1 from there on.
    for (unsigned index = 1; index < 4; ++index) {
        bed.switch_port(index, 1).set_lane_map({}, {});
    }
    bed.switch_port(1, 1).set_lane_map(PortNumber{2}, {0, 1});
    for (unsigned host = 0; host < 4; ++host) {
        bed.send(host, (host + 3) % 4,
                 {.count = 100, .service_level = static_cast<std::uint8_t>(host >= 2)});
    }
    bed.run();
    CHECK(bed.findings_and_notes().empty());
    CHECK(bed.world.packets.in_use() == 0);
}

TEST_CASE("after several timeouts in a row a lane discards everything, for a while") {
    Testbed bed(ring_of(1, 2));
    bed.switch_port(0, 4).set({.head_of_queue_life = 4, .stall_count = 3});
    const Duration lifetime = 4096ns * 16;
    bed.hosts[1].is_stuck = true;
    bed.send(0, 1, {.count = 60});
    bed.run_for(4 * lifetime);
    CHECK(bed.finding("head-of-queue-timeout").count == 3);
    CHECK(bed.finding("lane-stalled").count == 60 - 15 - 3);
    bed.run_for(8 * lifetime);
    bed.send(0, 1);
    bed.run();
    CHECK(bed.finding("head-of-queue-timeout").count == 4);
}

} // namespace
} // namespace rdmalab::test
