#include "sim/tcpip/ip/neighbours.hpp"
#include "tests/tcpip/hosts.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

using ArpState = sim::Neighbour::State;

std::vector<Time> times_of(const Hosts& hosts, std::string_view label) {
    std::vector<Time> times;
    for (const trace::Event& event : hosts.trace().events) {
        if (const auto* sent = event.as<trace::PacketSent>(); sent && sent->label == label) {
            times.push_back(event.time);
        }
    }
    return times;
}

TEST_CASE("ARP asks once, and both hosts learn from it") {
    Hosts hosts("star:hosts=3,tech=ethernet");
    const auto first = hosts.ping(0, {.to = hosts.address(1)});
    const auto second = hosts.ping(0, {.to = hosts.address(1)});
    CHECK(hosts.packets() == Texts{"h0 ARP request", "h1 ARP reply", "h0 ICMP echo request",
                                   "h1 ICMP echo reply", "h0 ICMP echo request",
                                   "h1 ICMP echo reply"});
    CHECK(second.round_trip < first.round_trip);
    CHECK(second.from == hosts.address(1));
    CHECK(second.ttl == 64);
    CHECK(hosts.findings_and_notes() == Texts{});
    CHECK_MESSAGE(hosts.network.kernels().find(HostId{2}) == nullptr, "a bystander has no kernel");
}

TEST_CASE("ARP gives up after three requests a second apart") {
    Hosts hosts("pair:tech=ethernet");
    const auto result = hosts.ping(0, {.to = {hosts.address(1).value + 7}});
    CHECK(result.error == Errno::HostUnreachable);
    CHECK(result.round_trip / 1ms == 3000);
    const auto asked = times_of(hosts, "ARP request");
    REQUIRE(asked.size() == 3);
    CHECK(asked[2] - asked[1] == 1s);
    CHECK(hosts.findings_and_notes() == Texts{"arp-no-answer"});
}

TEST_CASE("a lost ARP request costs a second") {
    Hosts hosts("pair:tech=ethernet");
    hosts.fault("drop:opcode=arp-request");
    const auto result = hosts.ping(0, {.to = hosts.address(1)});
    CHECK(result.error == Errno::Ok);
    CHECK(result.round_trip / 1ms == 1000);
}

TEST_CASE("a failed ARP names the link that is down, and the next try succeeds") {
    Hosts hosts("pair:tech=ethernet");
    hosts.fault("link-down:node=h0");
    CHECK(hosts.ping(0, {.to = hosts.address(1)}).error == Errno::HostUnreachable);
    CHECK(hosts.causes("arp-no-answer").at(0) == Containing{"link-down"});
    hosts.fault("link-up:node=h0");
    CHECK(hosts.ping(0, {.to = hosts.address(1)}).error == Errno::Ok);
}

TEST_CASE("an old entry is used at once, and checked five seconds later") {
    Hosts hosts("pair:tech=ethernet");
    const sim::EchoRequest echo{.to = hosts.address(1), .timeout = 1s};
    hosts.ping(0, echo);
    const sim::Neighbour& entry = *hosts[0].route(echo.to)->neighbour;
    CHECK(entry.state == ArpState::Reachable);
    hosts.run_for(60s);
    const std::size_t asked = times_of(hosts, "ARP request").size();

    SUBCASE("the peer answers") {
        CHECK(hosts.ping(0, echo).round_trip < 50us);
        CHECK(entry.state == ArpState::Delay);
        hosts.run_for(4900ms);
        CHECK(times_of(hosts, "ARP request").size() == asked);
        hosts.run_for(200ms);
        CHECK(times_of(hosts, "ARP request").size() > asked);
        CHECK(entry.state == ArpState::Reachable);
    }
    SUBCASE("the peer is gone") {
        hosts.fault("link-down:node=h1");
        CHECK(hosts.ping(0, echo).error == Errno::TimedOut);
        CHECK(hosts.causes("ping-no-answer").size() >= 1);
        hosts.run_for(8s);
        CHECK(entry.state == ArpState::Failed);
    }
}

TEST_CASE("what waits for ARP is bounded, and the oldest goes first") {
    Hosts hosts("pair:tech=ethernet,frame_mtu=9000");
    sim::UdpSocket sender(hosts[0], hosts.changed);
    sim::UdpSocket receiver(hosts[1], hosts.changed);
    sender.send_buffer = receiver.receive_buffer = 1 << 20U;
    receiver.bind({.port = 7});
    for (std::size_t i = 0; i < 30; ++i) {
        REQUIRE(sender.send(Bytes(8000 + i), {{hosts.address(1), 7}}) == Errno::Ok);
    }
    hosts.run_for(1ms);
    const auto arrived = drain(receiver);
    REQUIRE(arrived.size() + hosts.finding("arp-backlog-full").count == 30);
    CHECK(arrived.size() == 24);
    CHECK(arrived.back().size() == 8029);
}

TEST_CASE("routers answer pings, and count the TTL down") {
    Hosts hosts("leaf-spine:leaves=2,spines=1,hosts=2,tech=ethernet");
    const IpAddress gateway = hosts.world.addresses.of(HostId{0}).front().gateway.value();
    CHECK(hosts.ping(0, {.to = gateway}).error == Errno::Ok);
    const IpAddress far =
        hosts.address(static_cast<std::uint32_t>(hosts.world.fabric().hosts.size() - 1));
    CHECK(hosts.ping(0, {.to = far}).ttl == 61);
    const auto first_hop = hosts.ping(0, {.to = far, .ttl = 1});
    CHECK(first_hop.ttl_exceeded);
    CHECK(first_hop.from == gateway);
}

TEST_CASE("a port has the address of the mode that it is in") {
    Hosts hosts("direct");
    const IpAddress on_infiniband = hosts.address(1);
    REQUIRE(hosts.ping(0, {.to = on_infiniband}).error == Errno::Ok);
    hosts.fault("port-mode:node=h0,mode=eth");
    hosts.fault("port-mode:node=h1,mode=eth");
    hosts.run_for(5s);
    const fabric::PortRef port = hosts.world.fabric().find_end_port("h1");
    CHECK(
        hosts.ping(0, {.to = hosts.world.addresses.at(port, LinkLayer::Ethernet).address}).error ==
        Errno::Ok);
    CHECK(hosts.ping(0, {.to = on_infiniband}).error == Errno::NetworkUnreachable);
    CHECK(hosts.findings_and_notes().back() == "ip-no-route");
}

} // namespace
} // namespace rdmalab::test
