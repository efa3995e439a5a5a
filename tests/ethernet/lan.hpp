#pragma once

// Ethernet's links and switches alone: no adapters, no transport and no kernel.

#include "sim/ethernet/router.hpp"
#include "sim/ethernet/topology.hpp"
#include "sim/link/link.hpp"
#include "tests/sim/sandbox.hpp"

namespace rdmalab::test {

/// A host's port that notes what arrives, and answers ARP.
class Terminal final : public sim::Node {
public:
    struct Arrival {
        Time time;
        wire::Frame frame;
        PacketId id;
        Bytes payload;
    };

    Terminal(sim::World& world, NodeId id);
    void receive(sim::Port& at, sim::PacketPtr packet) override;

    const fabric::Interface& interface() const;
    /// Those for its own address.
    std::vector<Arrival> arrivals;
    std::size_t overheard = 0;
    /// How long it takes to move a frame out of its buffer.
    Duration time_per_frame{};
    sim::EthernetMac mac{port(1)};

private:
    Time busy_until_{};
};

/// By default each frame takes 1,024 bytes of a link, which is 81.92 ns at 100 Gb/s.
struct Frames {
    unsigned count = 1;
    std::uint32_t payload = 958;
    std::uint8_t priority = 3;
    std::uint16_t source_port = 50000;
    std::function<void(wire::Frame&)> change{};
};

struct Lan : Sandbox {
    /// `keys` follow "tech=roce,delay=1us" after the shape's own.
    explicit Lan(const std::string& shape, const std::string& keys = "",
                 trace::RecordingOptions options = {.events = true});

    sim::EthernetSwitch& node(std::string_view name);
    /// The switch's port that a host is cabled to.
    sim::Port& port_of(unsigned host);
    const sim::Mac& mac_of(unsigned host) { return *port_of(host).mac(); }

    /// UDP, to the host's MAC address if it is in the same subnet, and else to the router's.
    void send(unsigned from, unsigned to, const Frames& frames = {});
    std::size_t delivered() const;

    /// What a timeout at this host would name as its cause.
    std::string cause_at(unsigned host) const;

    template <class Body>
    std::vector<trace::Event> events() const {
        return events_of<Body>(trace());
    }

    sim::Topology topology{world};
    std::deque<Terminal> hosts;
    std::deque<sim::EthernetSwitch> switches;
    std::deque<sim::Link> links;
};

} // namespace rdmalab::test
