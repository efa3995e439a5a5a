#include "sim/network.hpp"

#include "sim/engine/pulse.hpp"
#include "sim/ethernet/ethernet_switch.hpp"
#include "sim/ethernet/topology.hpp"
#include "sim/generations.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// A real adapter is reset for a change of mode, so no connection outlasts one.
void end_connections(Adapter& adapter, const Port& port) {
    adapter.objects().qps.for_each([&](QueuePair& qp) {
        if (qp.path() != nullptr && &qp.port() == &port && qp.state() != QpState::Error) {
            const FindingId finding = adapter.report({.id = "port-mode-ended-qp",
                                                      .details = {{"end", port.name()},
                                                                  {"mode", port.link_layer()},
                                                                  {"qp", qp.number()}},
                                                      .severity = Severity::Error},
                                                     {}, qp.name().key());
            qp.raise(AsyncEventType::QpFatal, {});
            qp.fail(finding, {});
        }
    });
}

} // namespace

Network::Network(World& world)
    : world_(world), topology_(std::make_unique<Topology>(world)),
      agents_(world.fabric().nodes.size()) {
    const fabric::Fabric& fabric = world.fabric();
    const auto generations = generations_in(fabric);
    const auto ethernet_rates = fastest_ethernet_links(fabric);
    for (std::size_t i = 0; i < fabric.nodes.size(); ++i) {
        const auto id = id_at<NodeId>(i);
        if (fabric[id].kind == fabric::NodeKind::Switch) {
            add_switch(id, generations[i], ethernet_rates[i]);
        } else {
            add_adapter(id, generations[i]);
        }
        // Until a link says better.
        for (std::size_t number = 0; number <= fabric[id].port_count(); ++number) {
            Port& end = port({id, static_cast<PortNumber>(number)});
            end.set_supported(
                fabric::LinkAbility::up_to({generations[i], fabric::Width::X4, end.link_layer()}));
        }
    }
    for (const fabric::Link& link : fabric.links) {
        links_.emplace_back(port(link.a), port(link.b), link);
    }
    for (Adapter* each : adapters_) {
        each->attach(kernels_);
    }
    interfaces_ = Interfaces(world.addresses, fabric.hosts.size(), adapters_);
    topology_->start();
    for (std::size_t i = 0; i < fabric.hosts.size(); ++i) {
        connection_managers_.emplace_back(world, id_at<HostId>(i), interfaces_);
    }
}

Network::~Network() = default;

void Network::add_switch(NodeId id, fabric::Generation generation,
                         fabric::LinkRate fastest_ethernet) {
    if (world_.fabric()[id].is_ethernet_switch()) {
        auto made = std::make_unique<EthernetSwitch>(world_, id, fastest_ethernet, *topology_);
        topology_->add(*made);
        nodes_.push_back(std::move(made));
    } else {
        auto made = std::make_unique<Switch>(world_, id, generation);
        agents_[id.value] = std::make_unique<Agent>(*made, made.get());
        nodes_.push_back(std::move(made));
    }
}

void Network::add_adapter(NodeId id, fabric::Generation generation) {
    const auto& named = world_.fabric()[id].adapter;
    auto made = std::make_unique<Adapter>(
        world_, id, named ? *named : fabric::default_profile(generation), adapters_);
    for (Port& end : made->ports()) {
        equip(end, world_.fabric().layer_of(end.ref()));
    }
    adapters_.push_back(made.get());
    nodes_.push_back(std::move(made));
}

/// Gives an adapter's port what it needs in that layer: a MAC, or its node's agent.
void Network::equip(Port& end, LinkLayer layer) {
    if (layer == LinkLayer::Ethernet) {
        auto& mac = macs_[end.ref()];
        if (!mac) {
            mac = std::make_unique<EthernetMac>(end);
        }
        end.set_mac(mac.get());
        return;
    }
    if (auto& agent = agents_[end.node().id().value]; !agent) {
        agent = std::make_unique<Agent>(end.node(), nullptr);
    }
    if (end.is_ethernet()) {
        end.set_mac(nullptr);
    }
}

void Network::set_link_layer(fabric::PortRef ref, LinkLayer layer) {
    if (port(ref).link_layer() == layer) {
        return;
    }
    managers_.stop(ref);
    equip(port(ref), layer);
    end_connections(dynamic_cast<Adapter&>(node(ref.node)), port(ref));
    const bool has_manager =
        std::ranges::count(world_.fabric().managers, ref, &fabric::ManagerSettings::port) > 0;
    if (has_manager && layer == LinkLayer::InfiniBand) {
        managers_.start(ref);
    }
}

void Network::prime_ethernet() {
    topology_->prime();
}

void Network::bring_up(Pulse* pulse) {
    if (world_.recorder.listening_to_management()) {
        // On a large fabric, growing the list of events would take as long as the sweep.
        constexpr std::size_t events_per_link = 256;
        world_.recorder.reserve(events_per_link * world_.fabric().links.size());
    }
    managers_.start_all();
    while (managers_.busy() && (pulse == nullptr || pulse->goes_on(world_.engine.now())) &&
           world_.engine.step()) {
    }
}

void Network::record_usage() const {
    trace::Recorder& recorder = world_.recorder;
    std::uint64_t credits_held = 0;
    for (const Port* port : world_.data_ports) {
        for (const Lane& lane : port->lanes()) {
            credits_held += lane.credits.held();
        }
        const auto write = [&](const std::string& prefix, Duration time) {
            if (time > Duration{}) {
                recorder.set_counter(prefix + port->name(),
                                     static_cast<std::uint64_t>(time.count()));
            }
        };
        write("busy_ps.link.", port->busy_time());
        write(port->is_ethernet() ? "busy_ps.pause." : "busy_ps.credits.", port->stalled_time());
    }
    recorder.set_counter("credits_held", credits_held);
    for (Adapter* adapter : adapters_) {
        adapter->datapath().record_usage(adapter->name());
    }
    kernels_.record_usage();
}

} // namespace rdmalab::sim
