#pragma once

#include "core/fabric/fabric.hpp"
#include "core/verbs/manager_state.hpp"

namespace rdmalab::fabric {
struct ManagerSettings;
} // namespace rdmalab::fabric

namespace rdmalab::wire {
struct PortCounters;
} // namespace rdmalab::wire

namespace rdmalab::sim {

class Inquirer;
class Network;
class Scheduler;
struct EchoRequest;
struct EchoResult;
struct MacCounters;
struct Subnet;

/// What ibstat prints for a port.
struct PortStatus {
    PortState state = PortState::Down;
    PhysicalState physical_state = PhysicalState::Polling;
    /// While the link is up.
    std::optional<fabric::LinkRate> rate{};
    Lid lid{};
    std::uint8_t lmc = 0;
    Lid sm_lid{};
    Guid guid{};
    /// The P_Key table, up to the last entry in use.
    std::vector<PKey> pkeys{};
    /// How many packets it has refused for their P_Key.
    std::uint32_t pkey_violations = 0;
    LinkLayer link_layer = LinkLayer::InfiniBand;
};

/// What ibping prints.
struct Pong {
    /// The port that answered.
    fabric::PortRef port{};
    Duration round_trip{};
};

/// What sminfo prints.
struct ManagerStatus {
    Lid lid{};
    Guid guid{};
    std::uint32_t activity = 0;
    std::uint8_t priority = 0;
    ManagerState state = ManagerState::NotActive;
};

/// What ibtracert prints: the links that a packet crosses, as far as it gets.
struct TracedRoute {
    struct Hop {
        fabric::PortRef from{};
        fabric::PortRef to{};
        /// The first LID of the switch or the adapter's port that it reaches.
        Lid lid{};
        fabric::LinkRate rate{};
    };

    enum class End : std::uint8_t { Arrived, NoRoute, PortNotActive, WrongPort, Loop, NoAnswer };

    Lid source{};
    Lid destination{};
    std::vector<Hop> hops{};
    End end = End::Arrived;
};
constexpr auto names(TracedRoute::End /*tag*/) {
    using enum TracedRoute::End;
    return std::to_array<Name<TracedRoute::End>>({{Arrived, "arrived"},
                                                  {NoRoute, "no-route"},
                                                  {PortNotActive, "port-not-active"},
                                                  {WrongPort, "wrong-port"},
                                                  {Loop, "loop"},
                                                  {NoAnswer, "no-answer"}});
}

/// What an operator does at a shell. Where the real tool sends MADs, so does this, and simulated
/// time passes until the answer comes. It may be called between runs or from inside a program.
/// `from` is the port that the tool runs on. A result of nothing means that no answer came.
class Operator {
public:
    Operator(Network& network, Scheduler& scheduler) : network_(network), scheduler_(scheduler) {}

    /// A port of a node, or of a host's first adapter. With no number, it is port 0 of a switch, or
    /// the first port in the best state of the adapter or the host. Throws InputError.
    fabric::PortRef port(std::string_view name, std::optional<PortNumber> number = {}) const;

    /// opensm. These return at once; `settle` waits for what follows.
    void start_manager(const fabric::ManagerSettings& settings);
    void start_manager(fabric::PortRef port, std::optional<std::uint8_t> priority = {});
    void stop_manager(fabric::PortRef port);
    /// Waits until the managers have dealt with all that has happened, which after a master's death
    /// includes the polls by which a standby notices. Returns how long that took; a little more
    /// time passes, to see that nothing follows.
    Duration settle();
    /// What the manager on this port knows, as opensm dumps it. Null unless a master runs there.
    /// It lasts until the simulation goes on.
    const Subnet* subnet(fabric::PortRef port) const;

    /// ibstat.
    PortStatus status(fabric::PortRef port) const;
    /// ethtool -S; see sim/link/mac.hpp. Throws InputError unless the port is Ethernet.
    const MacCounters& ethernet_counters(fabric::PortRef port) const;
    /// The ports by which an Ethernet switch may forward towards a host's port: one if it bridges,
    /// and all those of equal cost if it routes. None if it knows no way.
    std::vector<PortNumber> ports_towards(NodeId at, fabric::PortRef to) const;

    // The rest are InfiniBand's tools. On an Ethernet port they throw InputError.
    /// ibping.
    std::optional<Pong> ping(fabric::PortRef from, Lid to);
    /// ping, with its -s, -t and -M do; see sim/tcpip/ip/icmp.hpp.
    EchoResult ping(HostId from, const EchoRequest& request);
    /// perfquery.
    std::optional<wire::PortCounters> counters(fabric::PortRef from, Lid lid, PortNumber port);
    /// ibtracert, by directed routes, so that it shows where a broken route ends.
    TracedRoute trace_route(fabric::PortRef from, Lid to);
    /// sminfo: of the manager at `lid`, or else of the one that this port was last told of.
    std::optional<ManagerStatus> sminfo(fabric::PortRef from, std::optional<Lid> lid = {});
    /// smpquery, saquery and the rest of perfquery; see sim/agent/inquirer.hpp.
    Inquirer inquirer_at(fabric::PortRef port) const;

private:
    Network& network_;
    Scheduler& scheduler_;
};

} // namespace rdmalab::sim
