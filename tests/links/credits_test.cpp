// Credits: what they allow, how their lack spreads, and that none is ever lost.

#include "tests/links/testbed.hpp"
#include "tests/support/property.hpp"

#include <set>

namespace rdmalab::test {
namespace {

TEST_CASE("a buffer holds 1024 blocks of 64 bytes, and a packet takes whole ones") {
    for (const auto& [payload, fitting] : {std::pair{36U, 1024U}, {40U, 512U}, {4096U, 15U}}) {
        Testbed bed(ring_of(1, 2), {});
        bed.hosts[1].is_stuck = true;
        bed.send(0, 1, {.count = 3 * fitting, .payload = payload});
        bed.run_for(1ms);
        CHECK(bed.hosts[1].arrivals.size() == fitting);
        CHECK(bed.host_port(0).counters().xmit_packets == 2 * fitting);
        CHECK(bed.world.counters.drops == 0);
    }
}

TEST_CASE("credits return over the cable, and the wait for them is PortXmitWait") {
    auto fabric = ring_of(1, 2);
    fabric.links[0].delay = 50us;
    Testbed bed(fabric);
    bed.send(0, 1, {.count = 16});
    bed.run();
    const Duration on_wire{4124 * 80};
    const Duration round_trip = 2 * (50us + 20ns) + 70ns + on_wire;
    CHECK(bed.hosts[1].arrivals.at(15).time - bed.hosts[1].arrivals[0].time == round_trip);
    const Duration waited = round_trip - 15 * on_wire;
    CHECK(bed.host_port(0).stalled_time() == waited);
    CHECK(bed.host_port(0).counters().xmit_wait == waited / Duration{320});
}

TEST_CASE("a full buffer blocks a bystander on its lane, and none on another") {
    for (const int level : {0, 1}) {
        Testbed bed(ring_of(2, 2));
        bed.set_all([](auto& settings) { settings.operational_lanes = 2; });
        bed.hosts[2].is_stuck = true;
        bed.send(0, 2, {.count = 50});
        bed.run_for(30us);
        bed.send(1, 3, {.count = 5, .service_level = static_cast<std::uint8_t>(level)});
        bed.run_for(30us);
        CHECK(bed.hosts[3].arrivals.size() == (level == 0 ? 0 : 5));
        CHECK(bed.world.counters.drops == 0);
    }
}

TEST_CASE("a multicast holds its sender back until its slowest copy has left") {
    Testbed bed(ring_of(1, 3));
    bed.hosts[1].is_stuck = true;
    bed.send(0, Testbed::everyone, {.count = 100});
    bed.run_for(1ms);
    CHECK(bed.hosts[2].arrivals.size() == 30);
    CHECK(bed.switch_port(0, 4).queued_bytes() == 15 * 4122);
    CHECK(bed.host_port(2).counters().multicast_rcv_packets == 30);
}

TEST_CASE("samples of a long stall show it, and thin out rather than grow without bound") {
    Testbed bed(ring_of(1, 2), {});
    bed.world.sampler.set_period(10ns, {});
    bed.hosts[1].is_stuck = true;
    bed.send(0, 1, {.count = 40});
    bed.run_for(1s);
    const auto& samples = bed.trace().samples;
    CHECK(samples.size() <= sim::Sampler::most_samples);
    CHECK(samples.back().time > 990ms);
    CHECK(samples.back().stalled == samples.back().period);
    CHECK(samples.back().lanes.at(0).credits == 1024 - 15 * 65);
    CHECK(bed.findings_and_notes() == Texts{"samples-thinned"});
}

/// Random traffic on a random ring, whose routes can deadlock, while things break and are mended.
struct Tempest {
    Tempest(std::uint64_t seed, bool with_multicast)
        : random(seed, 0), bed(ring_of(1 + random.below(4), 2), {}), multicasts(with_multicast) {
        bed.set_all([&](auto& settings) {
            settings.operational_lanes = 2;
            settings.head_of_queue_life = static_cast<std::uint8_t>(random.below(5));
            settings.stall_count = static_cast<std::uint8_t>(random.below(4));
        });
    }

    std::uint32_t any_of(const auto& things) {
        return random.below(static_cast<std::uint32_t>(things.size()));
    }

    void act() {
        sim::Link& link = bed.links[any_of(bed.links)];
        switch (random.below(40)) {
        case 0: link.set_plugged(false); break;
        case 1: link.set_plugged(true); break;
        case 2: link.degrade(fabric::LinkAbility::up_to({fabric::Generation::Qdr})); break;
        case 3: link.set_bit_error_rate(1e-5); break;
        case 4: bed.switches[any_of(bed.switches)].set_power(random.chance(0.7)); break;
        case 5: bed.run_for(600us); break;
        default:
            const Burst burst{.count = 1 + random.below(24),
                              .payload = random.chance(0.7) ? 4096 : random.below(4096),
                              .service_level = static_cast<std::uint8_t>(random.below(2))};
            const unsigned from = any_of(bed.hosts);
            bed.send(from, multicasts && random.chance(0.2) ? Testbed::everyone : any_of(bed.hosts),
                     burst);
            sent += burst.count;
        }
        bed.run_for(1ns * random.below(1500));
    }

    /// What waits in a switch is counted afresh, and must be covered by credits that were taken.
    void require_buffers_covered() const {
        std::map<const sim::Lane*, std::uint32_t> waiting;
        std::set<std::pair<const sim::Lane*, PacketId>> seen;
        for (const sim::Port* port : bed.world.data_ports) {
            for (const sim::Lane& lane : port->lanes()) {
                for (const sim::Packet* packet = lane.queue.first();
                     packet != nullptr && port->node().is_switch(); packet = packet->next) {
                    const auto* from = &packet->ingress->peer()->lanes()[packet->headers.lrh.lane];
                    const bool is_new = seen.emplace(from, packet->id).second;
                    waiting[from] += is_new ? (packet->size + 63) / 64 : 0;
                }
            }
        }
        for (const auto& entry : waiting) {
            RC_ASSERT(entry.second <= entry.first->credits.held());
            RC_ASSERT(entry.first->credits.held() <= 1024U);
        }
    }

    sim::Random random;
    Testbed bed;
    bool multicasts;
    std::uint64_t sent = 0;
};

TEST_CASE("every credit comes back, and every packet arrives in order or is dropped") {
    std::uint64_t stalls = 0;
    std::set<std::string> causes;
    check_property([&](std::uint64_t seed, bool with_multicast) {
        Tempest tempest(seed, with_multicast);
        Testbed& bed = tempest.bed;
        for (int i = 0; i < 40; ++i) {
            tempest.act();
            tempest.require_buffers_covered();
        }
        bed.run();
        bed.run_for(10us);
        RC_ASSERT(bed.world.packets.in_use() == 0U);
        for (const sim::Port* port : bed.world.data_ports) {
            for (const sim::Lane& lane : port->lanes()) {
                RC_ASSERT(lane.credits.available(bed.world.engine.now()) == 1024U);
            }
        }
        std::uint64_t arrived = 0;
        for (const Station& host : bed.hosts) {
            std::map<std::tuple<Lid, Lid, std::uint8_t>, std::uint64_t> last;
            for (const Station::Arrival& arrival : host.arrivals) {
                auto& id = last[{arrival.lrh.slid, arrival.lrh.dlid, arrival.lrh.service_level}];
                RC_ASSERT(id < arrival.id.value);
                id = arrival.id.value;
                ++arrived;
            }
        }
        RC_ASSERT((with_multicast || arrived + bed.world.counters.drops == tempest.sent));
        stalls += bed.world.counters.credit_stalls;
        for (const std::string& id : bed.findings_and_notes()) {
            causes.insert(id);
        }
    });
    CHECK(stalls > 300);
    for (const std::string id :
         {"head-of-queue-timeout", "bit-errors", "link-down", "switch-down"}) {
        CHECK_MESSAGE(causes.contains(id), id);
    }
}

} // namespace
} // namespace rdmalab::test
