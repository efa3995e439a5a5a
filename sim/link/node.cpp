#include "sim/link/node.hpp"

#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"
#include "sim/link/link.hpp"

#include <set>

namespace rdmalab::sim {
namespace {

/// Stands where there is no agent. It has no state, so all nodes can share it.
class Unmanaged final : public Manageable {
    void on_management_packet(Port& /*port*/, PacketPtr /*packet*/) override {}
    void on_link_changed(Port& /*port*/) override {}
} unmanaged;

} // namespace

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
    for (Port& end : ports()) {
        if (end.link() != nullptr) {
            end.link()->retrain();
        }
    }
}

bool Node::accept(Port& at, Packet& packet) const {
    // Only the agent knows whether an SMP's route ends here.
    if (!packet.is_management()) {
        note_arrival(packet);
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

void Node::ignore(Packet& frame) const {
    note_arrival(frame);
    Port::vacate(frame, now());
}

void Node::drop_damaged(Packet& packet) const {
    world().note_loss(packet, packet.fault.value());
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
    world().note_loss(packet, finding);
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

bool are_joined(const Port& from, const Port& to) {
    std::set<NodeId> crossed;
    std::vector<const Port*> reached{&from, from.peer()};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        if (reached[i] == &to) {
            return true;
        }
        const Node* node = reached[i] != nullptr ? &reached[i]->node() : nullptr;
        if (node != nullptr && node->is_switch() && crossed.insert(node->id()).second) {
            for (const Port& port : node->ports()) {
                reached.push_back(port.peer());
            }
        }
    }
    return false;
}

} // namespace rdmalab::sim
