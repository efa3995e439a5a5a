// What a switch refuses, and what it forgets.

#include "tests/links/testbed.hpp"

namespace rdmalab::test {
namespace {

/// h0 and h1 hold these P_Keys, and their switch enforces them.
struct Partitioned {
    Partitioned(const std::vector<PKey>& first, const std::vector<PKey>& second) {
        for (const unsigned host : {0U, 1U}) {
            const auto& keys = host == 0 ? first : second;
            for (std::size_t i = 0; i < keys.size(); ++i) {
                bed.host_port(host).pkeys().set(i, keys[i]);
                bed.switch_port(0, static_cast<PortNumber>(3 + host)).pkeys().set(i, keys[i]);
            }
        }
        bed.set_all(
            [](auto& settings) { settings.enforce_inbound = settings.enforce_outbound = true; });
    }

    Texts outcome(PKey key) {
        bed.send(0, 1, {.pkey = key});
        bed.run();
        return bed.hosts[1].arrivals.empty() ? bed.findings_and_notes() : Texts{"arrived"};
    }

    Testbed bed{ring_of(1, 2)};
};

TEST_CASE("a switch passes a P_Key that the sender holds and that matches the receiver's") {
    constexpr PKey full{0x8001};
    constexpr PKey limited{0x0001};
    CHECK(Partitioned({full}, {limited}).outcome(full) == Texts{"arrived"});
    CHECK(Partitioned({limited}, {full}).outcome(limited) == Texts{"arrived"});
    CHECK(Partitioned({limited}, {full}).outcome(full) == Texts{"pkey-inbound"});
    CHECK(Partitioned({limited}, {limited}).outcome(limited) == Texts{"pkey-outbound"});
    CHECK(Partitioned({full}, {PKey{0x8002}}).outcome(full) == Texts{"pkey-outbound"});
    CHECK(Partitioned({PKey{0x8000}}, {PKey{0x8000}}).outcome({0x8000}) == Texts{"pkey-inbound"});
}

TEST_CASE("a refused P_Key is counted, and a key that would do is named") {
    Partitioned fabric({{0x7fff}, {0x8001}}, {{0x7fff}, {0x8002}, {0x0001}});
    Testbed& bed = fabric.bed;
    CHECK(fabric.outcome({0x7fff}) == Texts{"pkey-outbound-sharing"});
    CHECK(bed.detail("pkey-outbound-sharing", "shared") == "0x8001");
    CHECK(bed.detail("pkey-outbound-sharing", "sender_index") == "1");
    CHECK(bed.detail("pkey-outbound-sharing", "index") == "2");
    CHECK(bed.switch_port(0, 4).counters().xmit_constraint_errors == 1);
    fabric.outcome({0x8002});
    CHECK(bed.switch_port(0, 3).counters().rcv_constraint_errors == 1);
    bed.send(0, 1, {.payload = 256, .pkey = {0x8003}, .is_management = true});
    bed.run();
    CHECK(bed.hosts[1].arrivals.size() == 1);
}

TEST_CASE("a packet without a way out is a relay error of the port that it came in by") {
    Testbed bed(ring_of(1, 2));
    bed.send(0, 7);
    bed.send(0, 0);
    bed.send(0, Testbed::everyone + 1);
    bed.run();
    CHECK(bed.findings_and_notes() == Texts{"no-route", "route-turns-back", "no-multicast-route"});
    CHECK(bed.switch_port(0, 3).counters().rcv_switch_relay_errors == 3);
    bed.send(0, 7, {.payload = 256, .is_management = true});
    bed.run();
    CHECK(bed.finding("smp-no-route").severity == trace::Severity::Note);
}

TEST_CASE("a payload longer than the next link's MTU is discarded") {
    Testbed bed(ring_of(1, 2));
    bed.switch_port(0, 4).set({.neighbor_mtu = Mtu::Bytes1024});
    bed.send(0, 1, {.payload = 1024});
    bed.send(0, 1, {.payload = 1028});
    bed.run();
    CHECK(bed.hosts[1].arrivals.size() == 1);
    CHECK(bed.detail("over-link-mtu", "payload") == "1028");
}

TEST_CASE("a switch without power takes its links down, and returns without routes or counts") {
    Testbed bed(ring_of(1, 2));
    bed.send(0, 1);
    bed.run();
    bed.switches[0].set_power(false);
    bed.send(0, 1);
    bed.run();
    CHECK(bed.host_port(1).state() == PortState::Down);
    CHECK(bed.detail("switch-down", "switch") == "s0");
    bed.switches[0].set_power(true);
    bed.run();
    CHECK(bed.switch_port(0, 3).counters().rcv_packets == 0);
    bed.send(0, 1);
    bed.run();
    CHECK(bed.findings_and_notes() == Texts{"switch-down", "no-route"});
}

} // namespace
} // namespace rdmalab::test
