#include "sim/simulation.hpp"
#include "tests/tcpip/hosts.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

/// A socket on h0 that is connected to one on h1, with ARP done.
struct UdpPair : Hosts {
    explicit UdpPair(const std::string& shape, std::string_view interface = {})
        : Hosts(shape), to{address(1, interface), 7} {
        REQUIRE(ping(0, {.to = to.ip}).error == Errno::Ok);
        REQUIRE(receiver.bind(to) == Errno::Ok);
        REQUIRE(sender.connect(to) == Errno::Ok);
    }

    SocketAddress to;
    sim::UdpSocket sender{(*this)[0], changed};
    sim::UdpSocket receiver{(*this)[1], changed};
};

TEST_CASE("a datagram of any length arrives whole, on every kind of interface") {
    for (const auto& [shape, interface] :
         {std::pair{"pair:tech=ethernet", "eth1"}, {"pair", "ib0"}, {"pair", "eth0"}}) {
        UdpPair pair(shape, interface);
        pair.recorder.listen(false);
        const std::size_t fits = pair[0].route(pair.to.ip)->mtu - 28;
        for (const std::size_t length :
             {std::size_t{0}, std::size_t{1}, fits, fits + 1, 2 * fits + 8, std::size_t{65'507}}) {
            REQUIRE(pair.sender.send(counting_bytes(length)) == Errno::Ok);
            pair.run_for(2ms);
            CHECK_MESSAGE((drain(pair.receiver) == std::vector<Bytes>{counting_bytes(length)}),
                          length);
        }
        CHECK(pair.findings_and_notes() == Texts{});
        CHECK(pair.world.packets.in_use() == 0);
    }
}

TEST_CASE("a host reaches itself without a packet") {
    Hosts hosts("pair");
    sim::UdpSocket socket(hosts[0], hosts.changed);
    socket.bind({.port = 7});
    for (const IpAddress own : {IpAddress{0x7f00'0001}, hosts.address(0)}) {
        REQUIRE(socket.send(counting_bytes(30'000), {{own, 7}}) == Errno::Ok);
        hosts.run_for(1ms);
        CHECK(socket.receive().value().from == SocketAddress{own, 7});
    }
    CHECK(hosts.packets() == Texts{});
}

TEST_CASE("a lost fragment loses its datagram, and the rest are given up after 30 s") {
    UdpPair pair("pair:tech=ethernet,frame_mtu=1500");
    pair.fault("drop:opcode=fragment,nth=2");
    pair.sender.send(counting_bytes(4000));
    pair.sender.send(counting_bytes(4001));
    pair.run_for(29s);
    CHECK(drain(pair.receiver) == std::vector<Bytes>{counting_bytes(4001)});
    CHECK(pair.findings_and_notes() == Texts{"fault-drop"});
    pair.run_for(2s);
    CHECK(pair.causes("ip-reassembly-timeout") == Texts{"fault-drop"});
    CHECK(pair.world.packets.in_use() == 0);
}

TEST_CASE("fragments may come in any order") {
    UdpPair pair("pair:tech=ethernet,frame_mtu=1500");
    pair.fault("delay:by=50us,opcode=fragment,nth=1");
    pair.sender.send(counting_bytes(4000));
    pair.run_for(1ms);
    CHECK(drain(pair.receiver) == std::vector<Bytes>{counting_bytes(4000)});
}

TEST_CASE("a closed port answers by ICMP, at a limited rate, and only a connected socket hears") {
    UdpPair pair("pair:tech=ethernet");
    const SocketAddress closed{pair.to.ip, 9};
    sim::UdpSocket loose(pair[0], pair.changed);
    pair.sender.connect(closed);
    pair.sender.send({});
    for (int i = 0; i < 9; ++i) {
        loose.send({}, closed);
    }
    pair.run_for(1ms);
    CHECK(pair.finding("udp-no-socket").count == 10);
    CHECK(std::ranges::count(pair.packets(), "h1 ICMP port unreachable") == 6);
    CHECK(loose.take_error() == Errno::Ok);
    CHECK(pair.sender.is_readable());
    CHECK(pair.sender.send({}) == Errno::Refused);
    CHECK(pair.sender.send({}) == Errno::Ok);
}

TEST_CASE("UDP's calls refuse what Linux refuses, and say why") {
    UdpPair pair("pair:tech=ethernet,frame_mtu=1500");
    sim::UdpSocket other(pair[1], pair.changed);
    CHECK(other.send({}) == Errno::NoDestination);
    CHECK(other.bind({.port = 7}) == Errno::AddressInUse);
    CHECK(other.bind({pair.address(0), 8}) == Errno::AddressUnavailable);
    CHECK(other.bind({pair.address(1, "eth0"), 7}) == Errno::Ok);
    CHECK(other.bind({.port = 8}) == Errno::Invalid);
    CHECK(other.connect({{0xc633'6401}, 7}) == Errno::NetworkUnreachable);
    CHECK(pair.sender.send(Bytes(65'508)) == Errno::MessageSize);
    pair.sender.dont_fragment = true;
    CHECK(pair.sender.send(Bytes(1473)) == Errno::MessageSize);
    CHECK(pair.sender.send(Bytes(1472)) == Errno::Ok);
    CHECK(pair.findings_and_notes() == Texts{"udp-no-destination", "udp-port-in-use",
                                             "udp-not-own-address", "udp-bound-already",
                                             "ip-no-route", "ip-too-long", "ip-too-long"});
}

TEST_CASE("a socket that is not read overflows") {
    UdpPair pair("pair:tech=ethernet");
    pair.receiver.receive_buffer = 4096;
    for (int i = 0; i < 10; ++i) {
        pair.sender.send(Bytes(1000));
    }
    pair.run_for(1ms);
    CHECK(drain(pair.receiver).size() == 3);
    CHECK(pair.finding("udp-buffer-full").count == 7);
}

TEST_CASE("the management port runs at 1 Gb/s, and holds its sender back") {
    UdpPair pair("pair", "eth0");
    pair.recorder.listen(false);
    const Bytes full(1472);
    std::size_t arrived = 0;
    for (int step = 0; step < 100; ++step) {
        while (pair.sender.send(full) == Errno::Ok) {
        }
        pair.run_for(100us);
        arrived += drain(pair.receiver).size();
    }
    // A full frame takes 1538 bytes of the link.
    CHECK(arrived == doctest::Approx(1e7 / (1538 * 8)).epsilon(0.01));
    CHECK(pair.findings_and_notes() == Texts{});
}

TEST_CASE("two senders overflow the management switch") {
    Hosts hosts("star:hosts=3", {});
    std::deque<sim::UdpSocket> sockets;
    sockets.emplace_back(hosts[2], hosts.changed).bind({.port = 7});
    sockets[0].receive_buffer = 4 << 20U;
    for (const std::uint32_t sender : {0, 1}) {
        hosts.ping(sender, {.to = hosts.address(2, "eth0")});
        sockets.emplace_back(hosts[sender], hosts.changed).send_buffer = 4 << 20U;
    }
    for (int i = 0; i < 1000; ++i) {
        sockets[1 + i % 2].send(Bytes(1472), {{hosts.address(2, "eth0"), 7}});
    }
    hosts.run_for(20ms);
    CHECK(drain(sockets[0]).size() + hosts.world.counters.drops == 1000);
    CHECK(hosts.findings_and_notes().at(0) == "management-congested");
}

TEST_CASE("a send buffer larger than the interface's queue loses packets at home") {
    UdpPair pair("pair:txqueuelen=10", "eth0");
    for (int i = 0; i < 25; ++i) {
        CHECK(pair.sender.send(Bytes(1000)) == Errno::Ok);
    }
    pair.run_for(1ms);
    CHECK(drain(pair.receiver).size() == 10);
    CHECK(pair.finding("tx-queue-full").count == 15);
}

TEST_CASE("a core that cannot keep up lets its ring overflow") {
    UdpPair pair("pair:tech=ethernet,rx_ring=16,cpu_protocol_receive=20us");
    for (int i = 0; i < 100; ++i) {
        pair.sender.send(Bytes(100));
    }
    pair.run_for(5ms);
    const std::size_t arrived = drain(pair.receiver).size();
    CHECK(arrived < 50);
    CHECK(arrived + pair.finding("rx-ring-full").count == 100);
}

// The reading is in docs/figures.md. No cost was fitted to it.
TEST_CASE("a program that sends full datagrams is limited by its core, as iperf3 is") {
    const auto simulation = sim::open("pair:tech=ethernet,rate=10g");
    Host& sender = simulation->host("h0");
    Host& receiver = simulation->host("h1");
    const SocketAddress to{receiver.interfaces().front().address, 7};
    Socket sink = receiver.open_socket(SocketType::Datagram).value();
    sink.bind(to).value();
    Socket socket = sender.open_socket(SocketType::Datagram).value();
    sender.ping(to.ip).value();
    const Bytes full(1472);
    const auto start = sender.now();
    for (int i = 0; i < 90; ++i) {
        socket.send_to(to, full).value();
    }
    const double gbps = 90.0 * 1472 * 8 / static_cast<double>((sender.now() - start) / 1ns);
    CHECK(gbps == doctest::Approx(5.8).epsilon(0.05));
}

} // namespace
} // namespace rdmalab::test
