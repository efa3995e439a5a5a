#pragma once

#include "sim/adapter/adapter.hpp"
#include "sim/agent/agent.hpp"
#include "sim/cm/connection_manager.hpp"
#include "sim/fault_injector.hpp"
#include "sim/subnet/managers.hpp"
#include "sim/tcpip/kernels.hpp"

#include <deque>

namespace rdmalab::sim {

class Pulse;
class EthernetMac;
class Topology;

/// A fabric's hardware and the services that run on it, built from its description and cabled.
class Network {
public:
    explicit Network(World& world);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    ~Network();

    /// Runs the engine until the subnet manager, if there is one, has finished its first sweep.
    void bring_up(Pulse* pulse = nullptr);
    void inject(const fabric::Fault& fault) { injector_.inject(fault); }

    /// Teaches Ethernet switches every host's addresses, for a run whose hosts skip ARP.
    void prime_ethernet();
    /// Switches an adapter's port between InfiniBand and Ethernet. Its link trains again.
    void set_link_layer(fabric::PortRef ref, LinkLayer layer);

    /// Brings the trace's counters of ports and adapters up to date.
    void record_usage() const;

    World& world() const { return world_; }
    Node& node(NodeId id) const { return *nodes_.at(id.value); }
    Port& port(fabric::PortRef ref) const { return node(ref.node).port(ref.port); }
    Adapter& adapter(NodeId id) const { return dynamic_cast<Adapter&>(node(id)); }
    /// The node must have, or have had, an InfiniBand port.
    Agent& agent(NodeId id) { return *agents_.at(id.value); }
    Topology& topology() const { return *topology_; }
    Managers& managers() { return managers_; }
    Kernels& kernels() { return kernels_; }

    const Interfaces& interfaces() const { return interfaces_; }
    ConnectionManager& connection_manager(HostId host) {
        return connection_managers_.at(host.value);
    }

private:
    void add_switch(NodeId id, fabric::Generation generation, fabric::LinkRate fastest_ethernet);
    void add_adapter(NodeId id, fabric::Generation generation);
    void equip(Port& end, LinkLayer layer);

    World& world_;
    std::unique_ptr<Topology> topology_;
    std::vector<std::unique_ptr<Node>> nodes_;
    std::vector<Adapter*> adapters_;
    std::deque<Link> links_;
    /// Those of adapters' ports. One stays when its port changes mode, since events name it.
    std::map<fabric::PortRef, std::unique_ptr<EthernetMac>> macs_;
    std::vector<std::unique_ptr<Agent>> agents_;
    Managers managers_{world_, agents_};
    Kernels kernels_{world_, nodes_};
    Interfaces interfaces_;
    std::deque<ConnectionManager> connection_managers_;
    FaultInjector injector_{*this};
};

} // namespace rdmalab::sim
