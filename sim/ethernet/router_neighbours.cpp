#include "sim/ethernet/router_neighbours.hpp"

#include "sim/ethernet/arp.hpp"
#include "sim/ethernet/router.hpp"
#include "sim/link/link.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

const Port* cut_port_of(const World& world, const fabric::Interface& interface) {
    for (const Port* cut : world.cuts) {
        for (const Port* end : {cut, cut->peer()}) {
            if (end->ref() == interface.port) {
                return end;
            }
        }
    }
    return nullptr;
}

} // namespace

void RouterNeighbours::deliver(PacketPtr packet, IpAddress host, SegmentNumber segment) {
    Entry& entry = entries_[host.value];
    if (entry.address) {
        packet->frame->destination = *entry.address;
        switch_.bridge(std::move(packet), segment);
        return;
    }
    if (entry.waiting_bytes + packet->size > arp::most_waiting_bytes) {
        switch_.drop(*packet, {.id = "arp-queue-full",
                               .details = {{"node", switch_.name()}, {"address", host}},
                               .severity = Severity::Warning});
        return;
    }
    // RC gives up long before ARP does, and should know why by then.
    World& world = switch_.world();
    const fabric::Interface* owner = world.addresses.find(host);
    if (owner == nullptr || cut_port_of(world, *owner) != nullptr) {
        Problem problem = explain_silence(host);
        problem.details.emplace_back("packet", label_of(*packet));
        world.note_loss(*packet, switch_.report(std::move(problem), packet->cause, host.value));
    }
    // It waits in the processor's memory, so a silent host pauses nobody.
    Port::vacate(*packet, switch_.now());
    const bool is_first = entry.waiting.empty();
    entry.waiting_bytes += packet->size;
    entry.waiting.push(std::move(packet));
    if (is_first) {
        entry.requests = 0;
        ask(host, segment);
    }
}

void RouterNeighbours::ask(IpAddress host, SegmentNumber segment) {
    Entry& entry = entries_[host.value];
    if (entry.requests++ == arp::most_requests) {
        give_up(host);
        return;
    }
    Engine& engine = switch_.engine();
    engine.in_background(arp::request_interval, [this, host, segment, round = ++entry.round] {
        if (const Entry& asked = entries_[host.value];
            asked.round == round && !asked.waiting.empty()) {
            ask(host, segment);
        }
    });
    engine.expect_news_within(arp::request_interval);
    switch_.router()->emit_later(make_arp(entry.waiting.front(), segment, {.target_ip = host}));
}

void RouterNeighbours::give_up(IpAddress host) {
    Entry& entry = entries_[host.value];
    entry.waiting_bytes = 0;
    for (PacketQueue lost = std::exchange(entry.waiting, {}); !lost.empty();) {
        switch_.router()->refuse(*lost.pop(), wire::Icmp::Kind::HostUnreachable,
                                 explain_silence(host));
    }
}

Problem RouterNeighbours::explain_silence(IpAddress host) const {
    const fabric::Interface* owner = switch_.world().addresses.find(host);
    if (const Port* cut = owner != nullptr ? cut_port_of(switch_.world(), *owner) : nullptr) {
        return cut->link()->explain_down(*cut);
    }
    return {.id = "router-arp-unanswered",
            .details = {{"node", switch_.name()}, {"address", host}},
            .severity = Severity::Warning};
}

void RouterNeighbours::hear(const Packet& arp, SegmentNumber segment) {
    const wire::Arp& message = *arp.frame->as<wire::Arp>();
    const auto* sender = std::get_if<MacAddress>(&message.sender);
    if (sender == nullptr || message.target_ip != switch_.router()->address_in(segment)) {
        return;
    }
    if (message.operation == wire::Arp::Operation::Request) {
        switch_.router()->emit_later(make_arp(arp, segment,
                                              {.operation = wire::Arp::Operation::Reply,
                                               .target_ip = message.sender_ip,
                                               .target = *sender}));
    }
    if (!message.sender_ip.is_any()) {
        learn(message.sender_ip, *sender, segment);
    }
}

void RouterNeighbours::learn(IpAddress host, MacAddress address, SegmentNumber segment) {
    Entry& entry = entries_[host.value];
    entry.address = address;
    entry.waiting_bytes = 0;
    for (PacketQueue held = std::exchange(entry.waiting, {}); !held.empty();) {
        deliver(held.pop(), host, segment);
    }
}

void RouterNeighbours::forget() {
    entries_.for_each([](Entry& entry) { entry.address.reset(); });
}

PacketPtr RouterNeighbours::make_arp(const Packet& trigger, SegmentNumber segment,
                                     wire::Arp arp) const {
    const MacAddress own = switch_.port(0).mac_address();
    arp.sender = own;
    arp.sender_ip = switch_.router()->address_in(segment);
    const bool is_reply = arp.operation == wire::Arp::Operation::Reply;
    PacketPtr packet = switch_.world().packets.make();
    packet->frame = {.destination = is_reply ? std::get<MacAddress>(arp.target) : broadcast_mac,
                     .source = own,
                     .body = arp};
    if (const auto& tag = trigger.frame->tag) {
        packet->frame->tag = {.vlan = tag->vlan};
    }
    packet->cause = trigger.cause;
    return packet;
}

} // namespace rdmalab::sim
