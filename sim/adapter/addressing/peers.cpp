#include "sim/adapter/addressing/peers.hpp"

#include "sim/adapter/adapter.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/next_hop.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::sim {
namespace {

const Adapter& adapter_at(const Adapter& asker, NodeId id) {
    return **std::ranges::lower_bound(asker.all(), id, {}, &Adapter::id);
}

std::set<LinkLayer> rdma_layers_of(const Adapter& asker, HostId host) {
    std::set<LinkLayer> layers;
    for (const NodeId id : asker.world().fabric()[host].adapters) {
        for (const Port& port : adapter_at(asker, id).ports()) {
            if (has_rdma(port)) {
                layers.insert(port.link_layer());
            }
        }
    }
    return layers;
}

} // namespace

const Port* port_with(const Adapter& asker, const Gid& gid) {
    if (const auto address = gid.ipv4()) {
        const fabric::Interface* interface = asker.world().addresses.find(*address);
        if (interface == nullptr || !interface->port) {
            return nullptr;
        }
        const Port& port = adapter_at(asker, interface->port->node).port(interface->port->port);
        return port.link_layer() == interface->layer ? &port : nullptr;
    }
    for (const Adapter* adapter : asker.all()) {
        for (const Port& port : adapter->ports()) {
            if (adapter->host() &&
                gid == (port.is_ethernet() ? Gid::from(port.mac_address()) : port.gid())) {
                return &port;
            }
        }
    }
    return nullptr;
}

const Port* port_with(const Adapter& asker, const Port& from, Lid lid) {
    const Port* found = nullptr;
    for (const Adapter* adapter : asker.all()) {
        for (const Port& port : adapter->ports()) {
            // Each subnet gives out LIDs of its own, so several ports may have this one.
            if (port.owns(lid) && (found == nullptr || are_joined(from, port))) {
                found = &port;
            }
        }
    }
    return found;
}

const Port* end_of(const Adapter& adapter, const Port& from, const Path& path) {
    return path.type == GidType::InfiniBand ? port_with(adapter, from, path.vector.dlid)
                                            : port_with(adapter, path.vector.global.value().dgid);
}

bool share_segment(const Port& one, const Port& other) {
    const auto is_usable = [](const Port& port) {
        return port.is_ethernet() && port.state() == PortState::Active;
    };
    return is_usable(one) && is_usable(other) &&
           interface_of(one).subnet == interface_of(other).subnet;
}

std::optional<Problem> explain_strangers(const Adapter& asker, HostId peer) {
    const auto own = rdma_layers_of(asker, asker.host().value());
    const auto theirs = rdma_layers_of(asker, peer);
    if (own.size() != 1 || theirs.size() != 1 || own == theirs) {
        return std::nullopt;
    }
    return Problem{.id = "no-common-rdma",
                   .details = {{"layer", *own.begin()},
                               {"peer", asker.world().fabric()[peer].name},
                               {"peer_layer", *theirs.begin()}}};
}

std::optional<FindingId> report_stranger(const Adapter& asker, const Gid& gid) {
    const Port* peer = port_with(asker, gid);
    const auto host = peer != nullptr ? peer->node().host() : std::nullopt;
    auto problem = host ? explain_strangers(asker, *host) : std::nullopt;
    if (!problem) {
        return std::nullopt;
    }
    return asker.report(std::move(*problem), {}, host->value + 1U);
}

Problem explain_no_next_hop(const Adapter& adapter, const Port& from, const Gid& dgid,
                            Duration waited) {
    const auto address = dgid.ipv4();
    const fabric::Interface& own = interface_of(from);
    const fabric::Interface* named = address ? adapter.world().addresses.find(*address) : nullptr;
    const Port* peer = port_with(adapter, dgid);
    Problem problem{.id = "no-next-hop",
                    .details = {{"address", address ? to_text(*address) : to_text(dgid)},
                                {"interface", own.name},
                                {"subnet", to_text(own.subnet)},
                                {"waited", waited}}};
    const auto add = [&](std::string_view id, trace::Detail detail) {
        problem.id = id;
        problem.details.push_back(std::move(detail));
    };
    if (from.state() != PortState::Active) {
        problem.id = "next-hop-link-down";
    } else if (const auto gateway = address ? gateway_towards(from, *address) : std::nullopt) {
        add("gateway-silent", {"gateway", *gateway});
    } else if (peer != nullptr && peer->is_ethernet() && peer->state() != PortState::Active) {
        add("next-hop-peer-down", {"end", peer->name()});
    } else if (peer != nullptr && !share_segment(from, *peer)) {
        add("next-hop-elsewhere", {"end", peer->name()});
        problem.because = report_stranger(adapter, dgid);
    } else if (named != nullptr && !named->port) {
        add("next-hop-elsewhere",
            {"end", adapter.world().fabric()[named->host].name + " " + named->name});
    }
    return problem;
}

std::optional<Problem> explain_blind_path(const Adapter& adapter, const Port& from,
                                          const Path& path) {
    if (path.type != GidType::RoceV1 || !path.vector.global.value().dgid.is_link_local()) {
        return std::nullopt;
    }
    const Gid& dgid = path.vector.global.value().dgid;
    const Port* peer = port_with(adapter, dgid);
    if (peer != nullptr && peer->is_ethernet() &&
        interface_of(*peer).subnet == interface_of(from).subnet) {
        return std::nullopt;
    }
    return Problem{
        .id = "link-local-elsewhere",
        .details = {{"dgid", dgid}, {"mac", path.next_hop}, {"interface", interface_of(from).name}},
        .severity = Severity::Warning,
        .because = report_stranger(adapter, dgid)};
}

} // namespace rdmalab::sim
