#pragma once

#include "sim/network.hpp"
#include "sim/tcpip/ip/icmp.hpp"
#include "sim/tcpip/udp.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

using Texts = std::vector<std::string>;

/// A fabric whose kernels the test drives directly, without programs. Hosts go by their numbers.
struct Hosts {
    explicit Hosts(const std::string& shape, trace::RecordingOptions recording = {.events = true});
    explicit Hosts(fabric::Fabric fabric, trace::RecordingOptions recording = {.events = true});

    sim::Kernel& operator[](std::uint32_t host) { return network.kernels().of(HostId{host}); }
    /// Of the interface with this name, or else of the host's first.
    IpAddress address(std::uint32_t host, std::string_view interface = {}) const;

    Time now() const { return world.engine.now(); }
    void run_for(Duration duration);
    void fault(const std::string& text);
    sim::EchoResult ping(std::uint32_t from, const sim::EchoRequest& request);

    const trace::Trace& trace() const { return recorder.trace(); }
    /// Those since the subnet came up, but for SMPs, as "h0 ARP request".
    Texts packets() const;
    /// Notes too.
    Texts findings() const;
    /// The last with this id.
    const trace::Finding& finding(std::string_view id) const;
    /// That finding's root causes.
    Texts causes(std::string_view id) const;
    /// Writes the capture, and gives these fields of the packets that pass the filter.
    Texts tshark(const std::string& filter, const Texts& fields) const;

    trace::Recorder recorder;
    sim::World world{.recorder = recorder};
    sim::Network network{world};
    /// For sockets that nothing waits on.
    sim::Signal changed;
};

Bytes counting_bytes(std::size_t length);
/// Everything that waits in the socket.
std::vector<Bytes> drain(sim::UdpSocket& socket);

} // namespace rdmalab::test
