// The files that tell a program of its host's network.

#include "sim/guest/net/links.hpp"
#include "sim/guest/net/net.hpp"
#include "sim/guest/sysfs.hpp"
#include "sim/tcpip/ip/ip.hpp"
#include "sim/tcpip/tcp/socket.hpp"
#include "sim/tcpip/udp.hpp"

#include <net/if.h>
#include <net/if_arp.h>
#include <net/route.h>
#include <netinet/in.h>

namespace rdmalab::guest {
namespace {

void add_link_folder(Machine& machine, std::size_t place, const std::string& name,
                     const sim::Interface* interface) {
    const bool is_fast = interface != nullptr && interface->adapter != nullptr;
    const std::string parent =
        is_fast ? device_folder(machine, *interface->adapter) : "/sys/devices/virtual";
    const std::string folder = parent + "/net/" + name;
    if (is_fast) {
        add_to_class(machine.tree(), "net", folder);
    } else {
        machine.tree().add_link("/sys/class/net/" + name, "../../devices/virtual/net/" + name);
    }
    const auto add = [&](const char* file, auto value) {
        machine.tree().add_text(folder + "/" + file, [&machine, place, value] {
            return fmt::format("{}\n", value(links_of(machine).at(place)));
        });
    };
    using Link = const NetworkLink&;
    add("ifindex", [](Link link) { return link.index; });
    add("iflink", [](Link link) { return link.index; });
    add("type", [](Link link) { return link.type; });
    add("mtu", [](Link link) { return link.device->mtu(); });
    add("address", [](Link link) { return link_address_text(link.hardware_address); });
    add("broadcast", [](Link link) { return link_address_text(link.broadcast_address); });
    add("addr_len", [](Link link) { return link.hardware_address.size(); });
    add("flags",
        [](Link link) { return fmt::format("{:#x}", link.flags() & ~unsigned{IFF_RUNNING}); });
    add("carrier", [](Link link) { return link.has_carrier ? 1 : 0; });
    add("operstate", [](Link link) {
        return link.interface == nullptr ? "unknown" : link.has_carrier ? "up" : "down";
    });
    add("tx_queue_len", [](Link link) { return link.queue_length; });
    add("statistics/rx_bytes", [](Link link) { return link.device->received().bytes; });
    add("statistics/rx_packets", [](Link link) { return link.device->received().packets; });
    add("statistics/tx_bytes", [](Link link) { return link.device->sent().bytes; });
    add("statistics/tx_packets", [](Link link) { return link.device->sent().packets; });
    const int port = is_fast ? interface->port->number() - 1 : 0;
    add("dev_port", [port](Link) { return port; });
    add("dev_id", [port](Link) { return fmt::format("0x{:x}", port); });
    if (interface != nullptr) {
        add("speed", [](Link link) {
            return link.has_carrier ? std::int64_t{link.megabits_per_second} : -1;
        });
        add("duplex", [](Link) { return "full"; });
    }
    if (interface != nullptr && !interface->is_ethernet()) {
        add("mode", [](Link) { return "datagram"; });
        add("pkey",
            [](Link link) { return fmt::format("{:#06x}", link.interface->partition().value); });
    }
}

std::string traffic_lines(const NetworkLink& link) {
    const auto [in, out] = std::pair(link.device->received(), link.device->sent());
    return fmt::format("{:>6}: {:7} {:7}    0    0    0     0          0         0 {:8} {:7}    0  "
                       "  0    0     0       0          0\n",
                       link.name(), in.bytes, in.packets, out.bytes, out.packets);
}

std::string route_lines(const NetworkLink& link) {
    std::string text;
    for (const fabric::IpRoute& route : link.routes) {
        text += fmt::format(
            "{}\t{:08X}\t{:08X}\t{:04X}\t0\t0\t{}\t{:08X}\t0\t0\t0\n", link.name(),
            htonl(route.to.network.value), htonl(route.via.value_or(IpAddress{}).value),
            RTF_UP | (route.via ? RTF_GATEWAY : 0), route.metric, htonl(route.to.mask()));
    }
    return text;
}

std::string arp_lines(const NetworkLink& link) {
    std::string text;
    for (const auto& [address, neighbour] : link.device->neighbours().entries()) {
        if (neighbour.has_address()) {
            text += fmt::format(
                "{:16} {:<#12x}{:<#12x}{}     *        {}\n", to_text(address), link.type, ATF_COM,
                link_address_text(link_address_bytes(neighbour.link_address)), link.name());
        }
    }
    return text;
}

/// /proc/net/tcp or udp. It tells no queues, timers or owners.
std::string socket_table(Machine& machine, SocketType type) {
    sim::Kernel& stack = machine.network().kernels().of(machine.id());
    std::string text = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when "
                       "retrnsmt   uid  timeout inode\n";
    auto add = [&text, line = 0](SocketAddress own, SocketAddress peer, TcpState state) mutable {
        text += fmt::format("{:4}: {:08X}:{:04X} {:08X}:{:04X} {:02X} 00000000:00000000 "
                            "00:00000000 00000000     0        0 0\n",
                            line++, htonl(own.ip.value), own.port, htonl(peer.ip.value), peer.port,
                            number_of(state));
    };
    if (type == SocketType::Datagram) {
        for (const auto& [port, socket] : stack.udp().ports()) {
            add(socket->local(), socket->peer().value_or(SocketAddress{}),
                socket->peer() ? TcpState::Established : TcpState::Closed);
        }
        return text;
    }
    for (const auto& [port, socket] : stack.tcp().ports()) {
        if (socket->state() != TcpState::Closed) {
            add(socket->local(), socket->peer(), socket->state());
        }
    }
    return text;
}

void add_network_table(Machine& machine, const std::string& name, const char* heading,
                       std::string (*lines)(const NetworkLink&)) {
    machine.tree().add_text("/proc/net/" + name, [&machine, heading, lines] {
        std::string text = heading;
        for (const NetworkLink& link : links_of(machine)) {
            text += lines(link);
        }
        return text;
    });
}

} // namespace

void add_network(Machine& machine) {
    Tree& tree = machine.tree();
    tree.replace_folder("/sys/class/net");
    tree.replace_folder("/sys/devices/virtual/net");
    add_link_folder(machine, 0, "lo", nullptr);
    for (std::size_t place = 2;
         const sim::Interface& interface : machine.network().interfaces().of(machine.id())) {
        add_link_folder(machine, interface.port == nullptr ? 1 : place++, interface.name(),
                        &interface);
    }

    tree.replace_folder("/proc/net");
    add_network_table(
        machine, "dev",
        "Inter-|   Receive                                                |  Transmit\n"
        " face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs "
        "drop fifo colls carrier compressed\n",
        traffic_lines);
    add_network_table(
        machine, "route",
        "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT\n",
        route_lines);
    add_network_table(
        machine, "arp",
        "IP address       HW type     Flags       HW address            Mask     Device\n",
        arp_lines);
    tree.add_text("/proc/net/tcp",
                  [&machine] { return socket_table(machine, SocketType::Stream); });
    tree.add_text("/proc/net/udp",
                  [&machine] { return socket_table(machine, SocketType::Datagram); });
    tree.add_text("/proc/net/if_inet6", "");

    const fabric::KernelSettings settings =
        fabric::kernel_settings(machine.network().world().fabric()[machine.id()]);
    tree.replace_folder("/proc/sys/net");
    for (const auto& [name, value] : std::initializer_list<std::pair<std::string, std::string>>{
             {"core/somaxconn", "4096"},
             {"core/rmem_max", "212992"},
             {"core/wmem_max", "212992"},
             {"ipv4/ip_forward", settings.ip_forward ? "1" : "0"},
             {"ipv4/ip_local_port_range", "32768\t60999"},
             {"ipv4/tcp_congestion_control", "cubic"},
             {"ipv4/tcp_rmem", fmt::format("4096\t131072\t{}", settings.tcp_rmem)},
             {"ipv4/tcp_wmem", fmt::format("4096\t16384\t{}", settings.tcp_wmem)},
             {"ipv6/conf/all/disable_ipv6", "1"}}) {
        tree.add_text("/proc/sys/net/" + name, value + "\n");
    }
}

} // namespace rdmalab::guest
