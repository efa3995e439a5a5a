#pragma once

#include "sim/adapter/adapter.hpp"
#include "sim/adapter/addressing/gid_table.hpp"

namespace rdmalab::sim {

/// A network interface, with the port that is behind it.
struct Interface {
    HostId host{};
    /// What it is when a run starts.
    const fabric::Interface* first = nullptr;
    /// Both null for the management port.
    Adapter* adapter = nullptr;
    Port* port = nullptr;

    // These change with the port's mode.
    const fabric::Interface& plan() const { return port != nullptr ? interface_of(*port) : *first; }
    const std::string& name() const { return plan().name; }
    IpAddress address() const { return plan().address; }
    bool offers_rdma() const { return port != nullptr && has_rdma(*port); }
    bool is_ethernet() const { return port == nullptr || port->is_ethernet(); }

    /// As IPoIB's parent interface, it is in the partition at index 0, named by its full key.
    PKey partition() const {
        return is_ethernet() ? default_pkey : as_full_member(port->pkeys().at(0));
    }
    bool is_up() const { return port != nullptr && port->state() == PortState::Active; }
    bool shares_ib_subnet(const Interface& peer) const {
        return !is_ethernet() && !peer.is_ethernet() && is_up() && peer.is_up() &&
               are_joined(*port, *peer.port);
    }
};

/// The fabric's address plan as RDMA uses it: which device is behind which IP address.
class Interfaces {
public:
    Interfaces() = default;
    Interfaces(const fabric::AddressPlan& plan, std::size_t hosts,
               const std::vector<Adapter*>& adapters);

    /// Its adapters' ports, then its management port.
    const std::vector<Interface>& of(HostId host) const { return by_host_.at(host.value); }
    const Interface* find(IpAddress address) const;
    /// The RDMA port that a host, or one adapter of it, uses unless told otherwise: the first that
    /// is active, or else the first with a link. Null if it has none.
    const Interface* usual(HostId host, const Adapter* adapter = nullptr) const;
    /// As the host's routing table would choose, or else the usual one.
    const Interface* towards(HostId host, IpAddress address) const;
    /// Why a host has no usual port, if it has adapters at all.
    std::optional<Problem> explain_no_rdma(HostId host) const;

private:
    const fabric::AddressPlan* plan_ = nullptr;
    std::vector<std::vector<Interface>> by_host_;
};

} // namespace rdmalab::sim
