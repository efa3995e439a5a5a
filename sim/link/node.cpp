#include "sim/link/node.hpp"

#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"
#include "sim/link/link.hpp"

namespace rdmalab::sim {
namespace {

/// Stands where there is no agent. It has no state, so all nodes can share it.
class Unmanaged final : public Manageable {
    void on_management_packet(Port& /*port*/, PacketPtr /*packet*/) override {}
    void on_link_changed(Port& /*port*/) override {}
} unmanaged;

Bytes bytes_on_wire(const Packet& packet) {
    const wire::Transport& transport = packet.headers.transport;
    Bytes bytes = packet.frame ? wire::emit(*packet.frame, transport, packet.payload)
                               : wire::emit(packet.headers, packet.payload);
    if (packet.fate != Packet::Fate::Corrupt) {
        return bytes;
    }
    // The last byte before any CRCs and padding.
    constexpr std::size_t icrc_bytes = 4;
    constexpr std::size_t vcrc_bytes = 2;
    std::size_t end = bytes.size() - vcrc_bytes;
    if (const auto& frame = packet.frame) {
        end = wire::mac_header_size + (frame->tag ? wire::vlan_tag_size : 0) +
              wire::network_size(*frame, transport, packet.payload.size());
    }
    bytes.at(end - (packet.has_transport() ? icrc_bytes : 0) - 1) ^= std::byte{1};
    return bytes;
}

} // namespace

std::string label_of(const Packet& packet) {
    return packet.frame ? wire::label(*packet.frame, packet.headers.transport, packet.payload)
                        : wire::label(packet.headers.transport, packet.payload);
}

Node::Node(World& world, NodeId id)
    : Site(world, world.fabric()[id].host, id), id_(id), ports_(&world.memory), agent_(&unmanaged) {
    const auto& identities = description().ports;
    ports_.reserve(identities.size());
    for (const fabric::PortIdentity& identity : identities) {
        ports_.emplace_back(*this, static_cast<PortNumber>(ports_.size()), identity);
        if (identity.lid != Lid{}) {
            emit({}, trace::PortChanged{ports_.back().number(), ports_.back().state(), identity.lid,
                                        identity.lmc});
        }
    }
}

void Node::send(Port& from, PacketPtr packet) {
    packet->size = packet->frame ? wire::frame_size(*packet->frame, packet->headers.transport,
                                                    packet->payload.size())
                                 : wire::wire_size(packet->headers, packet->payload.size());
    const Duration delay =
        world().faults.empty() ? Duration{} : world().faults.judge(*this, *packet);
    if (delay == Duration{}) {
        depart_if_spoken(from, std::move(packet));
    } else {
        engine().after(delay, [this, &from, held = packet.release()] {
            depart_if_spoken(from, PacketPtr(held));
        });
    }
}

/// An address handle outlives a change of its port's mode, and so do packets in the pipeline.
void Node::depart_if_spoken(Port& from, PacketPtr packet) {
    if (packet->frame.has_value() == from.is_ethernet()) {
        depart(from, std::move(packet));
    } else {
        drop(*packet, {.id = "port-mode-changed",
                       .details = {{"end", from.name()}, {"mode", from.link_layer()}},
                       .severity = Severity::Warning});
    }
}

void Node::on_link_changed(Port& port) {
    if (!port.is_ethernet()) {
        agent_->on_link_changed(port);
    }
}

void Node::switch_power(bool on) {
    has_power_ = on;
    for (Port& end : ports_) {
        if (end.link() != nullptr) {
            end.link()->retrain();
        }
    }
}

void Node::announce(Packet& packet) const {
    packet.has_left_source = true;
    ++world().counters.packets;
    packet.is_traced =
        packet.is_management() ? world().recorder.listening_to_management() : listening();
    if (!packet.is_traced) {
        return;
    }
    packet.cause = emit(
        packet.cause,
        trace::PacketSent{.packet = packet.id,
                          .link_layer = packet.frame ? LinkLayer::Ethernet : LinkLayer::InfiniBand,
                          .label = label_of(packet),
                          .management = packet.is_management(),
                          .dest_qp = packet.bth().dest_qp,
                          .psn = packet.bth().psn,
                          .payload = static_cast<std::uint32_t>(packet.payload.size()),
                          .size = packet.size,
                          .bytes = world().recorder.keep(bytes_on_wire(packet))});
}

bool Node::accept(Port& at, Packet& packet) const {
    // Only the agent knows whether an SMP's route ends here.
    if (packet.is_traced && !packet.is_management()) {
        packet.cause = emit(packet.cause, trace::PacketReceived{packet.id});
    }
    if (packet.fate == Packet::Fate::Corrupt) {
        at.count(&PortCounters::rcv_errors);
        drop(packet, {.id = packet.has_transport() ? "bad-crc" : "bad-checksum",
                      .severity = Severity::Note,
                      .because = packet.fault});
    } else if (packet.fate == Packet::Fate::Marked) {
        drop_damaged(packet);
    }
    return packet.fate == Packet::Fate::Intact;
}

void Node::drop_damaged(Packet& packet) const {
    world().last_loss[packet.provenance.requester] = packet.fault.value();
    drop(packet, packet.fault);
}

void Node::note_violation(Port& at, const Packet& packet, Violation kind) const {
    std::uint16_t& count = kind == Violation::PKey ? at.violations().pkey : at.violations().qkey;
    if (count < UINT16_MAX) {
        ++count;
    }
    agent().on_violation(at, packet, kind);
}

FindingId Node::drop(Packet& packet, Problem problem) const {
    problem.details.emplace_back("packet", label_of(packet));
    // An error ends its connection, so another is a new story. Lesser drops are counted together.
    const std::uint64_t subject =
        problem.severity == Severity::Error
            ? 0
            : packet.provenance.requester.key() * 2 + number_of(problem.severity) + 1;
    const FindingId finding = report(std::move(problem), packet.cause, subject);
    world().last_loss[packet.provenance.requester] = finding;
    drop(packet, finding);
    return finding;
}

void Node::drop(Packet& packet, std::optional<FindingId> finding) const {
    ++world().counters.drops;
    if (packet.is_traced) {
        emit(packet.cause, trace::PacketDropped{packet.id, finding});
    }
    Port::vacate(packet, now());
}

} // namespace rdmalab::sim
