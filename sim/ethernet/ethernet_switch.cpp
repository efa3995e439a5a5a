#include "sim/ethernet/ethernet_switch.hpp"

#include "core/fabric/switch_settings.hpp"
#include "sim/ethernet/router.hpp"
#include "sim/ethernet/topology.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

/// A router has one address in all of its segments, so each segment learns by itself.
std::uint64_t station_key(MacAddress address, EthernetSwitch::SegmentNumber segment) {
    return (segment + std::uint64_t{1}) << 48U | address.value;
}

} // namespace

EthernetSwitch::EthernetSwitch(World& world, NodeId id, fabric::LinkRate fastest,
                               Topology& topology)
    : Node(world, id), own_address_(port(0).mac_address()),
      mtu_(fabric::switch_settings(description()).switch_mtu),
      ageing_(fabric::switch_settings(description()).mac_ageing), roles_(port_count() + 1U),
      macs_(roles_.size(), &world.memory), topology_(topology),
      chip_(chip_of(description(), fastest)) {
    pool_.size = chip_.buffer;
    cut_through(chip_.forwarding);
    for (std::size_t number = 0; number <= port_count(); ++number) {
        Port& each = port(static_cast<PortNumber>(number));
        each.set_mac(&macs_[number].emplace(each, &chip_, pool_));
    }
    if (!world.addresses.routes(id)) {
        roles_.assign(roles_.size(), {.segment = 0});
        return;
    }
    router_ = std::make_unique<IpRouter>(*this, topology);
    const auto interfaces = world.addresses.interfaces_of(id);
    for (std::size_t segment = 0; segment < interfaces.size(); ++segment) {
        for (const PortNumber number : interfaces[segment].ports) {
            roles_[number].segment = static_cast<SegmentNumber>(segment);
        }
    }
}

EthernetSwitch::~EthernetSwitch() = default;

void EthernetSwitch::set_power(bool on) {
    if (on != has_power()) {
        switch_power(on);
        forget_addresses();
        if (router_) {
            router_->neighbours().forget();
        }
    }
}

/// A link between switches carries nothing until the spanning tree has been worked out again.
void EthernetSwitch::on_link_changed(Port& changed) {
    if (changed.peer()->node().is_switch()) {
        set_blocked(changed.number(), segment_of(changed.number()).has_value());
        topology_.on_change();
    }
}

std::optional<PortNumber> EthernetSwitch::port_of(MacAddress address, SegmentNumber segment) const {
    const Station* station = stations_.find(station_key(address, segment));
    const bool is_known = station != nullptr && now() - station->heard < ageing_;
    return is_known ? std::optional(station->port) : std::nullopt;
}

void EthernetSwitch::learn(MacAddress address, PortNumber at, Cause cause) {
    const Station old =
        std::exchange(stations_[station_key(address, segment_of(at).value())], {at, now()});
    if (old.port != at || now() - old.heard >= ageing_) {
        emit(cause, trace::MacLearned{address, at});
    }
}

void EthernetSwitch::receive(Port& ingress, PacketPtr packet) {
    if (!passes_checks(ingress, *packet)) {
        return;
    }
    const wire::Frame& frame = *packet->frame;
    const auto segment = segment_of(ingress.number());
    if (segment) {
        learn(frame.source, ingress.number(), packet->cause);
    }
    if (router_ && frame.destination == own_address_) {
        router_->receive(ingress, std::move(packet));
    } else if (segment) {
        if (router_ && frame.is<wire::Arp>() && packet->fate == Packet::Fate::Intact) {
            router_->neighbours().hear(*packet, *segment);
        }
        bridge(std::move(packet), *segment, ingress.number());
    } else {
        ignore(*packet);
    }
}

const Port* EthernetSwitch::exit_for(PortNumber input, wire::Frame& frame) {
    if (router_ && frame.destination == own_address_) {
        return router_->exit_for(frame);
    }
    const auto segment = segment_of(input);
    const auto out = segment ? port_of(frame.destination, *segment) : std::nullopt;
    return out ? &port(*out) : nullptr;
}

void EthernetSwitch::prefetch_for(const Port& ingress, const Packet& packet, unsigned step) const {
    if (step == 0) {
        prefetch(&roles_[ingress.number()]);
        prefetch(router_.get(), IpRouter::prefetched_lines);
        return;
    }
    const wire::Frame& frame = *packet.frame;
    const auto segment = segment_of(ingress.number());
    const bool is_routed = router_ && frame.destination == own_address_;
    if (step == 1) {
        if (segment) {
            stations_.prefetch_for(station_key(frame.source, *segment));
        }
        if (is_routed) {
            router_->prefetch_for(frame);
        } else if (segment) {
            stations_.prefetch_for(station_key(frame.destination, *segment));
        }
        return;
    }
    const auto out =
        is_routed ? router_->likely_port(frame) : port_of(frame.destination, segment.value_or(0));
    if (out) {
        port(*out).prefetch_for_frame();
        macs_[*out]->prefetch_for_sending(macs_[ingress.number()]->priority_of(frame));
    }
}

bool EthernetSwitch::passes_checks(Port& ingress, Packet& packet) {
    const std::uint32_t around =
        wire::mac_header_size + (packet.frame->tag ? wire::vlan_tag_size : 0) + wire::fcs_size;
    if (roles_[ingress.number()].is_blocked) {
        drop(packet, {.id = "port-blocked",
                      .details = {{"end", ingress.name()}},
                      .severity = Severity::Warning});
    } else if (packet.fate == Packet::Fate::Marked && packet.tail <= now()) {
        drop_damaged(packet);
    } else if (packet.size > mtu_ + around) {
        drop(packet, {.id = "over-switch-mtu",
                      .details = {{"node", name()},
                                  {"port", ingress.number()},
                                  {"size", packet.size},
                                  {"needed", packet.size - around},
                                  {"mtu", mtu_}},
                      .severity = Severity::Warning});
    } else {
        return true;
    }
    return false;
}

/// Only a router sends frames of its own. They are announced later, once they have MAC addresses.
void EthernetSwitch::depart(Port& /*from*/, PacketPtr packet) {
    if (has_power()) {
        router_->send(std::move(packet));
    }
}

void EthernetSwitch::bridge(PacketPtr packet, SegmentNumber segment, PortNumber input) {
    const MacAddress destination = packet->frame->destination;
    const auto out = destination.is_multicast() ? std::nullopt : port_of(destination, segment);
    if (!out) {
        if (!destination.is_multicast() && input != 0 && !world().cuts.empty()) {
            explain_if_cut_off(*packet, input);
        }
        flood(std::move(packet), segment, input);
    } else if (*out == input) {
        ignore(*packet);
    } else {
        port(*out).enqueue(std::move(packet));
    }
}

void EthernetSwitch::flood(PacketPtr packet, SegmentNumber segment, PortNumber input) {
    if (!packet->has_left_source) {
        announce(*packet); // Once, for all its copies.
    }
    Port* last = nullptr;
    for (Port& out : ports()) {
        if (out.number() == input || segment_of(out.number()) != segment ||
            !forwards_by(out.number())) {
            continue;
        }
        if (last != nullptr) {
            last->enqueue(world().packets.copy(*packet));
        }
        last = &out;
    }
    if (last != nullptr) {
        last->enqueue(std::move(packet));
    } else {
        ignore(*packet);
    }
}

/// Every host ignores a flooded frame that is not its own, so nobody else would say why it is lost.
void EthernetSwitch::explain_if_cut_off(const Packet& packet, PortNumber input) {
    const Port& sender = *port(input).peer();
    if (sender.node().is_switch() || Topology::segment_has(sender, packet.frame->destination)) {
        return;
    }
    const Port& cut = *world().cuts.back();
    world().note_loss(packet, report({.id = "flooded-after-cut",
                                      .details = {{"node", name()},
                                                  {"mac", packet.frame->destination},
                                                  {"end", cut.name()},
                                                  {"peer", cut.peer()->name()},
                                                  {"packet", label_of(packet)}},
                                      .severity = Severity::Warning},
                                     packet.cause, packet.frame->destination.value));
}

} // namespace rdmalab::sim
