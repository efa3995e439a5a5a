// Time on the wire, training, and bit errors.

#include "tests/links/testbed.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::test {
namespace {

using fabric::Generation;
using fabric::Width;

/// The physical states that h0's port has been through.
Texts physical_history(const Testbed& bed) {
    Texts states;
    for (const trace::Event& event : bed.trace().events) {
        if (const auto* change = event.as<trace::LinkChanged>(); change && event.node == NodeId{}) {
            states.push_back(to_text(change->state));
        }
    }
    return states;
}

TEST_CASE("a packet takes its cables, the switch, one decoding, and its own length once") {
    auto fabric = ring_of(1, 2);
    fabric.links[0].delay = 150ns;
    Testbed bed(fabric);
    bed.send(0, 1, {.count = 2});
    bed.run();
    const Duration on_wire{(4096 + 26 + 2) * 80};
    CHECK(bed.hosts[1].arrivals.at(0).time == 150ns + 10ns + 90ns + 20ns + on_wire);
    CHECK(bed.hosts[1].arrivals.at(1).time - bed.hosts[1].arrivals[0].time == on_wire);
    CHECK(bed.host_port(0).counters().xmit_data == 2 * (8 + 12 + 4096 + 4) / 4);
    CHECK(bed.host_port(1).counters().rcv_data == bed.host_port(0).counters().xmit_data);
    CHECK(bed.switch_port(0, 3).counters().rcv_packets == 2);
    CHECK(bed.switch_port(0, 4).counters().xmit_packets == 2);
}

TEST_CASE("a cut loses what is in flight and queued, and the link returns only as far as INIT") {
    Testbed bed(ring_of(1, 2));
    bed.activates = false;
    bed.send(0, 1, {.count = 3});
    bed.links[0].set_plugged(false);
    bed.run();
    CHECK(bed.host_port(0).state() == PortState::Down);
    CHECK(bed.host_port(0).counters().xmit_discards == 2);
    CHECK(bed.switch_port(0, 3).counters().link_downed == 1);
    CHECK(bed.world.counters.drops == 3);
    CHECK(std::ranges::find(bed.trace().findings, "link-down", &trace::Finding::id)->count == 2);

    bed.links[0].set_plugged(true);
    bed.run();
    CHECK(physical_history(bed) ==
          Texts{"LinkUp", "Polling", to_text(PhysicalState::Training), "LinkUp"});
    CHECK(bed.host_port(0).state() == PortState::Init);
    bed.send(0, 1);
    bed.send(0, 1, {.payload = 256, .is_management = true});
    bed.run();
    REQUIRE(bed.hosts[1].arrivals.size() == 1);
    CHECK(bed.hosts[1].arrivals[0].lrh.lane == 15);
}

TEST_CASE("an ARMED port receives data, and sends none") {
    Testbed bed(ring_of(1, 2));
    bed.host_port(1).configure(bed.host_port(1).address(), PortState::Armed);
    bed.send(0, 1);
    bed.send(1, 0);
    bed.run();
    CHECK(bed.hosts[1].arrivals.size() == 1);
    CHECK(bed.hosts[0].arrivals.empty());
    CHECK(bed.detail("port-not-active", "state") == "ARMED");
}

TEST_CASE("a disabled port keeps its peer polling until it is enabled") {
    Testbed bed(ring_of(1, 2));
    bed.switch_port(0, 3).disable();
    bed.run();
    bed.send(0, 1);
    CHECK(bed.switch_port(0, 3).physical_state() == PhysicalState::Disabled);
    CHECK(bed.host_port(0).physical_state() == PhysicalState::Polling);
    CHECK(bed.detail("port-disabled", "disabled") == "s0:3");
    bed.switch_port(0, 3).retrain();
    bed.run();
    CHECK(bed.links[0].is_up());
}

TEST_CASE("a link that is cut while it trains stays down") {
    Testbed bed(ring_of(1, 2));
    bed.host_port(0).retrain();
    bed.run_for(sim::Link::polling_time + 1us);
    CHECK(bed.host_port(0).physical_state() == PhysicalState::Training);
    bed.links[0].set_plugged(false);
    bed.run();
    CHECK(bed.host_port(0).physical_state() == PhysicalState::Polling);
}

TEST_CASE("what a port enables takes effect when it next trains, and sets the pace") {
    Testbed bed(ring_of(1, 2));
    bed.host_port(1).set_enabled(fabric::LinkAbility::up_to({Generation::Qdr, Width::X1}));
    CHECK(to_text(bed.host_port(1).rate()) == "4xEDR");
    bed.host_port(1).retrain();
    bed.run();
    CHECK(to_text(bed.switch_port(0, 4).rate()) == "1xQDR");
    CHECK(bed.detail("link-limited-by-port", "end") == "h1/sim0:1");
    bed.send(0, 1, {.count = 2});
    bed.run();
    CHECK(bed.hosts[1].arrivals.at(1).time - bed.hosts[1].arrivals[0].time == 4124ns);
}

TEST_CASE("ends without a speed in common never come up, and a loss says why") {
    Testbed bed(ring_of(1, 2));
    bed.host_port(0).set_enabled({{Generation::Sdr}, {Width::X4}});
    bed.switch_port(0, 3).set_enabled({{Generation::Edr}, {Width::X4}});
    bed.host_port(0).retrain();
    bed.run();
    bed.send(0, 1);
    CHECK_FALSE(bed.links[0].is_up());
    CHECK(bed.trace()[bed.finding("link-not-trained").because.value()].id ==
          "link-refused-by-port");
}

TEST_CASE("a cable that limits its link is named") {
    for (const auto& [cable, id] : {std::pair{"dac-2m-fdr", "link-limited-by-rating"},
                                    {"dac-9m", "link-limited-by-reach"},
                                    {"dac-90m", "link-refused-by-reach"},
                                    {"splitter-90m", "link-refused-by-reach"},
                                    {"splitter-1m", "link-limited-by-splitter"}}) {
        auto fabric = ring_of(1, 2);
        fabric.links[0].cable = fabric::parse_cable(cable).value();
        CHECK(Testbed(fabric).findings_and_notes() == Texts{id});
    }
}

TEST_CASE("bit errors strike by a packet's length, and are counted where they are first seen") {
    constexpr unsigned count = 2000;
    constexpr double rate = 2e-5;
    for (const std::uint32_t payload : {4096U, 512U}) {
        auto fabric = ring_of(1, 2);
        fabric.links[0].bit_error_rate = rate;
        Testbed bed(fabric, {});
        bed.send(0, 1, {.count = count, .payload = payload});
        bed.run();
        const std::size_t lost = count - bed.hosts[1].arrivals.size();
        const double expected = count * (1 - std::pow(1 - rate, 8 * (payload + 26)));
        CHECK(std::abs(static_cast<double>(lost) - expected) < 4 * std::sqrt(expected));
        CHECK(bed.finding("bit-errors").count == lost);
        CHECK(bed.switch_port(0, 3).counters().rcv_errors == lost);
        CHECK(bed.switch_port(0, 3).counters().symbol_errors == lost);
        CHECK(bed.host_port(1).counters().rcv_errors == 0);
        // A long packet is on its way out before its VCRC has come in; a short one is not.
        CHECK(bed.host_port(1).counters().rcv_remote_physical_errors ==
              (payload == 4096 ? lost : 0));
    }
}

TEST_CASE("bit errors in SMPs and in data are findings of their own") {
    auto fabric = ring_of(1, 2);
    fabric.links[0].bit_error_rate = 1;
    Testbed bed(fabric);
    bed.send(0, 1, {.count = 2, .payload = 256, .is_management = true});
    bed.send(0, 1, {.count = 2});
    bed.run();
    CHECK(bed.findings_and_notes() == Texts{"bit-errors", "bit-errors"});
}

TEST_CASE("a packet that was changed inside its sender passes every VCRC, and fails the ICRC") {
    Testbed bed(ring_of(1, 2));
    bed.world.faults.add(fabric::PacketFault{.action = fabric::PacketFault::Action::Corrupt}, {});
    bed.send(0, 1);
    bed.run();
    CHECK(bed.hosts[1].arrivals.empty());
    CHECK(bed.switch_port(0, 3).counters().rcv_errors == 0);
    CHECK(bed.host_port(1).counters().rcv_errors == 1);
    CHECK(bed.findings_and_notes() == Texts{"fault-corrupt", "bad-crc"});
}

} // namespace
} // namespace rdmalab::test
