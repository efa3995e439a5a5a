#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

/// An address vector with all that the kernel adds to it. This is where InfiniBand and RoCE
/// differ: the transport above only asks a path for packets.
struct Path {
    /// On RoCE, with the traffic class and the hop limit that are really sent.
    AddressVector vector{};
    GidType type = GidType::InfiniBand;
    /// What picks the port's lane: the service level, or on Ethernet the priority.
    std::uint8_t service_level = 0;
    // Of RoCE:
    std::uint16_t source_port = 0;
    std::optional<wire::VlanTag> tag{};
    Gid sgid{};
    /// The peer, or the router on the way to it.
    MacAddress next_hop{};
    /// Of RoCE over IPv4: what `sgid` and the DGID come to, so that no packet need work it out.
    struct Ends {
        IpAddress own{};
        IpAddress peer{};
    };
    std::optional<Ends> ipv4{};

    /// `vector` must have passed `check_path`. On RoCE, without a `hop` that ARP has found, the
    /// address plan tells it.
    static Path from(const Port& port, const AddressVector& vector,
                     std::optional<MacAddress> hop = {});

    /// Takes the UDP source port from this, unless the program has given a flow label.
    void spread_by(std::uint32_t flow_label);
    /// Writes all the headers that come before the BTH.
    void stamp(const Port& port, Packet& packet) const;
    /// A quick way to know of most frames that their addresses are right: they are this path's
    /// IPv4 addresses, the other way round.
    bool is_reverse_of(const Packet& packet) const {
        const std::optional<wire::Frame>& frame = packet.frame;
        return ipv4 && frame && frame->is_ipv4() && frame->ip.source == ipv4->peer &&
               frame->ip.destination == ipv4->own;
    }
    /// Why a QP that is connected along this path must drop the packet, if it must.
    std::optional<Problem> check_source(const Packet& packet) const;
};

/// The same at both ends of a connection, and different for each connection.
std::uint32_t flow_label_for(Qpn one, Qpn other);
/// What a packet has come by.
GidType gid_type_of(const Packet& packet);
bool is_for_group(const Packet& packet);
/// Its GRH, or the IP header in its place.
std::optional<wire::Grh> grh_of(const Packet& packet);

} // namespace rdmalab::sim
