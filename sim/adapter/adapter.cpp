#include "sim/adapter/adapter.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

/// Adapters start from different numbers, as real ones soon do, so that a program which mixes up
/// its own QPN with its peer's does not get away with it.
std::uint32_t first_qpn(const World& world, NodeId id) {
    return 0x100 * (1 + id.value % 0xff) + Random(world.seed, id.value).below(0x40);
}

} // namespace

Adapter::Adapter(World& world, NodeId id, const Profile& profile, const std::vector<Adapter*>& all)
    : Node(world, id), datapath_(*this, profile, description().pcie),
      keys_(*this, Random(world.seed, std::uint64_t{1} << 32U | id.value)),
      objects_{.qps = Table<Qpn, QueuePair>(first_qpn(world, id))}, all_(all) {
    transmitters_.reserve(port_count());
    for (Port& each : ports()) {
        transmitters_.emplace_back(*this, each);
    }
}

PacketPtr Adapter::make_packet(const Port& from, const Path& path) const {
    PacketPtr packet = world().packets.make();
    path.stamp(from, *packet);
    return packet;
}

void Adapter::complete(CqId cq, CompletionEntry entry) {
    entry.visible = datapath_.write_completion();
    engine().at(entry.visible, [this, cq] { land_completions(cq); });
    objects_.cqs[cq].write(std::move(entry));
}

void Adapter::land_completions(CqId id) {
    CompletionQueue* cq = objects_.cqs.find(id);
    const auto overrun = cq != nullptr ? cq->land() : std::nullopt;
    if (!overrun) {
        if (cq != nullptr && cq->on_completion && cq->has_completion()) {
            cq->on_completion();
        }
        return;
    }
    objects_.qps.for_each([&](QueuePair& qp) {
        const bool is_working = qp.state() != QpState::Reset && qp.state() != QpState::Error;
        if (is_working && (qp.setup().send_cq == id || qp.setup().recv_cq == id)) {
            qp.raise(AsyncEventType::QpFatal, {});
            qp.fail(*overrun, {});
        }
    });
}

void Adapter::send_mad(Port& from, const MadRoute& to, const wire::MadBytes& mad, Cause cause,
                       Knowledge known) {
    PacketPtr packet = make_packet(from, to.roce.value_or(Path{.vector = {.dlid = to.lid},
                                                               .service_level = to.service_level}));
    packet->headers.transport.bth = {.opcode = wire::opcode_for(QpType::Ud, wire::Message::Send),
                                     .dest_qp = wire::gsi_qpn,
                                     .psn = std::exchange(mad_psn_, mad_psn_ + 1)};
    packet->headers.transport.bth.pkey =
        to.roce ? default_pkey : from.pkeys().key_for(to.partition);
    packet->headers.transport.deth = {wire::gsi_qkey, wire::gsi_qpn};
    packet->payload.assign(mad.begin(), mad.end());
    packet->from_memory = true;
    datapath_.read_payload(mad.size());
    packet->cause = cause;
    packet->provenance = {.requester = {id(), wire::gsi_qpn}, .known = std::move(known)};
    transmitter(from).launch(std::move(packet));
}

// A packet for this very port never reaches the cable, and a multicast is looped back as well.
void Adapter::depart(Port& from, PacketPtr packet) {
    const Lid dlid = packet->headers.lrh.dlid;
    const std::optional<wire::Frame>& frame = packet->frame;
    const bool is_for_self = frame ? frame->destination == from.mac_address() : from.owns(dlid);
    const bool is_usable = from.state() == PortState::Active && packet->fate != Packet::Fate::Lost;
    if (is_usable && is_for_self) {
        announce(*packet);
        receive(from, std::move(packet));
    } else if (is_usable && is_for_group(*packet) && wants(*packet)) {
        announce(*packet);
        receive(from, world().packets.copy(*packet));
        from.enqueue(std::move(packet));
    } else if (packet->fate == Packet::Fate::Lost && is_for_self) {
        announce(*packet);
        drop(*packet, packet->fault);
    } else {
        from.enqueue(std::move(packet));
    }
}

void Adapter::on_link_changed(Port& port) {
    if (port.state() == PortState::Down) {
        on_port_event(port, AsyncEventType::PortError);
    }
    on_room(port);
    Node::on_link_changed(port);
}

void Adapter::on_room(Port& port) {
    transmitter(port).resume();
    if (stack_ != nullptr) {
        stack_->on_room(port);
    }
}

void Adapter::on_port_active(Port& port) {
    on_port_event(port, AsyncEventType::PortActive);
}

void Adapter::on_port_event(Port& port, AsyncEventType type) {
    for (Opening* opening : objects_.openings) {
        opening->raise(type, port.number());
    }
    for (MadListener* listener : listeners_) {
        listener->on_port_event(port, type);
    }
    if (stack_ != nullptr &&
        (type == AsyncEventType::PortActive || type == AsyncEventType::PortError)) {
        stack_->on_link(port);
    }
}

} // namespace rdmalab::sim
