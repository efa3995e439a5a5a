#pragma once

#include "sim/ethernet/ethernet_switch.hpp"

namespace rdmalab::sim {

/// How long a switch's own processor takes over a frame. An estimate.
inline constexpr Duration switch_cpu_time = 10us;

/// A router's ARP: it answers for its own addresses, and asks for those of the hosts beside it.
/// Entries do not age.
class RouterNeighbours {
public:
    using SegmentNumber = EthernetSwitch::SegmentNumber;

    explicit RouterNeighbours(EthernetSwitch& owner) : switch_(owner) {}

    /// Sends a routed frame on its last hop, at once or when the host has answered.
    void deliver(PacketPtr packet, IpAddress host, SegmentNumber segment);
    void hear(const Packet& arp, SegmentNumber segment);
    void learn(IpAddress host, MacAddress address, SegmentNumber segment);
    void forget();
    std::optional<MacAddress> address_of(IpAddress host) const {
        const Entry* entry = entries_.find(host.value);
        return entry != nullptr ? entry->address : std::nullopt;
    }
    void prefetch_for(IpAddress host) const { entries_.prefetch_for(host.value); }

private:
    struct Entry {
        std::optional<MacAddress> address{};
        PacketQueue waiting{};
        std::uint32_t waiting_bytes = 0;
        int requests = 0;
        /// Numbers its timers, so that an old one does nothing.
        std::uint32_t round = 0;
    };

    void ask(IpAddress host, SegmentNumber segment);
    void give_up(IpAddress host);
    Problem explain_silence(IpAddress host) const;
    PacketPtr make_arp(const Packet& trigger, SegmentNumber segment, wire::Arp arp) const;

    EthernetSwitch& switch_;
    AddressTable<Entry> entries_;
};

} // namespace rdmalab::sim
