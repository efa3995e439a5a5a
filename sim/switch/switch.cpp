#include "sim/switch/switch.hpp"

namespace rdmalab::sim {
namespace {

/// From a packet's first bit in to its first bit out. An estimate for every generation.
constexpr Duration forwarding_latency = 110ns;

} // namespace

Switch::Switch(World& world, NodeId id) : Node(world, id) {
    cut_through(forwarding_latency);
}

Port* Switch::route(Lid lid) {
    if (lid > tables_.linear_top || lid.value >= tables_.linear.size()) {
        return nullptr;
    }
    const PortNumber out = tables_.linear[lid.value];
    return has_port(out) ? &port(out) : nullptr;
}

void Switch::receive(Port& ingress, PacketPtr packet) {
    const Lid dlid = packet->headers.lrh.dlid;
    if (Port* out = route(dlid)) {
        out->enqueue(std::move(packet));
    } else if (is_multicast(dlid)) {
        replicate(ingress, std::move(packet));
    } else if (packet->is_management() && (dlid == permissive_lid || dlid == port(0).lid())) {
        if (accept(*packet)) {
            agent().on_management_packet(ingress, std::move(packet));
        }
    } else {
        drop(*packet, explain_no_route(dlid));
    }
}

Problem Switch::explain_no_route(Lid lid) const {
    // The subnet manager removes the routes to what a cut has put out of its reach.
    const auto& cuts = world().cuts;
    for (const Port* cut : cuts) {
        if (cut->lid() == lid || cut->peer()->lid() == lid) {
            return cut->explain_cut();
        }
    }
    Problem problem{.id = lid == port(0).lid() ? "lid-of-switch" : "no-route",
                    .details = {{"node", name()}, {"dlid", lid}},
                    .severity = Severity::Warning};
    if (!cuts.empty() && lid != port(0).lid()) {
        problem.id = "no-route-after-cut";
        problem.details.insert(
            problem.details.end(),
            {{"end", cuts.back()->node().name()}, {"peer", cuts.back()->peer()->node().name()}});
    }
    return problem;
}

void Switch::replicate(const Port& ingress, PacketPtr packet) {
    const Lid group = packet->headers.lrh.dlid;
    const std::size_t row = group.value - first_multicast_lid.value;
    PortSet outputs = row < tables_.multicast.size() ? tables_.multicast[row] : PortSet{};
    if (outputs.none()) {
        drop(*packet, {.id = "no-multicast-route",
                       .details = {{"node", name()}, {"dlid", group}},
                       .severity = Severity::Warning});
        return;
    }
    outputs.reset(ingress.number());
    for (std::size_t number = 1; has_port(number); ++number) {
        if (outputs.test(number)) {
            // The packet itself goes last, and holds the buffer for its copies.
            const bool is_last = outputs.reset(number).none();
            Port& out = port(static_cast<PortNumber>(number));
            if (is_last) {
                out.enqueue(std::move(packet));
                return;
            }
            out.enqueue(world().packets.copy(*packet));
        }
    }
    Port::vacate(*packet, now());
}

} // namespace rdmalab::sim
