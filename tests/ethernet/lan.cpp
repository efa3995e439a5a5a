#include "tests/ethernet/lan.hpp"

namespace rdmalab::test {
namespace {

fabric::Fabric lan_fabric(const std::string& shape, const std::string& keys) {
    const auto unless_given = [&](const std::string& key, const std::string& value) {
        return ("," + keys).find("," + key + "=") == std::string::npos ? key + "=" + value + ","
                                                                       : "";
    };
    std::string source = shape + (shape.find(':') == std::string::npos ? ":" : ",") +
                         unless_given("tech", "roce") + unless_given("delay", "1us") + keys;
    if (source.ends_with(',')) {
        source.pop_back();
    }
    return fabric::load(source).fabric;
}

} // namespace

Terminal::Terminal(sim::World& world, NodeId id) : Node(world, id) {
    port(1).set_mac(&mac);
}

const fabric::Interface& Terminal::interface() const {
    return world().addresses.at({id(), 1}, LinkLayer::Ethernet);
}

void Terminal::receive(sim::Port& at, sim::PacketPtr packet) {
    if (!accept(at, *packet)) {
        return;
    }
    busy_until_ = std::max(busy_until_, now()) + time_per_frame;
    sim::Port::vacate(*packet, busy_until_);
    const wire::Frame& frame = *packet->frame;
    const auto* arp = frame.as<wire::Arp>();
    if (frame.destination == at.mac_address()) {
        arrivals.push_back({now(), frame, packet->id, copy_of(packet->payload)});
    } else if (arp != nullptr && arp->target_ip == interface().address) {
        sim::PacketPtr reply = world().packets.make();
        reply->frame = {.destination = frame.source,
                        .source = at.mac_address(),
                        .body = wire::Arp{wire::Arp::Operation::Reply, arp->target_ip,
                                          arp->sender_ip, at.mac_address(), arp->sender}};
        send(at, std::move(reply));
    } else {
        ++overheard;
    }
}

Lan::Lan(const std::string& shape, const std::string& keys, trace::RecordingOptions options)
    : Sandbox(lan_fabric(shape, keys), options) {
    const auto fastest = sim::fastest_ethernet_links(world.fabric());
    std::vector<sim::Node*> nodes;
    for (const fabric::Node& each : world.fabric().nodes) {
        const auto id = id_at<NodeId>(nodes.size());
        if (each.is_ethernet_switch()) {
            nodes.push_back(&switches.emplace_back(world, id, fastest[id.value], topology));
            topology.add(switches.back());
        } else {
            nodes.push_back(&hosts.emplace_back(world, id));
        }
    }
    for (const fabric::Link& link : world.fabric().links) {
        links.emplace_back(nodes[link.a.node.value]->port(link.a.port),
                           nodes[link.b.node.value]->port(link.b.port), link);
    }
    topology.start();
}

sim::EthernetSwitch& Lan::node(std::string_view name) {
    return switches.at(world.fabric().find_node(name).value - hosts.size());
}

sim::Port& Lan::port_of(unsigned host) {
    const sim::Port& peer = *hosts.at(host).port(1).peer();
    return peer.node().port(peer.number());
}

void Lan::send(unsigned from, unsigned to, const Frames& frames) {
    const fabric::Interface& source = hosts.at(from).interface();
    const fabric::Interface& target = hosts.at(to).interface();
    wire::Frame frame{.destination = source.subnet == target.subnet
                                         ? target.mac
                                         : port_of(from).node().port(0).mac_address(),
                      .source = source.mac,
                      .ip = {.source = source.address,
                             .destination = target.address,
                             .dscp = static_cast<std::uint8_t>(frames.priority * 8),
                             .ecn = wire::Ecn::Capable},
                      .body = wire::Udp{frames.source_port, 9}};
    if (frames.change) {
        frames.change(frame);
    }
    for (unsigned i = 0; i < frames.count; ++i) {
        sim::PacketPtr packet = world.packets.make();
        packet->frame = frame;
        packet->headers.transport.bth.opcode = wire::opcode_for(QpType::Rc, wire::Message::Send);
        packet->payload.make_blank(frames.payload);
        packet->provenance.requester = {hosts[from].id(), Qpn{2}};
        hosts[from].send(hosts[from].port(1), std::move(packet));
    }
}

std::size_t Lan::delivered() const {
    std::size_t count = 0;
    for (const Terminal& host : hosts) {
        count += host.arrivals.size();
    }
    return count;
}

std::string Lan::cause_at(unsigned host) const {
    const auto cause = world.last_loss_of({hosts.at(host).id(), Qpn{2}});
    return cause ? trace()[*cause].id : "";
}

} // namespace rdmalab::test
