#include "sim/tcpip/devices/netdev.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// See `Cpu::program_core`. Other protocols have no ports, and so are all flow 0.
std::uint32_t flow_of(const wire::Frame& frame, bool is_incoming) {
    if (const auto* tcp = frame.as<wire::Tcp>()) {
        return tcp->source_port + tcp->destination_port;
    }
    const auto* udp = frame.as<wire::Udp>();
    return udp == nullptr ? 0 : is_incoming ? udp->destination_port : udp->source_port;
}

} // namespace

Netdev::Netdev(Kernel& kernel, Setup setup) : kernel_(kernel), setup_(std::move(setup)) {}

std::uint32_t Netdev::outgoing_flow(const Packet& packet) {
    return flow_of(*packet.frame, false);
}

Netdev::Queues& Netdev::queues_of(std::uint32_t flow) {
    Core& core = kernel_.cpu().interrupt_core(flow);
    queues_.resize(kernel_.cpu().core_count());
    auto& made = queues_[core.number()];
    if (!made) {
        made = std::make_unique<Queues>(Queues{.napi = Napi(*this, core)});
    }
    return *made;
}

void Netdev::send(Skb skb) {
    Queues& queues = queues_of(outgoing_flow(*skb.packet));
    if (queues.waiting == kernel_.settings().txqueuelen) {
        discard(skb, {.id = "tx-queue-full",
                      .details = {{"interface", name()}, {"packets", queues.waiting}},
                      .severity = Severity::Note});
        return;
    }
    ++queues.waiting;
    encapsulate(skb);
    if (skb.segment_size == 0 || offloads_segmentation()) {
        hand_over(queues, std::move(skb));
        return;
    }
    // The protocols have dealt with it once, and it is cut up only now: Linux's GSO.
    const std::size_t length = skb.packet->payload.size();
    const auto count = static_cast<std::int64_t>((length - 1) / skb.segment_size + 1);
    skb.core->spend(KernelWork::Segment, kernel_.cpu().costs().segment * count, {}, length);
    for (std::uint32_t offset = 0; offset < length; offset += skb.segment_size) {
        const bool is_last = offset + skb.segment_size >= length;
        hand_over(queues, {.packet = cut_segment(*skb.packet, offset, skb.segment_size),
                           .core = skb.core,
                           .next_hop = skb.next_hop,
                           .to = skb.to,
                           .receipt = is_last ? skb.receipt : Receipt{},
                           .is_last = is_last});
    }
}

void Netdev::hand_over(Queues& queues, Skb skb) {
    const Time done = skb.core->spend(KernelWork::Driver, kernel_.cpu().costs().driver_send, {},
                                      skb.packet->payload.size());
    queues.last_handed_over = std::max(queues.last_handed_over, done);
    kernel_.engine().at(queues.last_handed_over, [this, place = parked_.put(std::move(skb))] {
        const Skb& ready = parked_[place];
        ready.packet->cause = ready.core->last_step();
        kernel_.engine().at(ring_doorbell(), [this, place] { enqueue(place); });
    });
}

void Netdev::enqueue(std::uint32_t place) {
    Skb skb = parked_.take(place);
    Queues& queues = queues_of(outgoing_flow(*skb.packet));
    if (queues.outgoing.empty()) {
        round_.push_back(&queues);
    }
    queues.outgoing.push_back(std::move(skb));
    kick();
}

Skb Netdev::dequeue() {
    Queues& queues = *round_[turn_];
    Skb skb = std::move(queues.outgoing.front());
    queues.outgoing.pop_front();
    queues.waiting -= skb.is_last ? 1 : 0;
    sent_ = {sent_.packets + 1, sent_.bytes + skb.packet->payload.size()};
    if (queues.outgoing.empty()) {
        round_.erase(round_.begin() + static_cast<std::ptrdiff_t>(turn_));
        // The one that has moved up is next.
        turn_ = (turn_ == 0 ? round_.size() : turn_) - 1;
    }
    return skb;
}

void Netdev::complete(std::uint32_t flow, const Receipt& receipt, Cause cause) {
    queues_of(flow).napi.complete(receipt, cause);
}

FindingId Netdev::discard(const Skb& skb, Problem problem) {
    // From an event, since the sender may be in the middle of sending this very packet.
    kernel_.engine().after({},
                           [receipt = skb.receipt, core = skb.core] { receipt.hand_in(*core); });
    return kernel_.drop(*skb.packet, std::move(problem));
}

void Netdev::receive(PacketPtr frame) {
    Napi& napi = queues_of(flow_of(*frame->frame, true)).napi;
    received_ = {received_.packets + 1, received_.bytes + frame->payload.size()};
    napi.arrive(std::move(frame));
}

void Netdev::address_frame(const Skb& skb, MacAddress own) {
    wire::Frame& frame = skb.frame();
    frame.source = own;
    frame.tag.reset();
    frame.destination = std::get<MacAddress>(skb.to);
    if (auto* arp = frame.as<wire::Arp>()) {
        arp->sender = own;
    }
}

} // namespace rdmalab::sim
