// Sockets, names and interfaces, as Debian's programs use them.

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"
#include "tests/guest/harness.hpp"

#include <netinet/in.h>
#include <sys/un.h>

namespace rdmalab::test {
namespace {

/// What follows the first `label`.
double number_behind(const std::string& text, std::string_view label) {
    REQUIRE(text == Containing{std::string(label)});
    return std::stod(text.substr(text.find(label) + label.size()));
}

double tcp_bench(const std::string& fabric, const std::string& test, const std::string& size,
                 std::string_view key) {
    return number_behind(run_rdmalab({"bench", test, "--transport", "tcp", "--size", size,
                                      "--iters", "500", "--fabric", fabric, "--json"})
                             .out,
                         key);
}

std::string printed_on_h0(const std::string& fabric, const std::string& script) {
    const GuestRun done = run_guests(fabric, {{"h0", script}});
    INFO(done.story());
    CHECK(done.passed);
    return done.out(0);
}

} // namespace

TEST_CASE("sockets keep the promises that the real kernel's keep" *
          doctest::test_suite("representative")) {
    const Outcome real = run({guest_program("sockets")});
    CHECK_MESSAGE(real.status == 0, real.err);
    const GuestRun done = run_guests("pair", {{"h0", guest_program("sockets")}});
    INFO(done.story());
    CHECK(done.passed);
    CHECK(done.finding("tcp-closed-unread") != nullptr);
}

TEST_CASE("a guest's loopback is not the real one, and it can open no raw socket") {
    if (!have_programs({"nc", "perl"})) {
        return;
    }
    const Descriptor real(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto* name = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    REQUIRE(::bind(real.get(), name, size) == 0);
    REQUIRE(::listen(real.get(), 1) == 0);
    REQUIRE(::getsockname(real.get(), name, &size) == 0);

    const GuestRun done = run_guests(
        "pair", {{"h0", fmt::format("nc -z 127.0.0.1 {}", ntohs(place.sin_port))},
                 {"h0", "perl -e 'for ([2, 3, 1], [17, 3, 0], [40, 1, 0]) {"
                        " socket(S, $$_[0], $$_[1], $$_[2]) or print $! + 0, \" \" }'"}});
    INFO(done.story());
    CHECK(done.status(0) == 1);
    CHECK(done.finding("tcp-refused") != nullptr);
    CHECK(::accept(real.get(), nullptr, nullptr) == -1);
    CHECK(done.out(1) == fmt::format("{} {} {} ", EPERM, EPERM, EAFNOSUPPORT));
    CHECK(done.finding("guest-socket-kind") != nullptr);
}

TEST_CASE("a guest cannot reach a Unix socket of the real machine") {
    if (!have_programs({"nc"})) {
        return;
    }
    const TempFolder folder;
    const Descriptor real(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    sockaddr_un place{AF_UNIX, {}};
    (folder.path() / "real").string().copy(place.sun_path, sizeof place.sun_path - 1);
    REQUIRE(::bind(real.get(), reinterpret_cast<sockaddr*>(&place), sizeof place) == 0);
    REQUIRE(::listen(real.get(), 1) == 0);

    const GuestRun done = run_guests("pair", {{"h0", "nc -U real"}}, {.folder = folder.path()});
    CHECK(done.err(0) == Containing{"Connection refused"});
    CHECK(::accept(real.get(), nullptr, nullptr) == -1);
}

TEST_CASE("an option that changes nothing gets a note") {
    if (have_programs({"perl"})) {
        const GuestRun done =
            run_guests("pair", {{"h0", "perl -MSocket -e 'socket(S, AF_INET, SOCK_STREAM, 0);"
                                       "setsockopt(S, SOL_SOCKET, SO_KEEPALIVE, 1) or die'"}});
        CHECK(done.passed);
        CHECK(done.finding("guest-option-ignored") != nullptr);
    }
}

TEST_CASE("a peer's name stands for its fast port, or for its management port if that is no use") {
    const TempFolder folder;
    const auto plain = folder.write("partitions.conf", "Default=0x7fff : ALL=full ;\n");
    for (const auto& [fabric, address] : std::vector<std::pair<std::string, std::string>>{
             {"pair", "192.168.0.2"},
             {"pair:tech=roce", "172.16.0.2"},
             {"pair:sm=none", "10.0.0.2"},
             {"pair:rate=1xsdr", "10.0.0.2"},
             {"direct:tech=ib+roce", "10.0.0.2"},
             {"pair:partitions=" + plain.string(), "10.0.0.2"}}) {
        CAPTURE(fabric);
        if (have_programs({"ping"})) {
            const std::string said = printed_on_h0(fabric, "ping -c 2 h1");
            CHECK(said == Containing{"64 bytes from h1 (" + address + "): icmp_seq=2 ttl=64"});
            CHECK(said == Containing{"2 received, 0% packet loss"});
        }
    }
}

TEST_CASE("ping tells of a host that ARP cannot find, and of an echo that is too long") {
    if (!have_programs({"ping"})) {
        return;
    }
    const GuestRun done = run_guests("pair:tech=roce", {{"h0", "ping -c 1 172.16.0.9"},
                                                        {"h0", "ping -c 1 -M do -s 9500 h1"},
                                                        {"h0", "ping -c 1 -s 9500 h1"}});
    INFO(done.story());
    CHECK(done.out(0) == Containing{"Destination Host Unreachable"});
    CHECK(done.err(1) == Containing{"message too long, mtu="});
    CHECK(done.out(2) == Containing{"9508 bytes from h1"});
}

TEST_CASE("ip, ifconfig and sysfs show the simulated interfaces, and change none") {
    if (!have_programs({"ip", "ifconfig", "ping", "ss", "nc"})) {
        return;
    }
    const std::string said = printed_on_h0(
        "pair",
        "ping -c 1 h1; ip addr; ip route; ip route get 192.168.0.2; ip neigh; ifconfig ib0;"
        "ls /sys/class/net /sys/class/net/ib0/device/infiniband; cat /sys/class/net/ib0/speed");
    for (const char* line :
         {"3: ib0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 2044 state UP",
          "link/infiniband 00:", "inet 192.168.0.1/16 brd 192.168.255.255 scope global ib0",
          "10.0.0.0/8 dev eth0 proto kernel scope link src 10.0.0.1",
          "192.168.0.2 dev ib0 src 192.168.0.1", "192.168.0.2 dev ib0 lladdr 00:",
          "inet 192.168.0.1  netmask 255.255.0.0", "eth0\nib0\nlo\n", "sim0\n100000\n"}) {
        CHECK(said == Containing{line});
    }
    const GuestRun done = run_guests("pair:sm=none", {daemon_on("h0", "nc -l 5000"),
                                                      {"h0", "ip link set ib0 mtu 1000"},
                                                      {"h0", "ip link show ib0; ss -ltn"}});
    INFO(done.story());
    CHECK(done.err(1) == Containing{"Operation not permitted"});
    CHECK(done.finding("guest-network-fixed") != nullptr);
    CHECK(done.out(2) == Containing{"NO-CARRIER"});
    CHECK(done.out(2) == Containing{"0.0.0.0:5000"});
}

TEST_CASE("dd through nc arrives whole, and is recorded") {
    if (!have_programs({"nc"})) {
        return;
    }
    const std::string source = "seq 300000 | dd bs=64k";
    for (const std::string fabric : {"pair", "pair:tech=roce"}) {
        const GuestRun done =
            run_guests(fabric, {{"h0", "nc -l 5000 | cksum"}, {"h1", source + " | nc -N h0 5000"}},
                       {.simulation = {.recording = {.events = true}}});
        INFO(done.story());
        CHECK(done.passed);
        CHECK(done.complaints().empty());
        CHECK(done.out(0) == run({"sh", "-c", source + " | cksum"}).out);
        std::uint64_t sent = 0;
        for (const trace::Event& event : done.trace.events) {
            const auto* call = event.as<trace::SocketCalled>();
            sent += call != nullptr && call->call == SocketCall::Send ? call->bytes : 0;
        }
        CHECK(done.out(0) == Containing{fmt::format(" {}\n", sent)});
    }
}

TEST_CASE("the peer of a killed process sees its stream end") {
    if (!have_programs({"nc"})) {
        return;
    }
    const GuestRun done = run_guests(
        "pair", {{"h0", "nc -d -l 5000"}, {"h1", "nc -d h0 5000 & sleep 1; kill -9 $!"}});
    INFO(done.story());
    CHECK(done.passed);
    CHECK(done.took >= 1s);
    CHECK(done.took < 1100ms);
}

// qperf runs for whole seconds, so these fabrics are slow or long, which keeps the packets few.
TEST_CASE("qperf measures what bench does") {
    if (!have_programs({"qperf"})) {
        return;
    }
    const auto qperf = [](const std::string& fabric, const std::string& tests) {
        const GuestRun done =
            run_guests(fabric, {daemon_on("h1", "qperf"), {"h0", "qperf h1 -uu -t 1 " + tests}});
        REQUIRE_MESSAGE(done.passed, done.story());
        return done.out(1);
    };
    for (const std::string fabric : {"pair:delay=100us", "pair:tech=roce,delay=100us"}) {
        const std::string said = qperf(fabric, "-e 6 tcp_lat udp_lat");
        const double latency = tcp_bench(fabric, "send_lat", "1", "\"mean_usec\":");
        // The two kernels take about 7 us of it.
        CHECK(std::abs(number_behind(said, "tcp_lat:\n    latency  =") / 1e3 - latency) < 0.3);
        CHECK(std::abs(number_behind(said, "udp_lat:\n    latency  =") / 1e3 - latency) < 1);
    }
    for (const std::string fabric : {"pair:rate=sdr", "pair:tech=roce,rate=10g,mtu=4096"}) {
        CHECK(number_behind(qperf(fabric, "-m 64K tcp_bw"), "bw  =") * 8 / 1e9 ==
              doctest::Approx(tcp_bench(fabric, "send_bw", "65536", "\"gbps\":")).epsilon(0.02));
    }
}

} // namespace rdmalab::test
