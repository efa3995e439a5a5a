#pragma once

#include "core/fabric/address_plan.hpp"
#include "sim/tcpip/devices/netdev.hpp"
#include "sim/tcpip/ip/fragments.hpp"

namespace rdmalab::sim {

/// IPv4 on one host: its interfaces and routes, and the ways of a datagram out, in and through.
class Ip {
public:
    Ip(Kernel& kernel, Kernels& all);

    // Interfaces and routes: routes.cpp.
    /// Its driver starts when it is first asked for.
    Netdev& device(const fabric::Interface& interface);
    /// Null if it has not started.
    Netdev* started_device(const Port& port) const;
    /// Whether its port is in its layer now.
    bool is_present(const fabric::Interface& interface) const;
    bool owns(IpAddress address) const;
    std::optional<Route> route(IpAddress destination);
    /// The entry that `route` goes by. Null if there is none.
    const fabric::IpRoute* best_route(IpAddress destination) const;
    Problem explain_unroutable(IpAddress destination) const;
    /// ICMP says that the path takes no more than this. Returns what is believed from now on.
    std::uint32_t learn_mtu(IpAddress destination, std::uint32_t mtu);

    // Datagrams: ip.cpp.
    void output(PacketPtr datagram, const Route& way, const Output& how);
    /// Returns when the core will have done the work of `input`.
    Time charge_input(const Packet& packet, Core& core, Cause cause);
    void input(Netdev& from, PacketPtr packet, const Arrival& arrival);
    /// Tells the sender of a datagram that its next hop was not found.
    void report_unreachable(const Skb& skb, FindingId finding);

private:
    struct PathMtu {
        std::uint32_t bytes = 0;
        Time expires{};
    };

    bool is_better_port(const fabric::IpRoute& entry, const fabric::IpRoute& than,
                        IpAddress destination) const;
    std::optional<HostId> idle_gateway_to(const fabric::Interface& target) const;
    Port& port_of(const fabric::Interface& interface) const;
    Netdev& loopback();

    void forward(Packet& datagram, const Arrival& arrival);
    /// In fragments, if it is too long.
    void transmit(Skb skb, const Route& way);

    Kernel& kernel_;
    Kernels& all_;
    /// Through each port in both of its layers, in the order in which they are tried.
    std::vector<fabric::IpRoute> routes_;
    std::vector<const fabric::Interface*> interfaces_;
    /// In the same order. Null until it starts.
    std::vector<std::unique_ptr<Netdev>> devices_;
    std::unique_ptr<Netdev> loopback_;
    std::map<IpAddress, PathMtu> path_mtus_;
    Reassembly reassembly_{kernel_};
    std::uint16_t identification_ = 1;
};

} // namespace rdmalab::sim
