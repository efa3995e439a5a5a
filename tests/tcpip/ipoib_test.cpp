#include "tests/tcpip/hosts.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

std::size_t qps_of(Hosts& hosts, std::uint32_t host) {
    std::size_t count = 0;
    const NodeId adapter = hosts.world.fabric()[HostId{host}].adapters.front();
    hosts.network.adapter(adapter).objects().qps.for_each([&](auto& /*qp*/) { ++count; });
    return count;
}

std::string star_with(const TempFolder& folder, std::string_view partitions) {
    return "star:hosts=3,partitions=" + folder.write("partitions.conf", partitions).string();
}

TEST_CASE("IPoIB does not exist until it is used, and then only on the hosts that talk") {
    Hosts hosts("star:hosts=4");
    hosts.run_for(1s);
    CHECK(hosts.packets() == Texts{});
    const auto result = hosts.ping(1, {.to = hosts.address(2)});
    CHECK(result.error == Errno::Ok);
    CHECK_MESSAGE(result.round_trip < 10ms, "the first ARP request is answered");
    CHECK(hosts[1].route(hosts.address(2))->mtu == 2044);
    CHECK(std::vector{qps_of(hosts, 0), qps_of(hosts, 1), qps_of(hosts, 2), qps_of(hosts, 3)} ==
          std::vector<std::size_t>{0, 1, 1, 0});
    CHECK(hosts.findings_and_notes() == Texts{});
    CHECK(hosts.packets() == Texts{"h1 SubnAdmSet(MCMemberRecord)", "h2 SubnAdmSet(MCMemberRecord)",
                                   "h0 SubnAdmGetResp(MCMemberRecord)",
                                   "h0 SubnAdmGetResp(MCMemberRecord)", "h1 ARP request (IPoIB)",
                                   "h2 SubnAdmGet(PathRecord)", "h0 SubnAdmGetResp(PathRecord)",
                                   "h2 ARP reply (IPoIB)", "h1 SubnAdmGet(PathRecord)",
                                   "h0 SubnAdmGetResp(PathRecord)", "h1 ICMP echo request (IPoIB)",
                                   "h2 ICMP echo reply (IPoIB)"});
}

TEST_CASE("IPoIB's MTU is that of its broadcast group, from the first packet on") {
    const TempFolder folder;
    Hosts large(star_with(folder, "Default=0x7fff, ipoib, mtu=5 : ALL=full ;"));
    CHECK(large.ping(0, {.to = large.address(1), .bytes = 4064, .dont_fragment = true}).error ==
          Errno::Ok);

    Hosts small(star_with(folder, "Default=0x7fff, ipoib, mtu=3 : ALL=full ;"));
    const auto refused =
        small.ping(0, {.to = small.address(1), .bytes = 993, .dont_fragment = true});
    CHECK(refused.error == Errno::MessageSize);
    CHECK(refused.mtu == 1020);
    CHECK(small.ping(0, {.to = small.address(1), .bytes = 993}).error == Errno::Ok);
}

TEST_CASE("only three packets wait for a path") {
    Hosts hosts("pair");
    const sim::EchoRequest in_five_fragments{.to = hosts.address(1), .bytes = 9000, .timeout = 1s};
    CHECK(hosts.ping(0, in_five_fragments).error == Errno::TimedOut);
    CHECK(hosts.causes("ping-no-answer") == Texts{"ipoib-path-pending"});
    CHECK(hosts.ping(0, in_five_fragments).error == Errno::Ok);
}

TEST_CASE("IPoIB needs a subnet manager for new peers, and not for old ones") {
    Hosts hosts("star:hosts=4");
    hosts.ping(1, {.to = hosts.address(2)});
    hosts.fault("sm-stop");
    CHECK(hosts.ping(1, {.to = hosts.address(2)}).error == Errno::Ok);
    CHECK(hosts.ping(1, {.to = hosts.address(3)}).error == Errno::HostUnreachable);
    CHECK(hosts.causes("arp-no-answer").at(0) == "ipoib-sa-silent");
    hosts.fault("sm-start:node=h0");
    hosts.run_for(1s);
    CHECK(hosts.ping(1, {.to = hosts.address(3)}).error == Errno::Ok);
}

TEST_CASE("IPoIB says why it is down") {
    SUBCASE("the manager on its own port has stopped") {
        Hosts hosts("pair");
        hosts.fault("sm-stop");
        CHECK(hosts.ping(0, {.to = hosts.address(1)}).error == Errno::HostUnreachable);
        CHECK(hosts.causes("arp-no-answer") == Texts{"ipoib-sa-silent"});
        CHECK(std::ranges::count(hosts.packets(), "h0 ARP request (IPoIB)") == 0);
    }
    SUBCASE("no subnet manager has run") {
        fabric::Fabric unmanaged = fabric::load("pair").fabric;
        unmanaged.managers.clear();
        Hosts hosts(unmanaged);
        CHECK(hosts.ping(0, {.to = hosts.address(1)}).error == Errno::HostUnreachable);
        CHECK(hosts.causes("arp-no-answer") == Texts{"ipoib-port-not-active"});
        CHECK(hosts.ping(0, {.to = hosts.address(1, "eth0")}).error == Errno::Ok);
    }
    SUBCASE("the port cannot take the group's MTU") {
        Hosts hosts("pair:mtu=1024");
        CHECK(hosts.ping(0, {.to = hosts.address(1)}).error == Errno::HostUnreachable);
        CHECK(hosts.causes("arp-no-answer") == Texts{"ipoib-join-refused"});
    }
    SUBCASE("the partition has no broadcast group") {
        const TempFolder folder;
        Hosts hosts(star_with(folder, "Default=0x7fff : ALL=full ;"));
        CHECK(hosts.ping(1, {.to = hosts.address(2)}).error == Errno::HostUnreachable);
        CHECK(hosts.causes("arp-no-answer") == Texts{"ipoib-join-refused"});
    }
}

TEST_CASE("two limited members of a partition cannot ping each other") {
    const TempFolder folder;
    Hosts hosts(star_with(folder, "Default=0x7fff, ipoib : ALL=limited, SELF=full ;"));
    CHECK(hosts.ping(1, {.to = hosts.address(0)}).error == Errno::Ok);
    CHECK(hosts.ping(1, {.to = hosts.address(2)}).error == Errno::HostUnreachable);
    CHECK(hosts.causes("arp-no-answer").at(0) == Containing{"both-limited"});
}

TEST_CASE("IPoIB joins again when its link comes back") {
    Hosts hosts("star:hosts=3");
    hosts.ping(1, {.to = hosts.address(2)});
    hosts.fault("link-down:node=h2");
    hosts.run_for(1s);
    CHECK(hosts.ping(1, {.to = hosts.address(2), .timeout = 1s}).error == Errno::TimedOut);
    hosts.fault("link-up:node=h2");
    hosts.run_for(15s);
    CHECK(hosts.ping(1, {.to = hosts.address(2)}).round_trip < 10ms);
}

TEST_CASE("a host with two rails sends by the one that its peer's port is on") {
    Hosts hosts("pair:adapters=2,subnets=2");
    CHECK(hosts[0].route(hosts.address(1, "ib1"))->source == hosts.address(0, "ib1"));
    CHECK(hosts.ping(0, {.to = hosts.address(1, "ib1")}).error == Errno::Ok);
    CHECK(hosts.ping(0, {.to = hosts.address(1, "ib0")}).error == Errno::Ok);
}

TEST_CASE("a gateway forwards between InfiniBand and Ethernet, and pays for it") {
    Hosts hosts("gateway");
    const auto result = hosts.ping(0, {.to = hosts.address(2)});
    CHECK(result.error == Errno::Ok);
    CHECK(result.ttl == 63);
    CHECK(hosts[1].cpu().spent(trace::KernelWork::Forward) == 2 * hosts[1].cpu().costs().forward);
    CHECK(hosts[1].cpu().copied_bytes() == 0);
    CHECK(hosts.findings_and_notes() == Texts{});

    const auto first_hop = hosts.ping(2, {.to = hosts.address(0), .ttl = 1});
    CHECK(first_hop.ttl_exceeded);
    CHECK(first_hop.from == hosts.address(1, "eth1"));
    const auto nobody = hosts.ping(0, {.to = {hosts.address(2).value + 7}});
    CHECK(nobody.error == Errno::HostUnreachable);
    CHECK(nobody.from == hosts.address(1, "ib0"));
}

TEST_CASE("a sender learns the narrower MTU beyond a gateway") {
    Hosts hosts("gateway:frame_mtu=1500");
    hosts.ping(0, {.to = hosts.address(2)});
    sim::UdpSocket sender(hosts[0], hosts.changed);
    sim::UdpSocket receiver(hosts[2], hosts.changed);
    receiver.bind({.port = 7});
    sender.connect({hosts.address(2), 7});
    const auto deliveries = [&](std::size_t length) {
        REQUIRE(sender.send(counting_bytes(length)) == Errno::Ok);
        hosts.run_for(1ms);
        return std::ranges::count(drain(receiver), counting_bytes(length));
    };
    CHECK_MESSAGE(deliveries(5000) == 1, "the gateway cuts fragments up further");
    CHECK(deliveries(2000) == 0);
    CHECK(hosts.findings_and_notes() == Texts{"ip-needs-fragments"});
    CHECK(sender.take_error() == Errno::MessageSize);
    CHECK(hosts[0].route(hosts.address(2))->mtu == 1500);
    CHECK(deliveries(2000) == 1);
    hosts.run_for(11min);
    CHECK(hosts[0].route(hosts.address(2))->mtu == 2044);
}

TEST_CASE("a gateway with forwarding off is named as the cause") {
    Hosts hosts("gateway:ip_forward=off");
    CHECK(hosts.ping(0, {.to = hosts.address(2)}).error == Errno::NetworkUnreachable);
    CHECK(hosts.finding("ip-forwarding-off").details.at(1).value == "h1");

    Hosts apart("direct:tech=ib+roce");
    CHECK(apart.ping(0, {.to = apart.address(1)}).error == Errno::NetworkUnreachable);
    CHECK(apart.findings_and_notes().back() == "ip-other-network");
}

TEST_CASE("a gateway whose port has changed its mode says so") {
    Hosts hosts("gateway");
    hosts.fault("port-mode:node=h1,port=2,mode=ib");
    CHECK(hosts.ping(0, {.to = hosts.address(2)}).error == Errno::NetworkUnreachable);
    CHECK(hosts.finding("ip-port-switched").details.at(1).value == "eth1");
}

} // namespace
} // namespace rdmalab::test
