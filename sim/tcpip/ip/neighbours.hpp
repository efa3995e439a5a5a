#pragma once

#include "sim/tcpip/skb.hpp"

#include <functional>
#include <map>

namespace rdmalab::sim {

/// An entry of an ARP table, with the states of `ip neigh`.
struct Neighbour {
    enum class State : std::uint8_t { Unknown, Incomplete, Reachable, Stale, Delay, Probe, Failed };
    using Found = std::function<void(std::optional<wire::LinkAddress>)>;

    IpAddress address{};
    State state = State::Unknown;
    wire::LinkAddress link_address{};
    /// When it was last known to be there.
    Time confirmed{};
    /// Its last change of state.
    Cause change{};
    std::uint8_t probes = 0;
    /// Numbers the timer that counts, since none can be cancelled.
    std::uint32_t timer = 0;
    /// What waits for the address.
    Fifo<Skb> held{};
    std::uint64_t held_bytes = 0;
    std::vector<Found> askers{};

    bool has_address() const { return state >= State::Reachable && state <= State::Probe; }
};
constexpr auto names(Neighbour::State /*tag*/) {
    using enum Neighbour::State;
    return std::to_array<Name<Neighbour::State>>({{Unknown, "NONE"},
                                                  {Incomplete, "INCOMPLETE"},
                                                  {Reachable, "REACHABLE"},
                                                  {Stale, "STALE"},
                                                  {Delay, "DELAY"},
                                                  {Probe, "PROBE"},
                                                  {Failed, "FAILED"}});
}

/// ARP for one interface, with the numbers of Linux's net/ipv4/arp.c.
class Neighbours {
public:
    static constexpr Duration base_reachable_time = 30s;
    static constexpr Duration delay_first_probe_time = 5s;

    explicit Neighbours(Netdev& device);

    /// Entries are never removed, so the reference lasts.
    Neighbour& entry(IpAddress address);
    const std::map<IpAddress, Neighbour>& entries() const { return entries_; }
    /// Hands the packet to the driver: at once, or when ARP has found the address.
    void send(Neighbour& neighbour, Skb skb);
    /// Calls `found` likewise, and with nothing if ARP gives up.
    void find(IpAddress address, Cause cause, Neighbour::Found found);
    void receive(const wire::Arp& arp, Core& core, Cause cause);
    /// Forgets all addresses, as when the link has gone down.
    void flush();

private:
    using State = Neighbour::State;

    void use(Neighbour& neighbour, Core& core, Cause cause);
    void hold(Neighbour& neighbour, Skb skb);
    void learn(Neighbour& neighbour, const wire::Arp& arp, Core& core, Cause cause);
    void probe(Neighbour& neighbour, Core& core, Cause cause);
    void on_timer(Neighbour& neighbour);
    void give_up(Neighbour& neighbour);
    void enter(Neighbour& neighbour, State state, Cause cause = {});
    void set_timer(Neighbour& neighbour, Duration delay);
    void send_arp(wire::Arp arp, const wire::LinkAddress& to, Core& core, Cause cause);

    Netdev& device_;
    /// Drawn from half to one and a half times the base, so that hosts do not ask in step.
    Duration reachable_time_;
    std::map<IpAddress, Neighbour> entries_;
};

} // namespace rdmalab::sim
