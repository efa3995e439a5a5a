#include "sim/guest/net/links.hpp"

#include "sim/guest/net/addresses.hpp"
#include "sim/tcpip/devices/ipoib_device.hpp"
#include "sim/tcpip/devices/loopback.hpp"
#include "sim/tcpip/devices/management_device.hpp"
#include "sim/tcpip/ip/ip.hpp"

#include <net/if.h>
#include <net/if_arp.h>

namespace rdmalab::guest {
namespace {

NetworkLink link_for(sim::Kernel& stack, const sim::Interface& interface) {
    const fabric::Interface& plan = interface.plan();
    sim::Netdev& device = stack.ip().device(plan);
    const auto* ipoib = dynamic_cast<const sim::IpoibDevice*>(&device);
    const bool has_carrier = interface.port == nullptr || interface.is_up();
    const DataRate rate =
        interface.port != nullptr ? interface.port->data_rate() : sim::ManagementDevice::rate;
    return {.interface = &interface,
            .device = &device,
            .subnet = plan.subnet,
            .type =
                ipoib != nullptr ? std::uint16_t{ARPHRD_INFINIBAND} : std::uint16_t{ARPHRD_ETHER},
            .hardware_address = ipoib != nullptr ? link_address_bytes(ipoib->link_address())
                                                 : link_address_bytes(plan.mac),
            .broadcast_address = link_address_bytes(device.broadcast_address()),
            .has_carrier = has_carrier,
            .megabits_per_second = has_carrier ? static_cast<std::uint32_t>(rate.gbps() * 1000) : 0,
            .queue_length = ipoib != nullptr ? 256U : 1000U,
            .routes = stack.world().addresses.routes_through(plan)};
}

} // namespace

unsigned NetworkLink::flags() const {
    return IFF_UP | (interface == nullptr ? IFF_LOOPBACK : IFF_BROADCAST | IFF_MULTICAST) |
           (has_carrier ? unsigned{IFF_RUNNING} : 0U);
}

std::vector<NetworkLink> links_of(Machine& machine) {
    sim::Kernel& stack = machine.network().kernels().of(machine.id());
    std::vector<NetworkLink> links{{.device = stack.route(sim::Loopback::localhost).value().device,
                                    .subnet = {{0x7f00'0000}, 8},
                                    .type = ARPHRD_LOOPBACK,
                                    .hardware_address = link_address_bytes(MacAddress{}),
                                    .broadcast_address = link_address_bytes(MacAddress{})}};
    for (const sim::Interface& interface : machine.network().interfaces().of(machine.id())) {
        links.insert(interface.port == nullptr ? links.begin() + 1 : links.end(),
                     link_for(stack, interface));
    }
    for (int index = 0; NetworkLink & link : links) {
        link.index = ++index;
    }
    return links;
}

Bytes link_address_bytes(const wire::LinkAddress& address) {
    if (const auto* mac = std::get_if<MacAddress>(&address)) {
        const Bytes wide = packed(htobe64(mac->value));
        return {wide.begin() + 2, wide.end()};
    }
    const auto& ipoib = std::get<wire::IpoibAddress>(address);
    Bytes bytes = packed(htobe32(ipoib.qp.value));
    std::ranges::copy(packed(ipoib.gid), std::back_inserter(bytes));
    return bytes;
}

std::string link_address_text(ByteView address) {
    std::vector<std::string> octets;
    for (const std::byte& octet : address) {
        octets.push_back(to_hex({&octet, 1}));
    }
    return join(octets, ":");
}

void join_groups_under(const sim::Port& manager, sim::Network& network) {
    // opensm ignores requests during its first sweep, and Linux repeats a join this often.
    constexpr Duration period = 300ms;
    network.world().engine.in_background(period, [&manager, &network] {
        sim::Agent& agent = network.agent(manager.node().id());
        if ((agent.attributes().capabilities(manager) & wire::capability::is_sm) == 0) {
            return;
        }
        for (std::size_t host = 0; host < network.world().fabric().hosts.size(); ++host) {
            for (const sim::Interface& each : network.interfaces().of(id_at<HostId>(host))) {
                if (auto* ipoib = each.port != nullptr && !each.is_ethernet() && each.is_up()
                                      ? dynamic_cast<sim::IpoibDevice*>(
                                            network.kernels().device_with(each.address()))
                                      : nullptr) {
                    ipoib->join_early();
                }
            }
        }
        join_groups_under(manager, network);
    });
}

sim::Problem cannot_change_network() {
    return {.id = "guest-network-fixed", .severity = sim::Severity::Warning};
}

} // namespace rdmalab::guest
