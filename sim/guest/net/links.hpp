#pragma once

// A host's network interfaces, as Linux describes them by netlink, by ioctl and in files alike.

#include "sim/guest/machine.hpp"
#include "sim/tcpip/devices/netdev.hpp"

namespace rdmalab::guest {

struct NetworkLink {
    int index = 0;
    /// Null for loopback.
    const sim::Interface* interface = nullptr;
    sim::Netdev* device = nullptr;
    fabric::Prefix subnet{};
    /// As ARPHRD_ETHER.
    std::uint16_t type = 0;
    Bytes hardware_address{};
    Bytes broadcast_address{};
    bool has_carrier = true;
    /// 0 if it has no such thing, or no link.
    std::uint32_t megabits_per_second = 0;
    std::uint32_t queue_length = 1000;
    std::vector<fabric::IpRoute> routes{};

    const std::string& name() const { return device->name(); }
    /// IFF_UP and the like.
    unsigned flags() const;
};

/// `lo`, `eth0` and then the adapters' ports, as they are now.
std::vector<NetworkLink> links_of(Machine& machine);
Bytes link_address_bytes(const wire::LinkAddress& address);
/// As "02:00:00:00:01:01".
std::string link_address_text(ByteView address);

/// SIOCGIFADDR and its kin, on any descriptor. It passes for other requests.
Reply answer_link_ioctl(const SystemCall& call);
sim::Problem cannot_change_network();

/// While a program manages the subnet from that port, all IPoIB interfaces join as their ports
/// become active. opensm answers a join before it sets the switches, so one at first use is too
/// late.
void join_groups_under(const sim::Port& manager, sim::Network& network);

} // namespace rdmalab::guest
