#include "sim/cm/interfaces.hpp"

#include "sim/adapter/addressing/next_hop.hpp"

#include <algorithm>

namespace rdmalab::sim {

Interfaces::Interfaces(const fabric::AddressPlan& plan, std::size_t hosts,
                       const std::vector<Adapter*>& adapters)
    : plan_(&plan), by_host_(hosts) {
    for (std::size_t i = 0; i < hosts; ++i) {
        for (const fabric::Interface& planned : plan.of(id_at<HostId>(i))) {
            Interface& added = by_host_[i].emplace_back(Interface{planned.host, &planned});
            if (planned.port) {
                added.adapter =
                    *std::ranges::lower_bound(adapters, planned.port->node, {}, &Adapter::id);
                added.port = &added.adapter->port(planned.port->port);
            }
        }
    }
}

const Interface* Interfaces::find(IpAddress address) const {
    const fabric::Interface* planned = plan_->find(address);
    if (planned == nullptr) {
        return nullptr;
    }
    const auto& interfaces = of(planned->host);
    const auto found = std::ranges::find(interfaces, address, &Interface::address);
    return found != interfaces.end() ? &*found : nullptr;
}

const Interface* Interfaces::usual(HostId host, const Adapter* adapter) const {
    const Interface* best = nullptr;
    for (const Interface& interface : of(host)) {
        if (interface.offers_rdma() && (adapter == nullptr || interface.adapter == adapter) &&
            (best == nullptr || interface.port->state() > best->port->state())) {
            best = &interface;
        }
    }
    return best;
}

const Interface* Interfaces::towards(HostId host, IpAddress address) const {
    const Interface* peer = find(address);
    if (peer != nullptr && peer->host == host && peer->is_ethernet() && peer->is_up()) {
        return peer;
    }
    const Interface* routed = nullptr;
    for (const Interface& own : of(host)) {
        if (!own.is_up()) {
            continue;
        }
        if (own.is_ethernet() ? own.plan().subnet.contains(address)
                              : peer != nullptr && own.shares_ib_subnet(*peer)) {
            return &own;
        }
        routed = routed == nullptr && gateway_towards(*own.port, address) ? &own : routed;
    }
    return routed != nullptr ? routed : usual(host);
}

std::optional<Problem> Interfaces::explain_no_rdma(HostId host) const {
    const Interface& first = of(host).front();
    if (first.port == nullptr || usual(host) != nullptr) {
        return std::nullopt;
    }
    return Problem{.id = "no-rdma-device", .details = {{"interface", first.name()}}};
}

} // namespace rdmalab::sim
