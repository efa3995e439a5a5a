#include "sim/switch/switch.hpp"

#include "core/wire/mad.hpp"
#include "sim/link/link.hpp"
#include "sim/link/silicon.hpp"

namespace rdmalab::sim {

Switch::Switch(World& world, NodeId id, fabric::Generation generation) : Node(world, id) {
    cut_through(silicon_of(generation).forwarding());
}

void Switch::set_power(bool on) {
    if (on == has_power()) {
        return;
    }
    switch_power(on);
    if (!on) {
        forget_routes();
    }
    port(0).reset();
    for (Port& each : ports()) {
        each.reset();
    }
    port(0).configure({}, on ? PortState::Active : PortState::Down);
    agent().on_power(on);
}

void Switch::forget_routes() {
    constexpr std::size_t block = 64;
    for (std::size_t first = 0; listening() && first < tables_.linear.size(); first += block) {
        emit({}, trace::RoutesWritten{id_at<Lid>(first), Bytes(block, std::byte{UINT8_MAX})});
    }
    tables_ = {};
}

Port* Switch::route(Lid lid) {
    if (lid > tables_.linear_top || lid.value >= tables_.linear.size()) {
        return nullptr;
    }
    const PortNumber out = tables_.linear[lid.value];
    return has_port(out) ? &port(out) : nullptr;
}

void Switch::receive(Port& ingress, PacketPtr packet) {
    if (packet->fate == Packet::Fate::Marked && packet->tail <= now()) {
        drop_damaged(*packet);
    } else if (packet->is_management() || passes_inbound_check(ingress, *packet)) {
        forward(ingress, std::move(packet));
    }
}

void Switch::prefetch_for(const Port& /*ingress*/, const Packet& packet, unsigned step) const {
    const std::size_t lid = packet.headers.lrh.dlid.value;
    if (lid >= tables_.linear.size()) {
        return;
    }
    if (step == 0) {
        prefetch(&tables_.linear[lid]);
    } else if (has_port(tables_.linear[lid])) {
        const Port& out = port(tables_.linear[lid]);
        if (step == 1) {
            out.prefetch_for_lanes();
        } else if (!out.lanes().empty()) {
            out.lanes().back().queue.prefetch_back();
        }
    }
}

void Switch::depart(Port& from, PacketPtr packet) {
    if (from.number() != 0) {
        from.enqueue(std::move(packet));
    } else if (has_power()) {
        forward(from, std::move(packet));
    }
}

bool Switch::passes_inbound_check(Port& ingress, Packet& packet) {
    if (!ingress.settings().enforce_inbound || ingress.pkeys().entitles_to(packet.bth().pkey)) {
        return true;
    }
    ingress.count(&PortCounters::rcv_constraint_errors);
    drop(packet, {.id = "pkey-inbound",
                  .details = {{"end", ingress.name()},
                              {"pkey", packet.bth().pkey},
                              {"table", ingress.pkeys()}},
                  .severity = Severity::Warning});
    note_violation(ingress, packet, Violation::PKey);
    return false;
}

void Switch::forward(Port& ingress, PacketPtr packet) {
    const Lid dlid = packet->headers.lrh.dlid;
    Port* out = route(dlid);
    if (out != nullptr && out != &ingress) {
        out->enqueue(std::move(packet), ingress.number());
    } else if (out != nullptr) {
        drop_unrelayed(ingress, *packet,
                       {.id = "route-turns-back",
                        .details = {{"end", ingress.name()}, {"dlid", dlid}},
                        .severity = Severity::Warning});
    } else if (packet->is_management() && (dlid == permissive_lid || port(0).owns(dlid))) {
        take_in(ingress, std::move(packet));
    } else if (is_multicast(dlid)) {
        replicate(ingress, std::move(packet));
    } else if (port(0).owns(dlid) && packet->bth().dest_qp == wire::gsi_qpn) {
        // Only what is passed on can be cut through.
        const Time whole = std::max(now(), packet->tail);
        engine().at(whole, [this, &ingress, arriving = packet.release()] {
            take_in(ingress, PacketPtr(arriving));
        });
    } else {
        drop_unrelayed(ingress, *packet, explain_no_route(dlid));
    }
}

void Switch::take_in(Port& ingress, PacketPtr packet) {
    if (!accept(ingress, *packet)) {
        return;
    }
    Port::vacate(*packet, now());
    if (packet->is_management()) {
        agent().on_management_packet(ingress, std::move(packet));
    } else if (!agent().on_general_packet(port(0), *packet)) {
        drop(*packet, {.id = "no-mad-listener",
                       .details = {{"node", name()}},
                       .severity = Severity::Warning});
    }
}

void Switch::drop_unrelayed(Port& ingress, Packet& packet, Problem problem) {
    ingress.count(&PortCounters::rcv_switch_relay_errors);
    if (packet.is_management()) {
        // While a sweep is under way, traps and their answers may be ahead of the tables.
        problem = {.id = "smp-no-route",
                   .details = {{"node", name()}, {"dlid", packet.headers.lrh.dlid}},
                   .severity = Severity::Note};
    }
    drop(packet, std::move(problem));
}

Problem Switch::explain_no_route(Lid lid) const {
    // The subnet manager removes the routes to what a cut has put out of its reach.
    const auto& cuts = world().cuts;
    for (const Port* cut : cuts) {
        for (const Port* end : {cut, cut->peer()}) {
            if (end->owns(lid)) {
                return end->link()->explain_down(*end);
            }
        }
    }
    Problem problem{.id = port(0).owns(lid) ? "lid-of-switch" : "no-route",
                    .details = {{"node", name()}, {"dlid", lid}},
                    .severity = Severity::Warning};
    if (!cuts.empty() && !port(0).owns(lid)) {
        problem.id = "no-route-after-cut";
        problem.details.insert(
            problem.details.end(),
            {{"end", cuts.back()->node().name()}, {"peer", cuts.back()->peer()->node().name()}});
    }
    return problem;
}

void Switch::replicate(Port& ingress, PacketPtr packet) {
    const Lid group = packet->headers.lrh.dlid;
    const std::size_t row = group.value - first_multicast_lid.value;
    PortSet outputs = row < tables_.multicast.size() ? tables_.multicast[row] : PortSet{};
    if (outputs.none()) {
        drop_unrelayed(ingress, *packet,
                       {.id = "no-multicast-route",
                        .details = {{"node", name()}, {"dlid", group}},
                        .severity = Severity::Warning});
        return;
    }
    outputs.reset(ingress.number());
    for (Port& out : ports()) {
        if (outputs.test(out.number())) {
            const bool is_last = outputs.reset(out.number()).none();
            if (is_last) {
                out.enqueue(std::move(packet), ingress.number());
                return;
            }
            out.enqueue(world().packets.copy(*packet), ingress.number());
        }
    }
    Port::vacate(*packet, now());
}

} // namespace rdmalab::sim
