#include "sim/tcpip/ip/neighbours.hpp"

#include "sim/engine/random.hpp"
#include "sim/ethernet/arp.hpp"
#include "sim/tcpip/ip/ip.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

Duration draw_reachable_time(const Netdev& device) {
    constexpr std::uint64_t stream = std::uint64_t{0xa59} << 32U;
    constexpr Duration base = Neighbours::base_reachable_time;
    Random random(device.kernel().world().seed, stream | device.address().value);
    return base / 2 + 1ms * random.below(base / 1ms);
}

} // namespace

Neighbours::Neighbours(Netdev& device)
    : device_(device), reachable_time_(draw_reachable_time(device)) {}

Neighbour& Neighbours::entry(IpAddress address) {
    Neighbour& neighbour = entries_[address];
    neighbour.address = address;
    return neighbour;
}

void Neighbours::send(Neighbour& neighbour, Skb skb) {
    use(neighbour, *skb.core, {});
    if (neighbour.has_address()) {
        skb.to = neighbour.link_address;
        device_.send(std::move(skb));
    } else {
        hold(neighbour, std::move(skb));
    }
}

void Neighbours::find(IpAddress address, Cause cause, Neighbour::Found found) {
    Neighbour& neighbour = entry(address);
    use(neighbour, device_.kernel().cpu().program_core(0), cause);
    if (neighbour.has_address()) {
        found(neighbour.link_address);
    } else {
        neighbour.askers.push_back(std::move(found));
    }
}

/// An address that may be out of date is still used, while the neighbour gets time to show itself.
void Neighbours::use(Neighbour& neighbour, Core& core, Cause cause) {
    const Time now = device_.kernel().now();
    if (neighbour.state == State::Unknown || neighbour.state == State::Failed) {
        device_.forget_loss();
        neighbour.probes = 0;
        enter(neighbour, State::Incomplete, cause);
        probe(neighbour, core, cause);
    } else if (neighbour.state == State::Stale || (neighbour.state == State::Reachable &&
                                                   now > neighbour.confirmed + reachable_time_)) {
        enter(neighbour, State::Delay, cause);
        set_timer(neighbour, delay_first_probe_time);
    }
}

void Neighbours::hold(Neighbour& neighbour, Skb skb) {
    neighbour.held_bytes += true_size(skb.packet->payload.size());
    neighbour.held.push_back(std::move(skb));
    while (neighbour.held_bytes > arp::most_waiting_bytes) {
        const Skb oldest = neighbour.held.take_front();
        neighbour.held_bytes -= true_size(oldest.packet->payload.size());
        device_.discard(oldest, {.id = "arp-backlog-full",
                                 .details = {{"address", neighbour.address},
                                             {"bytes", arp::most_waiting_bytes}},
                                 .severity = Severity::Warning});
    }
}

// An interface answers only for its own address, as with arp_ignore=1, which hosts with several
// RDMA ports need.
void Neighbours::receive(const wire::Arp& arp, Core& core, Cause cause) {
    const bool is_question =
        arp.operation == wire::Arp::Operation::Request && arp.target_ip == device_.address();
    if (is_question) {
        send_arp({.operation = wire::Arp::Operation::Reply,
                  .target_ip = arp.sender_ip,
                  .target = arp.sender},
                 arp.sender, core, cause);
    }
    const auto known = entries_.find(arp.sender_ip);
    if (is_question || (known != entries_.end() && known->second.state != State::Unknown)) {
        learn(entry(arp.sender_ip), arp, core, cause);
    }
}

/// Only an answer shows that the neighbour hears us too.
void Neighbours::learn(Neighbour& neighbour, const wire::Arp& arp, Core& core, Cause cause) {
    const bool is_answer = arp.operation == wire::Arp::Operation::Reply;
    if (!is_answer && neighbour.has_address() && neighbour.link_address == arp.sender) {
        return;
    }
    neighbour.link_address = arp.sender;
    neighbour.confirmed = is_answer ? device_.kernel().now() : Time::min();
    enter(neighbour, is_answer ? State::Reachable : State::Stale, cause);
    neighbour.held_bytes = 0;
    for (Skb& skb : std::exchange(neighbour.held, {})) {
        skb.core = &core;
        send(neighbour, std::move(skb));
    }
    for (const Neighbour::Found& found : std::exchange(neighbour.askers, {})) {
        found(arp.sender);
    }
}

void Neighbours::probe(Neighbour& neighbour, Core& core, Cause cause) {
    ++neighbour.probes;
    const wire::LinkAddress to =
        neighbour.state == State::Probe ? neighbour.link_address : device_.broadcast_address();
    send_arp({.target_ip = neighbour.address}, to, core, cause);
    set_timer(neighbour, arp::request_interval);
}

void Neighbours::on_timer(Neighbour& neighbour) {
    Kernel& kernel = device_.kernel();
    if (neighbour.state == State::Delay) {
        if (neighbour.confirmed + delay_first_probe_time >= kernel.now()) {
            enter(neighbour, State::Reachable);
            return;
        }
        neighbour.probes = 0;
        enter(neighbour, State::Probe);
    }
    if (neighbour.probes == arp::most_requests) {
        give_up(neighbour);
    } else {
        probe(neighbour, kernel.cpu().interrupt_core(0), neighbour.change);
    }
}

void Neighbours::give_up(Neighbour& neighbour) {
    enter(neighbour, State::Failed, neighbour.change);
    neighbour.held_bytes = 0;
    for (Skb& skb : std::exchange(neighbour.held, {})) {
        skb.packet->cause = neighbour.change;
        const FindingId finding =
            device_.discard(skb, {.id = "arp-no-answer",
                                  .details = {{"address", neighbour.address},
                                              {"interface", device_.name()},
                                              {"attempts", arp::most_requests}},
                                  .because = device_.last_loss()});
        device_.kernel().ip().report_unreachable(skb, finding);
    }
    for (const Neighbour::Found& found : std::exchange(neighbour.askers, {})) {
        found(std::nullopt);
    }
}

void Neighbours::flush() {
    for (auto& [address, neighbour] : entries_) {
        if (neighbour.has_address()) {
            enter(neighbour, State::Unknown);
        }
    }
}

void Neighbours::enter(Neighbour& neighbour, State state, Cause cause) {
    neighbour.state = state;
    ++neighbour.timer;
    if (const Kernel& kernel = device_.kernel(); kernel.listening()) {
        const std::string address =
            neighbour.has_address() ? wire::to_text(neighbour.link_address) : "";
        neighbour.change =
            kernel.emit(cause, trace::NeighbourChanged{neighbour.address, device_.name(),
                                                       std::string(to_text(state)), address});
    }
}

/// Only a search that something waits for keeps a run alive.
void Neighbours::set_timer(Neighbour& neighbour, Duration delay) {
    const auto expire = [this, &neighbour, timer = ++neighbour.timer] {
        if (neighbour.timer == timer) {
            on_timer(neighbour);
        }
    };
    if (Engine& engine = device_.kernel().engine(); neighbour.state == State::Incomplete) {
        engine.after(delay, expire);
    } else {
        engine.in_background(delay, expire);
    }
}

void Neighbours::send_arp(wire::Arp arp, const wire::LinkAddress& to, Core& core, Cause cause) {
    Kernel& kernel = device_.kernel();
    arp.sender_ip = device_.address();
    PacketPtr packet = kernel.world().packets.make();
    packet->frame = wire::Frame{.body = arp};
    core.spend(KernelWork::Protocol, kernel.cpu().costs().protocol_send, cause);
    device_.send({.packet = std::move(packet), .core = &core, .next_hop = arp.target_ip, .to = to});
}

} // namespace rdmalab::sim
