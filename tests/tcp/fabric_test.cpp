// TCP across simulated fabrics.

#include "core/trace/pcap.hpp"
#include "sim/simulation.hpp"
#include "tests/support/capture.hpp"
#include "tests/tcp/streams.hpp"

#include <fmt/format.h>

#include <numeric>
#include <sstream>

namespace rdmalab::test {
namespace {

IpAddress address_of(Host& host) {
    return host.interfaces().front().address;
}

Ends connect_pair(Backend& backend, std::string_view server = "h1") {
    Socket listener = listener_on(backend.host(server), address_of(backend.host(server)));
    return connect_to(listener, backend.host("h0"));
}

/// Returns how long it took.
Duration transfer(sim::Simulation& simulation, Ends& ends, const Bytes& sent,
                  const std::string& from = "h0", const std::string& to = "h1") {
    const Time start = simulation.now();
    Bytes received(sent.size());
    simulation.run({{from, [&](Host&) { ends.client.send(sent).value(); }},
                    {to, [&](Host&) { ends.server.receive_all(received).value(); }}});
    CHECK(bool(received == sent));
    return simulation.now() - start;
}

std::string root_of(Backend& backend, std::string_view id) {
    const Texts causes = causes_of(backend.trace(), id);
    return causes.empty() ? "" : causes.front();
}

std::string in_hex(const Bytes& bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// What each of `flows` senders gets through to one receiver in `time`, after as long a start.
std::vector<double> shares_of(const std::string& keys, std::size_t flows, std::uint64_t seed,
                              Duration time) {
    const auto simulation =
        sim::open(fmt::format("star:hosts={},tech=ethernet,{}", flows + 1, keys), {.seed = seed});
    Host& sink = simulation->host("h0");
    Socket listener = listener_on(sink, address_of(sink));
    const Time start = simulation->now() + time / 2;
    const Time end = start + time;
    std::vector<double> shares(flows);
    std::vector<Ends> all;
    std::vector<Program> programs;
    for (std::size_t i = 0; i < flows; ++i) {
        const std::string name = fmt::format("h{}", i + 1);
        all.push_back(connect_to(listener, simulation->host(name)));
        programs.push_back({name, [&, i](Host& host) {
                                // The later ones must win their share from those that have it.
                                host.sleep_for(1ms * static_cast<int>(i + 1));
                                const Bytes block(65'536);
                                while (simulation->now() < end) {
                                    static_cast<void>(all[i].client.send(block, 1ms));
                                }
                            }});
        programs.push_back({"h0", [&, i](Host&) {
                                Bytes block(65'536);
                                while (simulation->now() < end) {
                                    const auto came = all[i].server.receive(block, 1ms).value_or(0);
                                    shares[i] +=
                                        simulation->now() > start ? static_cast<double>(came) : 0;
                                }
                            }});
    }
    simulation->run(std::move(programs));
    CHECK(simulation->trace().counters.at("buffer_drops") > 0);
    return shares;
}

void check_fairness(const std::string& keys, std::size_t flows, std::uint64_t seed, Duration time) {
    const auto shares = shares_of("rate=10g," + keys, flows, seed, time);
    const double sum = std::reduce(shares.begin(), shares.end());
    const double squares = std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
    const double jain = sum * sum / (static_cast<double>(flows) * squares);
    const double gbps = sum * 8 / static_cast<double>(time / 1ns);
    INFO(flows, " flows, seed ", seed);
    CHECK(jain >= 0.9);
    CHECK(gbps > 9);
}

} // namespace

TEST_CASE("a stream crosses every kind of fabric, with and without offloads") {
    const Bytes sent = stream_of(300'000);
    for (const char* fabric :
         {"pair", "pair:tech=roce", "direct:tech=ethernet,jumbo=on",
          "pair:tech=ethernet,forwarding=route",
          "pair:tech=ethernet,tso=off,gro=off,checksum_offload=off,cpu_cores=1"}) {
        CAPTURE(std::string(fabric));
        const auto simulation = sim::open(fabric);
        Ends ends = connect_pair(*simulation);
        transfer(*simulation, ends, sent);
        CHECK(ends.client.tcp_info().value().retransmitted_segments == 0);
        CHECK(simulation->trace().findings.empty());
    }
}

TEST_CASE("a socket that one program closes stays open until another's call on it returns") {
    const auto simulation = sim::open("pair:tech=ethernet");
    Ends ends = connect_pair(*simulation);
    Bytes buffer(8);
    simulation->run({{"h1", [&](Host&) { CHECK(ends.server.receive(buffer).value() == 4); }},
                     {"h1",
                      [&](Host& host) {
                          host.sleep_for(1ms);
                          ends.server.close();
                      }},
                     {"h0", [&](Host& host) {
                          host.sleep_for(2ms);
                          CHECK(ends.client.tcp_info().value().state == TcpState::Established);
                          ends.client.send(bytes_of("late")).value();
                          Bytes answer(8);
                          CHECK(ends.client.receive(answer).value() == 0);
                      }}});
}

TEST_CASE("tshark follows a stream through loss, and finds every checksum good") {
    if (!have_program("tshark")) {
        return;
    }
    const auto simulation = sim::open("pair:tech=ethernet", {.recording = {.events = true}});
    const Bytes request = stream_of(100'000);
    const Bytes answer = stream_of(3000);
    {
        Ends ends = connect_pair(*simulation);
        simulation->inject(fabric::parse_fault("drop:from=h0,nth=20,count=2"));
        transfer(*simulation, ends, request);
        std::swap(ends.client, ends.server);
        transfer(*simulation, ends, answer, "h1", "h0");
    }
    simulation->host("h0").sleep_for(1ms);
    const TempFolder folder;
    write_pcap(folder / "p", std::array{&simulation->trace()});

    // One side's lines of hexadecimal are indented.
    std::array<std::string, 2> followed;
    std::istringstream report(tshark_says(
        folder / "p", {"-otcp.reassemble_out_of_order:TRUE", "-q", "-zfollow,tcp,raw,0"}));
    for (std::string line; std::getline(report, line);) {
        if (line.find_first_not_of("\t0123456789abcdef") == std::string_view::npos) {
            followed.at(line.starts_with('\t') ? 1 : 0) += trim(line);
        }
    }
    CHECK(bool(followed[0] == in_hex(request)));
    CHECK(bool(followed[1] == in_hex(answer)));

    const std::string fields =
        tshark_says(folder / "p", {"-Ytcp", "-Tfields", "-eip.checksum.status",
                                   "-etcp.checksum.status", "-etcp.options.sack_le"});
    const auto lines = split(trim(fields), '\n');
    CHECK(lines.size() > 70);
    std::size_t with_sack = 0;
    for (const std::string_view line : lines) {
        CHECK(line.starts_with("1\t1"));
        with_sack += line.size() > 4 ? 1 : 0;
    }
    CHECK(with_sack > 0);
    // tshark's own judgement: a handshake, data and a close by FIN, and no reset.
    CHECK(trim(tshark_says(folder / "p", {"-2", "-Ytcp.flags==0x002", "-Tfields",
                                          "-etcp.completeness"})) == "31");
}

// Jumbo frames and a small buffer make the sawtooth short, so that a short run holds many teeth.
TEST_CASE("flows share a bottleneck fairly" * doctest::test_suite("long")) {
    for (const std::size_t flows : {2, 4, 8}) {
        for (const std::uint64_t seed : {1, 2, 3}) {
            check_fairness("jumbo=on,buffer=2MiB", flows, seed, 120ms);
        }
    }
}

TEST_CASE("flows share a bottleneck fairly with every default" * doctest::test_suite("long")) {
    check_fairness("jumbo=off", 4, 1, 200ms);
}

TEST_CASE("a lost segment costs a round trip, but a lost last one costs a timeout") {
    const auto simulation = sim::open("pair:tech=ethernet");
    Ends ends = connect_pair(*simulation);
    simulation->inject(fabric::parse_fault("drop:from=h0,nth=5"));
    CHECK(transfer(*simulation, ends, stream_of(50'000)) < 1ms);
    CHECK_FALSE(has_finding(simulation->trace(), "tcp-timeout"));

    simulation->host("h0").sleep_for(50ms);
    simulation->inject(fabric::parse_fault("drop:from=h0"));
    CHECK(transfer(*simulation, ends, stream_of(100)) > 200ms);
    CHECK(root_of(*simulation, "tcp-timeout") != "");
}

TEST_CASE("windows grow to fill a long path, unless a buffer's size has been set") {
    const Bytes sent = stream_of(3'000'000);
    const auto time_with = [&](bool is_set) {
        const auto simulation = sim::open("pair:tech=ethernet,jumbo=on,delay=250us");
        Socket listener = listener_on(simulation->host("h1"), address_of(simulation->host("h1")));
        if (is_set) {
            listener.set_option(SocketOption::ReceiveBuffer, 65'536).value();
        }
        Ends ends = connect_to(listener, simulation->host("h0"));
        return transfer(*simulation, ends, sent);
    };
    // 64 KiB in each round trip of 1 ms.
    CHECK(time_with(true) > 45ms);
    CHECK(time_with(false) < 15ms);
}

TEST_CASE("a gateway with a smaller MTU teaches the sender a smaller segment") {
    const auto simulation = sim::open("gateway:frame_mtu=9000+1500+9000,switch_mtu=9000");
    Ends ends = connect_pair(*simulation, "h2");
    CHECK(ends.client.tcp_info().value().mss == 1992);
    transfer(*simulation, ends, stream_of(50'000), "h0", "h2");
    CHECK(ends.client.tcp_info().value().mss == 1448);
    CHECK(has_finding(simulation->trace(), "ip-needs-fragments"));
    CHECK(has_finding(simulation->trace(), "tcp-path-mtu"));
}

TEST_CASE("a switch with a smaller MTU says nothing, so only short messages get through") {
    const auto simulation = sim::open("pair:tech=ethernet,jumbo=on,switch_mtu=1500");
    Ends ends = connect_pair(*simulation);
    transfer(*simulation, ends, stream_of(1000));
    Bytes message(5000);
    ends.client.send(message).value();
    CHECK(ends.server.receive(message, 2s).code() == Errno::Again);
    CHECK(root_of(*simulation, "tcp-timeout") != "");
}

TEST_CASE("failures to connect say why") {
    const auto simulation = sim::open("pair:tech=ethernet", {.time_limit = 200s});
    Host& h1 = simulation->host("h1");
    Socket client = simulation->host("h0").open_socket().value();
    SUBCASE("no listener") {
        CHECK(client.connect({address_of(h1), 80}).code() == Errno::Refused);
        CHECK(root_of(*simulation, "tcp-refused") == "tcp-no-listener");
    }
    SUBCASE("a listener on another interface") {
        const Socket listener = listener_on(h1, h1.interfaces().back().address);
        CHECK(client.connect({address_of(h1), listener.local_address().port}).code() ==
              Errno::Refused);
        CHECK(root_of(*simulation, "tcp-refused") == "tcp-listens-elsewhere");
    }
    SUBCASE("no such host") {
        CHECK(client.connect({{address_of(h1).value + 50}, 80}).code() == Errno::HostUnreachable);
        CHECK(root_of(*simulation, "tcp-unreachable") != "");
    }
    SUBCASE("every SYN lost") {
        simulation->inject(fabric::parse_fault("loss:rate=1,opcode=syn"));
        const Time start = simulation->now();
        CHECK(client.connect({address_of(h1), 80}).code() == Errno::TimedOut);
        CHECK((simulation->now() - start) / 1s == 127);
        CHECK(root_of(*simulation, "tcp-no-answer") != "");
    }
}

TEST_CASE("two short writes and then a read wait 40 ms, unless NODELAY is set") {
    for (const bool no_delay : {false, true}) {
        const auto simulation = sim::open("pair:tech=ethernet");
        auto [client, server] = connect_pair(*simulation);
        client.set_option(SocketOption::NoDelay, no_delay ? 1 : 0).value();
        Bytes buffer(8);
        const Time start = simulation->now();
        for (int round = 0; round < 3; ++round) {
            client.send(bytes_of("head")).value();
            client.send(bytes_of("body")).value();
            server.receive_all(buffer).value();
            server.send(buffer).value();
            client.receive_all(buffer).value();
        }
        // The first round is acknowledged at once.
        CHECK((simulation->now() - start) / 40ms == (no_delay ? 0 : 2));
        CHECK(has_finding(simulation->trace(), "tcp-nagle-delay") != no_delay);
    }
}

TEST_CASE("a reader that has stopped is named, and so is a wait that cannot end") {
    const auto simulation = sim::open("pair:tech=ethernet");
    Ends ends = connect_pair(*simulation);
    Bytes buffer(5'000'000);
    SUBCASE("no one reads") {
        CHECK(ends.client.send(buffer, 1s).value() < buffer.size());
        CHECK(has_finding(simulation->trace(), "tcp-zero-window"));
    }
    SUBCASE("no one writes, and the ACK of what it sent wakes it in vain") {
        ends.client.send(bytes_of("hello")).value();
        const Time began = simulation->now();
        CHECK_THROWS_AS(static_cast<void>(ends.client.receive(buffer)), RunStuck);
        CHECK(detail_of(simulation->trace(), "stuck-on-connection", "since") == to_text(began));
    }
}

TEST_CASE("the trace leads from a recv back to the send, and a seed repeats it") {
    const auto story = [] {
        const auto simulation = sim::open("pair:tech=ethernet", {.recording = {.events = true}});
        Ends ends = connect_pair(*simulation);
        simulation->host("h0").sleep_for(1ms);
        transfer(*simulation, ends, stream_of(100));
        const auto& events = simulation->trace().events;
        const auto is_call = [](const trace::Event& event, SocketCall call) {
            const auto* called = event.as<trace::SocketCalled>();
            return called != nullptr && called->call == call && called->bytes == 100;
        };
        const trace::Event* event = &*std::ranges::find_if(
            events, [&](const auto& each) { return is_call(each, SocketCall::Receive); });
        std::vector<Time> times;
        for (; event->cause; event = &events[event->cause->value]) {
            times.push_back(event->time);
        }
        CHECK(is_call(*event, SocketCall::Send));
        return times;
    };
    CHECK(story() == story());
}

TEST_CASE("a program can ping") {
    const auto simulation = sim::open("pair:tech=ethernet");
    Host& h0 = simulation->host("h0");
    const IpAddress peer = address_of(simulation->host("h1"));
    const Duration with_arp = h0.ping(peer).value();
    CHECK(h0.ping(peer).value() < with_arp);
    CHECK(h0.ping({peer.value + 50}).code() == Errno::TimedOut);
}

} // namespace rdmalab::test
