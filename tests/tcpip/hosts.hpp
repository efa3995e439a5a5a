#pragma once

#include "sim/tcpip/ip/icmp.hpp"
#include "sim/tcpip/udp.hpp"
#include "tests/sim/sandbox.hpp"

namespace rdmalab::test {

/// A fabric whose kernels the test drives directly, without programs. Hosts go by their numbers.
struct Hosts : NetworkSandbox {
    explicit Hosts(const std::string& shape, trace::RecordingOptions recording = {.events = true});
    explicit Hosts(fabric::Fabric fabric, trace::RecordingOptions recording = {.events = true});

    sim::Kernel& operator[](std::uint32_t host) { return network.kernels().of(HostId{host}); }
    /// Of the interface with this name, or else of the host's first.
    IpAddress address(std::uint32_t host, std::string_view interface = {}) const;

    void fault(const std::string& text);
    sim::EchoResult ping(std::uint32_t from, const sim::EchoRequest& request);

    /// Those since the subnet came up, but for SMPs, as "h0 ARP request".
    Texts packets() const;
    /// Writes the capture, and gives these fields of the packets that pass the filter.
    Texts tshark(const std::string& filter, const Texts& fields) const;

    /// For sockets that nothing waits on.
    sim::Signal changed;
};

Bytes counting_bytes(std::size_t length);
/// Everything that waits in the socket.
std::vector<Bytes> drain(sim::UdpSocket& socket);

} // namespace rdmalab::test
