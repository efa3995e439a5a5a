#include "sim/ethernet/router.hpp"

#include "core/wire/frame_codec.hpp"
#include "sim/ethernet/topology.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

constexpr std::uint64_t ecmp_streams = std::uint64_t{0xe9} << 48U;

} // namespace

IpRouter::IpRouter(EthernetSwitch& owner, Topology& topology)
    : switch_(owner), topology_(topology),
      interfaces_(owner.world().addresses.interfaces_of(owner.id())),
      exits_(owner.world().addresses.exits_of(owner.id())),
      own_address_(owner.port(0).mac_address()),
      salt_(Random(owner.world().seed, ecmp_streams | owner.id().value).next()),
      neighbours_(owner) {}

IpAddress IpRouter::target_for(IpAddress destination) const {
    for (const fabric::IpRoute& exit : exits_) {
        if (exit.to.contains(destination)) {
            return exit.via.value();
        }
    }
    return destination;
}

IpRouter::Way IpRouter::way_to(IpAddress target) {
    const auto subnet = topology_.subnet_of(target);
    if (!subnet) {
        return {};
    }
    if (!routes_[*subnet].is_known) [[unlikely]] {
        routes_[*subnet] = find_route(*subnet);
    }
    return way_of(routes_[*subnet]);
}

IpRouter::Route IpRouter::find_route(std::size_t subnet) {
    const auto own = std::ranges::find(interfaces_, topology_.prefix_of(subnet),
                                       &fabric::RouterInterface::subnet);
    if (own != interfaces_.end()) {
        return {.segment = static_cast<SegmentNumber>(own - interfaces_.begin()), .is_known = true};
    }
    const std::vector<PortNumber> ports = topology_.next_hops(switch_, subnet);
    const auto same = std::search(next_hops_.begin(), next_hops_.end(), ports.begin(), ports.end());
    const auto first = static_cast<std::uint32_t>(same - next_hops_.begin());
    if (same == next_hops_.end()) {
        next_hops_.insert(same, ports.begin(), ports.end());
    }
    return {.first = first, .count = static_cast<std::uint8_t>(ports.size()), .is_known = true};
}

void IpRouter::forget_routes() {
    routes_.assign(topology_.subnet_count(), {});
    next_hops_.clear();
}

void IpRouter::prefetch_for(const wire::Frame& frame) const {
    if (const auto subnet = topology_.subnet_of(frame.ip.destination)) {
        prefetch(&routes_[*subnet]);
        prefetch(next_hops_.data());
    }
    if (!interfaces_.empty()) {
        prefetch(interfaces_.data());
        neighbours_.prefetch_for(frame.ip.destination);
    }
}

std::optional<PortNumber> IpRouter::likely_port(const wire::Frame& frame) const {
    const auto subnet = topology_.subnet_of(frame.ip.destination);
    const Way way = subnet ? way_of(routes_[*subnet]) : Way{};
    if (way.segment) {
        const auto address = neighbours_.address_of(frame.ip.destination);
        return address ? switch_.port_of(*address, *way.segment) : std::nullopt;
    }
    return way.ports.empty() ? std::nullopt : std::optional(choose_port(way, frame));
}

void IpRouter::receive(Port& ingress, PacketPtr packet) {
    const wire::Frame& frame = *packet->frame;
    const auto segment = switch_.segment_of(ingress.number());
    if (frame.is_ipv4()) {
        forward(std::move(packet), false);
    } else if (!frame.is<wire::Arp>()) {
        switch_.drop(*packet,
                     {.id = frame.is_roce_v1() ? "roce-v1-at-router" : "link-local-at-router",
                      .details = {{"node", switch_.name()}},
                      .severity = Severity::Warning});
    } else if (switch_.accept(ingress, *packet)) {
        Port::vacate(*packet, switch_.now());
        if (segment) {
            neighbours_.hear(*packet, *segment);
        }
    }
}

void IpRouter::forward(PacketPtr packet, bool is_own) {
    wire::Frame& frame = *packet->frame;
    const IpAddress target = target_for(frame.ip.destination);
    const Way way = way_to(target);
    if (way.segment && target == address_in(*way.segment)) {
        take_in(std::move(packet));
    } else if (!way.segment && way.ports.empty()) {
        refuse(*packet, wire::Icmp::Kind::NetUnreachable, explain_no_route(frame.ip.destination));
    } else if (frame.ip.ttl <= 1 && !is_own) {
        refuse(*packet, wire::Icmp::Kind::TimeExceeded,
               {.id = "ttl-ended-at-router",
                .details = {{"node", switch_.name()}, {"address", frame.ip.destination}},
                .severity = Severity::Warning});
    } else {
        if (!is_own) {
            --frame.ip.ttl;
        }
        frame.source = own_address_;
        if (way.segment) {
            neighbours_.deliver(std::move(packet), target, *way.segment);
            return;
        }
        aim_at_router(way, frame).enqueue(std::move(packet));
    }
}

const Port* IpRouter::exit_for(wire::Frame& frame) {
    if (!frame.is_ipv4() || frame.ip.ttl-- <= 1) {
        return nullptr;
    }
    const IpAddress target = target_for(frame.ip.destination);
    const Way way = way_to(target);
    if (!way.segment) {
        return way.ports.empty() ? nullptr : &aim_at_router(way, frame);
    }
    frame.destination = neighbours_.address_of(target).value_or(MacAddress{});
    const auto out = switch_.port_of(frame.destination, *way.segment);
    return out ? &switch_.port(*out) : nullptr;
}

Port& IpRouter::aim_at_router(const Way& way, wire::Frame& frame) const {
    Port& out = switch_.port(choose_port(way, frame));
    frame.destination = fabric::mac_of({out.peer_id(), 0});
    return out;
}

/// By a hash of the five-tuple, so that the packets of a flow keep their order.
PortNumber IpRouter::choose_port(const Way& way, const wire::Frame& frame) const {
    if (way.ports.size() == 1) {
        return way.ports.front();
    }
    const wire::FiveTuple flow = wire::five_tuple_of(frame);
    const std::uint64_t addresses =
        std::uint64_t{flow.source.value} << 32U | flow.destination.value;
    const std::uint64_t rest = (std::uint64_t{number_of(flow.protocol)} << 16U | flow.source_port)
                                   << 16U |
                               flow.destination_port;
    const std::uint64_t hash = scrambled(scrambled(addresses ^ salt_) ^ rest);
    return way.ports[(hash >> 32U) * way.ports.size() >> 32U];
}

Problem IpRouter::explain_no_route(IpAddress destination) const {
    Problem problem{.id = "router-has-no-route",
                    .details = {{"node", switch_.name()}, {"address", destination}},
                    .severity = Severity::Warning};
    const auto& cuts = switch_.world().cuts;
    const auto cut = std::find_if(cuts.rbegin(), cuts.rend(), [](const Port* end) {
        return end->is_ethernet() && end->node().is_switch() && end->peer()->node().is_switch();
    });
    if (cut != cuts.rend() && topology_.subnet_of(destination)) {
        problem.id = "router-cut-off";
        problem.details.insert(problem.details.end(),
                               {{"end", (*cut)->name()}, {"peer", (*cut)->peer()->name()}});
    }
    return problem;
}

/// Only what is passed on can be cut through.
void IpRouter::take_in(PacketPtr packet) {
    const Time whole = std::max(switch_.now(), packet->tail);
    switch_.engine().at(whole,
                        [this, arriving = packet.release()] { answer(*PacketPtr(arriving)); });
}

void IpRouter::answer(Packet& request) {
    if (!switch_.accept(switch_.port(0), request)) {
        return;
    }
    const wire::Frame& frame = *request.frame;
    const auto* icmp = frame.as<wire::Icmp>();
    if (icmp == nullptr) {
        Problem problem{.id = "address-of-router",
                        .details = {{"node", switch_.name()}, {"address", frame.ip.destination}},
                        .severity = Severity::Warning};
        if (frame.is<wire::Udp>() || frame.is<wire::Roce>()) {
            refuse(request, wire::Icmp::Kind::PortUnreachable, std::move(problem));
        } else {
            switch_.drop(request, std::move(problem));
        }
        return;
    }
    Port::vacate(request, switch_.now());
    if (icmp->kind == wire::Icmp::Kind::EchoRequest) {
        PacketPtr reply =
            make_icmp(request, frame.ip.destination,
                      {wire::Icmp::Kind::EchoReply, icmp->identifier, icmp->sequence});
        reply->payload = request.payload;
        emit_later(std::move(reply));
    }
}

void IpRouter::refuse(Packet& packet, wire::Icmp::Kind kind, Problem problem) {
    switch_.drop(packet, std::move(problem));
    const wire::Frame& frame = *packet.frame;
    if (packet.fate != Packet::Fate::Intact || !frame.deserves_icmp_error() ||
        !errors_.take(switch_.now())) {
        return;
    }
    const auto back = way_to(target_for(frame.ip.source)).segment;
    const IpAddress from = interfaces_.empty() ? dummy_address : address_in(back.value_or(0));
    PacketPtr error = make_icmp(packet, from, {kind});
    error->payload = wire::quote(frame, packet.headers.transport, packet.payload);
    emit_later(std::move(error));
}

PacketPtr IpRouter::make_icmp(const Packet& about, IpAddress from, wire::Icmp icmp) const {
    PacketPtr packet = switch_.world().packets.make();
    packet->frame = {
        .ip = {.source = from, .destination = about.frame->ip.source, .dont_fragment = false},
        .body = icmp};
    if (const auto& tag = about.frame->tag) {
        packet->frame->tag = {.vlan = tag->vlan};
    }
    packet->cause = about.cause;
    return packet;
}

void IpRouter::emit_later(PacketPtr packet) {
    switch_.engine().after(switch_cpu_time, [this, made = packet.release()] {
        switch_.send(switch_.port(0), PacketPtr(made));
    });
}

void IpRouter::send(PacketPtr packet) {
    if (const auto* arp = packet->frame->as<wire::Arp>()) {
        const SegmentNumber segment = way_to(arp->sender_ip).segment.value();
        switch_.bridge(std::move(packet), segment);
    } else {
        forward(std::move(packet), true);
    }
}

} // namespace rdmalab::sim
