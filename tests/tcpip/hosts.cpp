#include "tests/tcpip/hosts.hpp"

#include "core/trace/pcap.hpp"
#include "tests/support/capture.hpp"

#include <algorithm>

namespace rdmalab::test {

Hosts::Hosts(const std::string& shape, trace::RecordingOptions recording)
    : Hosts(fabric::load(shape).fabric, recording) {}

Hosts::Hosts(fabric::Fabric fabric, trace::RecordingOptions recording)
    : NetworkSandbox(std::move(fabric), {.events = recording.events, .management_packets = false}) {
    world.sampler.set_period(recording.sample_period, {});
}

IpAddress Hosts::address(std::uint32_t host, std::string_view interface) const {
    for (const fabric::Interface& each : world.addresses.of(HostId{host})) {
        if (interface.empty() || each.name == interface) {
            return each.address;
        }
    }
    FAIL("no such interface");
    return {};
}

void Hosts::fault(const std::string& text) {
    inject(text);
    run_for({});
}

sim::EchoResult Hosts::ping(std::uint32_t from, const sim::EchoRequest& request) {
    std::optional<sim::EchoResult> result;
    (*this)[from].icmp().ping(request, {}, [&](const sim::EchoResult& given) { result = given; });
    while (!result && world.engine.step()) {
    }
    REQUIRE(result.has_value());
    return *result;
}

Texts Hosts::packets() const {
    Texts all;
    for (const trace::Event& event : trace().events) {
        if (const auto* sent = event.as<trace::PacketSent>()) {
            const fabric::Fabric& fabric = world.fabric();
            all.push_back((event.host ? fabric[*event.host].name : fabric[*event.node].name) + " " +
                          sent->label);
        }
    }
    return all;
}

Texts Hosts::tshark(const std::string& filter, const Texts& fields) const {
    const TempFolder folder;
    write_pcap(folder / "p", std::array{&trace()});
    return tshark_lines(folder / "p", fields, filter);
}

Bytes counting_bytes(std::size_t length) {
    Bytes bytes(length);
    std::ranges::generate(bytes, [next = 0U]() mutable { return std::byte(next++ % 251); });
    return bytes;
}

std::vector<Bytes> drain(sim::UdpSocket& socket) {
    std::vector<Bytes> all;
    while (const auto datagram = socket.receive()) {
        all.push_back(copy_of(datagram->packet->payload));
    }
    return all;
}

} // namespace rdmalab::test
