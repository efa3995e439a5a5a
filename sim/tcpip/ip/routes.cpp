// Which interfaces a host has, and which of them leads where.

#include "core/fabric/nic_settings.hpp"
#include "sim/tcpip/devices/ethernet_device.hpp"
#include "sim/tcpip/devices/ipoib_device.hpp"
#include "sim/tcpip/devices/loopback.hpp"
#include "sim/tcpip/devices/management_device.hpp"
#include "sim/tcpip/ip/ip.hpp"
#include "sim/tcpip/kernels.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// Lower is better.
std::pair<int, std::uint32_t> rank_of_route(const fabric::IpRoute& entry) {
    return {-entry.to.length, entry.metric};
}

} // namespace

Ip::Ip(Kernel& kernel, Kernels& all) : kernel_(kernel), all_(all) {
    const fabric::AddressPlan& plan = kernel.world().addresses;
    for (const fabric::Interface& interface : plan.of(*kernel.host())) {
        if (interface.port) {
            interfaces_.push_back(&plan.at(*interface.port, LinkLayer::InfiniBand));
            interfaces_.push_back(&plan.at(*interface.port, LinkLayer::Ethernet));
        } else {
            interfaces_.push_back(&interface);
        }
    }
    devices_.resize(interfaces_.size());
    for (const fabric::Interface* interface : interfaces_) {
        const std::vector<fabric::IpRoute> more = plan.routes_through(*interface);
        routes_.insert(routes_.end(), more.begin(), more.end());
    }
    std::ranges::stable_sort(routes_, {}, rank_of_route);
}

Port& Ip::port_of(const fabric::Interface& interface) const {
    return all_.adapter(interface.port->node).port(interface.port->port);
}

bool Ip::is_present(const fabric::Interface& interface) const {
    return !interface.port || port_of(interface).link_layer() == interface.layer;
}

Netdev& Ip::device(const fabric::Interface& interface) {
    auto& made = devices_.at(std::ranges::find(interfaces_, &interface) - interfaces_.begin());
    if (made) {
        return *made;
    }
    Netdev::Setup setup{interface.name, interface.address, fabric::standard_frame_mtu};
    if (!interface.port) {
        made = std::make_unique<ManagementDevice>(kernel_, setup, interface.mac, all_);
    } else if (Adapter& adapter = all_.adapter(interface.port->node);
               interface.layer == LinkLayer::Ethernet) {
        setup.mtu = fabric::nic_settings(adapter.description()).frame_mtu;
        made = std::make_unique<EthernetDevice>(kernel_, setup, adapter, port_of(interface));
    } else {
        made = std::make_unique<IpoibDevice>(kernel_, setup, adapter, port_of(interface), all_);
    }
    return *made;
}

Netdev* Ip::started_device(const Port& port) const {
    for (std::size_t i = 0; i < devices_.size(); ++i) {
        if (devices_[i] && devices_[i]->port() == &port &&
            interfaces_[i]->layer == port.link_layer()) {
            return devices_[i].get();
        }
    }
    return nullptr;
}

Netdev& Ip::loopback() {
    if (!loopback_) {
        loopback_ = std::make_unique<Loopback>(kernel_);
    }
    return *loopback_;
}

bool Ip::owns(IpAddress address) const {
    return Loopback::contains(address) ||
           std::ranges::any_of(interfaces_, [&](const fabric::Interface* interface) {
               return interface->address == address && is_present(*interface);
           });
}

std::optional<Route> Ip::route(IpAddress destination) {
    if (owns(destination)) {
        const IpAddress source =
            Loopback::contains(destination) ? Loopback::localhost : destination;
        return Route{&loopback(), source, destination, loopback().mtu()};
    }
    const fabric::IpRoute* best = best_route(destination);
    if (best == nullptr) {
        return std::nullopt;
    }
    Netdev& out = device(*best->interface);
    const IpAddress next_hop = best->via.value_or(destination);
    Route found{&out, out.address(), next_hop, out.mtu(), &out.neighbours().entry(next_hop)};
    if (const auto learnt = path_mtus_.find(destination);
        learnt != path_mtus_.end() && learnt->second.expires > kernel_.now()) {
        found.mtu = std::min(found.mtu, learnt->second.bytes);
    }
    return found;
}

const fabric::IpRoute* Ip::best_route(IpAddress destination) const {
    const fabric::IpRoute* best = nullptr;
    for (const fabric::IpRoute& entry : routes_) {
        if (entry.to.contains(destination) && is_present(*entry.interface) &&
            (best == nullptr || (rank_of_route(entry) == rank_of_route(*best) &&
                                 is_better_port(entry, *best, destination)))) {
            best = &entry;
        }
    }
    return best;
}

/// All InfiniBand ports share one IP subnet, even on rails that no cable joins. An administrator
/// would give each rail its own; choosing the port that can reach the next hop stands in for that.
bool Ip::is_better_port(const fabric::IpRoute& entry, const fabric::IpRoute& than,
                        IpAddress destination) const {
    if (!entry.interface->port || port_of(*entry.interface).state() != PortState::Active) {
        return false;
    }
    const auto reaches = [&](const fabric::IpRoute& way) {
        const fabric::Interface* hop =
            kernel_.world().addresses.find(way.via.value_or(destination));
        return hop != nullptr && hop->port && are_joined(port_of(*way.interface), port_of(*hop));
    };
    return port_of(*than.interface).state() != PortState::Active ||
           (!reaches(than) && reaches(entry));
}

Problem Ip::explain_unroutable(IpAddress destination) const {
    const fabric::Fabric& fabric = kernel_.world().fabric();
    const fabric::Interface* target = kernel_.world().addresses.find(destination);
    if (target == nullptr || !is_present(*target)) {
        return {.id = "ip-no-route", .details = {{"address", destination}}};
    }
    const fabric::AddressPlan& plan = kernel_.world().addresses;
    const auto leads_there = [&](const fabric::IpRoute& way) {
        return way.to.contains(destination);
    };
    for (const fabric::Interface& own : plan.of(*kernel_.host())) {
        if (!is_present(own) && std::ranges::any_of(plan.routes_through(own), leads_there)) {
            return {.id = "ip-port-switched",
                    .details = {{"address", destination}, {"interface", own.name}}};
        }
    }
    if (const auto gateway = idle_gateway_to(*target)) {
        return {.id = "ip-forwarding-off",
                .details = {{"address", destination}, {"gateway", fabric[*gateway].name}}};
    }
    return {.id = "ip-other-network",
            .details = {{"address", destination},
                        {"peer", fabric[target->host].name},
                        {"interface", target->name}}};
}

/// A host that is in a network of ours and in the target's, and does not forward.
std::optional<HostId> Ip::idle_gateway_to(const fabric::Interface& target) const {
    const World& world = kernel_.world();
    const auto is_in_ours = [&](const fabric::Interface& theirs) {
        return theirs.port && std::ranges::any_of(interfaces_, [&](const fabric::Interface* own) {
                   return own->network == theirs.network && is_present(*own);
               });
    };
    for (std::size_t i = 0; i < world.fabric().hosts.size(); ++i) {
        const auto host = id_at<HostId>(i);
        const auto theirs = world.addresses.of(host);
        if (!fabric::kernel_settings(world.fabric()[host]).ip_forward &&
            std::ranges::count(theirs, target.network, &fabric::Interface::network) > 0 &&
            std::ranges::any_of(theirs, is_in_ours)) {
            return host;
        }
    }
    return std::nullopt;
}

std::uint32_t Ip::learn_mtu(IpAddress destination, std::uint32_t mtu) {
    // Linux's min_pmtu and mtu_expires.
    constexpr std::uint32_t least = 552;
    constexpr Duration lifetime = 10min;
    const auto known = route(destination);
    const std::uint32_t bytes = std::min(std::max(mtu, least), known ? known->mtu : UINT32_MAX);
    path_mtus_[destination] = {bytes, kernel_.now() + lifetime};
    return bytes;
}

} // namespace rdmalab::sim
