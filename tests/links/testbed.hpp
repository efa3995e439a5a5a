#pragma once

// Links and switches alone: no transport, no agents and no subnet manager.

#include "sim/link/link.hpp"
#include "sim/switch/switch.hpp"
#include "tests/sim/sandbox.hpp"

namespace rdmalab::test {

/// Switches in a ring, each with its hosts from port 3 on. Port 1 of each leads to port 2 of the
/// next. Link N is host N's, and the ring's follow. All are 4xEDR, and 10 ns long.
fabric::Fabric ring_of(unsigned switches, unsigned hosts_each);

/// An adapter that only notes what arrives.
class Station final : public sim::Node {
public:
    struct Arrival {
        Time time;
        wire::Lrh lrh;
        PacketId id;
    };

    using Node::Node;
    void receive(sim::Port& at, sim::PacketPtr packet) override;

    std::vector<Arrival> arrivals;
    /// It gives no credits back.
    bool is_stuck = false;
};

struct Burst {
    unsigned count = 1;
    std::uint32_t payload = 4096;
    std::uint8_t service_level = 0;
    PKey pkey = default_pkey;
    bool is_management = false;
};

/// A fabric from `ring_of`, ACTIVE, and routed clockwise. Host N has LID N + 1.
struct Testbed final : Sandbox, sim::Manageable {
    /// Sending to it reaches every other host.
    static constexpr unsigned everyone = first_multicast_lid.value - 1;

    explicit Testbed(fabric::Fabric fabric, trace::RecordingOptions options = {.events = true});

    sim::Port& host_port(unsigned host) { return hosts.at(host).port(1); }
    sim::Port& switch_port(unsigned index, PortNumber port) {
        return switches.at(index).port(port);
    }
    /// Changes the settings of every cabled port.
    void set_all(const std::function<void(sim::Port::Settings&)>& change);

    void send(unsigned from, unsigned to, const Burst& burst = {});

    void on_management_packet(sim::Port& /*port*/, sim::PacketPtr /*packet*/) override {}
    void on_link_changed(sim::Port& port) override;

    std::deque<Station> hosts;
    std::deque<sim::Switch> switches;
    std::deque<sim::Link> links;
    /// Whether a link that comes up is made ACTIVE at once.
    bool activates = true;

private:
    void route(unsigned index);
};

} // namespace rdmalab::test
