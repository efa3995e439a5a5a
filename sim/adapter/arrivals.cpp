// A packet's way from a port to the QP or the service that it is for.

#include "core/fabric/kernel_settings.hpp"
#include "sim/adapter/adapter.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/peers.hpp"
#include "sim/adapter/transport/operations.hpp"
#include "sim/link/pkey_refusals.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// What crosses PCIe for it, apart from any completion.
std::size_t bytes_for_memory(const Packet& packet, const Profile& profile) {
    const wire::OpcodeInfo& info = wire::info_of(packet.bth().opcode);
    const bool is_in_completion = info.message == wire::Message::Send && info.is_first() &&
                                  packet.payload.size() <= profile.scatter_to_cqe;
    if (info.message == wire::Message::AtomicAcknowledge) {
        return atomic_size;
    }
    return is_in_completion ? 0 : packet.payload.size();
}

std::optional<Problem> check_roce_address(const Port& port, const Packet& packet,
                                          const wire::Frame& frame) {
    if (frame.destination.is_multicast()) {
        const Qpn number = packet.bth().dest_qp;
        return number == multicast_qpn
                   ? std::nullopt
                   : std::optional(Problem{.id = "multicast-to-qp", .details = {{"qp", number}}});
    }
    const fabric::Interface& own = interface_of(port);
    const Gid dgid = wire::route_of(frame).dgid;
    if (dgid == Gid::from(own.address) || dgid == Gid::from(own.mac)) {
        return has_rdma(port) ? std::nullopt
                              : std::optional(Problem{.id = "roce-at-plain-nic",
                                                      .details = {{"interface", own.name}}});
    }
    if (fabric::kernel_settings(port.node().world().fabric()[own.host]).ip_forward) {
        return Problem{.id = "rdma-at-gateway", .details = {{"dgid", dgid}}};
    }
    return Problem{.id = "wrong-gid", .details = {{"dgid", dgid}, {"gid", usual_gid(port).gid}}};
}

std::optional<Problem> check_address(const Port& port, const Packet& packet) {
    if (packet.frame) {
        return check_roce_address(port, packet, *packet.frame);
    }
    const auto& [lrh, transport, grh] = packet.headers;
    if (is_multicast(lrh.dlid)) {
        const bool is_proper =
            grh && grh->dgid.is_multicast() && transport.bth.dest_qp == multicast_qpn;
        return is_proper
                   ? std::nullopt
                   : std::optional(Problem{.id = "bad-multicast", .details = {{"dlid", lrh.dlid}}});
    }
    if (!port.owns(lrh.dlid)) {
        return Problem{.id = "wrong-lid", .details = {{"dlid", lrh.dlid}, {"lid", port.lid()}}};
    }
    if (grh && grh->dgid != port.gid()) {
        return Problem{.id = "wrong-gid", .details = {{"dgid", grh->dgid}, {"gid", port.gid()}}};
    }
    return std::nullopt;
}

} // namespace

bool Adapter::listens_to(const Port& port, const Packet& frame) const {
    if (!host()) {
        return false;
    }
    if (is_for_group(frame)) {
        return !frame.has_transport() || wants(frame);
    }
    return frame.frame.value().destination == port.mac_address();
}

void Adapter::receive(Port& port, PacketPtr packet) {
    // A switch floods what it cannot place, so ignoring others' frames is no loss.
    if (packet->frame && !listens_to(port, *packet)) {
        ignore(*packet);
        return;
    }
    if (!accept(port, *packet)) {
        return;
    }
    if (!packet->has_transport()) {
        stack().on_frame(port, std::move(packet));
        return;
    }
    if (packet->is_management()) {
        agent().on_management_packet(port, std::move(packet));
        return;
    }
    // The buffer is held until the payload has crossed PCIe, so a slow slot slows the sender.
    QueuePair* qp = objects_.qps.find(packet->bth().dest_qp);
    const Time crossed = datapath_.process_incoming(qp != nullptr ? &qp->context : nullptr,
                                                    bytes_for_memory(*packet, profile()));
    Port::vacate(*packet, crossed);
    engine().at(crossed + profile().receive_pipeline, Dispatch{this, &port, packet.release(), qp});
}

void Adapter::dispatch(Port& port, Packet& packet) {
    const Qpn number = packet.bth().dest_qp;
    QueuePair* qp = objects_.qps.find(number);
    if (qp != nullptr && &qp->port() == &port && qp->path() != nullptr &&
        qp->path()->is_reverse_of(packet) && !is_for_group(packet)) {
        qp->on_packet(packet);
    } else if (auto problem = check_address(port, packet)) {
        problem->severity = Severity::Warning;
        drop(packet, std::move(*problem));
    } else if (is_for_group(packet)) {
        dispatch_multicast(port, packet);
    } else if (number == wire::gsi_qpn && packet.headers.transport.deth.qkey == wire::gsi_qkey) {
        dispatch_mad(port, packet);
    } else if (qp == nullptr) {
        drop(packet, explain_unknown_qp(packet));
    } else if (qp->state() != QpState::Reset && &qp->port() != &port) {
        drop(
            packet,
            {.id = "qp-on-other-port",
             .details = {{"qp", number}, {"port", port.number()}, {"qp_port", qp->port().number()}},
             .severity = Severity::Warning});
    } else {
        qp->on_packet(packet);
    }
}

Problem Adapter::explain_unknown_qp(const Packet& packet) const {
    const Qpn number = packet.bth().dest_qp;
    if (number <= wire::gsi_qpn) {
        return {.id = "management-qp", .details = {{"qp", number}}, .severity = Severity::Warning};
    }
    if (objects_.qps.ever_held(number)) {
        // A late answer or a second copy does no harm to a program that has finished.
        const bool is_harmless =
            packet.provenance.repeat || wire::info_of(packet.bth().opcode).is_response();
        return {.id = "qp-destroyed",
                .details = {{"qp", number}},
                .severity = is_harmless ? Severity::Note : Severity::Warning};
    }
    constexpr std::size_t most_listed = 4;
    std::vector<std::string> existing;
    objects_.qps.for_each([&](const QueuePair& qp) {
        if (existing.size() <= most_listed) {
            existing.push_back(existing.size() < most_listed ? to_text(qp.number()) : "...");
        }
    });
    return {.id = existing.empty() ? "no-qps" : "unknown-qp",
            .details = {{"qp", number}, {"existing", join(existing, ", ")}},
            .severity = Severity::Warning};
}

void Adapter::dispatch_multicast(const Port& port, Packet& packet) {
    const Gid group = grh_of(packet).value_or(wire::Grh{}).dgid;
    if (!wants(packet)) {
        drop(packet,
             {.id = "not-attached", .details = {{"group", group}}, .severity = Severity::Note});
        return;
    }
    const Cause arrival = packet.cause;
    for (const Qpn number : objects_.groups.at(group)) {
        if (QueuePair& qp = objects_.qps[number]; &qp.port() == &port) {
            packet.cause = arrival;
            qp.on_packet(packet);
        }
    }
}

void Adapter::dispatch_mad(Port& port, Packet& packet) {
    // QP1 is in every partition that its port is in.
    if (const PKey sent = packet.bth().pkey; !packet.frame && !port.pkeys().match(sent)) {
        Problem problem = refuse_pkey(port, packet, port.pkeys().key_for(sent));
        problem.details.emplace_back("qp", wire::gsi_qpn);
        drop(packet, std::move(problem));
        return;
    }
    const auto takes = [&](MadListener* listener) { return listener->on_mad(port, packet); };
    if ((packet.frame || !agent().on_general_packet(port, packet)) &&
        std::ranges::none_of(listeners_, takes)) {
        drop(packet, {.id = "no-mad-listener",
                      .details = {{"node", name()}},
                      .severity = Severity::Warning});
    }
}

bool Adapter::wants(const Packet& multicast) const {
    const auto grh = grh_of(multicast);
    return grh && objects_.groups.contains(grh->dgid);
}

Problem Adapter::refuse_pkey(Port& port, const Packet& packet, PKey own) const {
    note_violation(port, packet, Violation::PKey);
    return explain_pkeys(packet, own, port, port_with(*this, port, packet.headers.lrh.slid));
}

} // namespace rdmalab::sim
