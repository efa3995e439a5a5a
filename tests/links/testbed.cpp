#include "tests/links/testbed.hpp"

#include "core/fabric/builder.hpp"

namespace rdmalab::test {

fabric::Fabric ring_of(unsigned switches, unsigned hosts_each) {
    fabric::Fabric made;
    const unsigned hosts = switches * hosts_each;
    const auto cable = [&](unsigned a, unsigned a_port, unsigned b, unsigned b_port) {
        made.links.push_back({.a = {id_at<NodeId>(a), static_cast<PortNumber>(a_port)},
                              .b = {id_at<NodeId>(b), static_cast<PortNumber>(b_port)},
                              .delay = 10ns});
    };
    for (unsigned i = 0; i < hosts; ++i) {
        fabric::add_adapter(made, fabric::add_host(made, fmt::format("h{}", i)));
        cable(i, 1, hosts + i / hosts_each, 3 + i % hosts_each);
    }
    for (unsigned i = 0; i < switches; ++i) {
        fabric::add_node(made, fabric::NodeKind::Switch, fmt::format("s{}", i),
                         static_cast<PortNumber>(2 + hosts_each));
        if (switches > 1) {
            cable(hosts + i, 1, hosts + (i + 1) % switches, 2);
        }
    }
    return made;
}

void Station::receive(sim::Port& at, sim::PacketPtr packet) {
    if (accept(at, *packet)) {
        arrivals.push_back({now(), packet->headers.lrh, packet->id});
        if (!is_stuck) {
            sim::Port::vacate(*packet, now());
        }
    }
}

Testbed::Testbed(fabric::Fabric fabric, trace::RecordingOptions options)
    : Sandbox(std::move(fabric), options) {
    std::vector<sim::Node*> nodes;
    for (const fabric::Node& node : world.fabric().nodes) {
        const auto id = id_at<NodeId>(nodes.size());
        if (node.kind == fabric::NodeKind::Switch) {
            nodes.push_back(&switches.emplace_back(world, id, fabric::Generation::Edr));
        } else {
            nodes.push_back(&hosts.emplace_back(world, id));
            nodes.back()->port(1).configure({.lid = id_at<Lid>(nodes.size())}, PortState::Down);
        }
        nodes.back()->set_agent(*this);
    }
    for (const fabric::Link& link : world.fabric().links) {
        sim::Port& a = nodes[link.a.node.value]->port(link.a.port);
        sim::Port& b = nodes[link.b.node.value]->port(link.b.port);
        links.emplace_back(a, b, link);
        on_link_changed(a);
        on_link_changed(b);
    }
    for (unsigned index = 0; index < switches.size(); ++index) {
        route(index);
    }
}

void Testbed::route(unsigned index) {
    const std::size_t hosts_each = hosts.size() / switches.size();
    sim::Switch::Tables& tables = switches[index].tables();
    tables.linear.assign(hosts.size() + 1, 1);
    tables.linear_top = id_at<Lid>(hosts.size());
    // Multicast needs a tree, so it leaves out the link that closes the ring.
    auto& group = tables.multicast.emplace_back();
    group.set(1, index + 1 < switches.size()).set(2, index > 0);
    for (std::size_t i = 0; i < hosts_each; ++i) {
        tables.linear[1 + index * hosts_each + i] = static_cast<PortNumber>(3 + i);
        group.set(3 + i);
    }
}

void Testbed::on_link_changed(sim::Port& port) {
    if (activates && port.state() == PortState::Init) {
        port.configure(port.address(), PortState::Active);
    }
}

void Testbed::set_all(const std::function<void(sim::Port::Settings&)>& change) {
    const auto set = [&](sim::Node& node) {
        for (PortNumber number = 1; node.has_port(number); ++number) {
            sim::Port::Settings settings = node.port(number).settings();
            change(settings);
            node.port(number).set(settings);
        }
    };
    std::ranges::for_each(hosts, set);
    std::ranges::for_each(switches, set);
}

void Testbed::send(unsigned from, unsigned to, const Burst& burst) {
    constexpr wire::Opcode send_only{4};
    for (unsigned i = 0; i < burst.count; ++i) {
        sim::PacketPtr packet = world.packets.make();
        packet->headers.lrh = {.lane = burst.is_management ? wire::management_lane : std::uint8_t{},
                               .service_level = burst.service_level,
                               .dlid = id_at<Lid>(to + 1),
                               .slid = host_port(from).lid()};
        packet->headers.transport.bth = {.opcode = send_only, .pkey = burst.pkey, .dest_qp = {2}};
        packet->payload.resize(burst.payload);
        packet->provenance.requester = {hosts[from].id(), Qpn{2}};
        hosts[from].send(host_port(from), std::move(packet));
    }
}

} // namespace rdmalab::test
