#pragma once

#include "sim/tcpip/protocol.hpp"

namespace rdmalab::sim {

/// Whom to tell once the host is rid of a datagram.
struct Receipt {
    IpProtocol* sender = nullptr;
    std::uint32_t token = 0;
    std::uint32_t bytes = 0;

    void hand_in(Core& core) const {
        if (sender != nullptr) {
            sender->on_sent(token, bytes, core);
        }
    }
};

/// A datagram or an ARP message on its way down: Linux's sk_buff.
struct Skb {
    PacketPtr packet{};
    Core* core = nullptr;
    IpAddress next_hop{};
    /// The next hop's, once ARP has found it.
    wire::LinkAddress to{};
    /// Not 0 if it has yet to be cut into TCP segments.
    std::uint32_t segment_size = 0;
    /// How much of its payload the adapter has cut off so far.
    std::uint32_t offset = 0;
    /// Of the pieces of one datagram, only the last has these.
    Receipt receipt{};
    bool is_last = true;

    wire::Frame& frame() const { return *packet->frame; }
};

/// From the IP header on: what an MTU limits.
std::uint32_t datagram_size(const Packet& packet);
/// The memory that it takes up, which is what the limits of sockets and queues count.
std::uint64_t true_size(std::uint64_t payload_bytes);

/// A new packet with the same headers and history, and no payload.
PacketPtr copy_headers(const Packet& original);
/// Takes over the payload too.
PacketPtr renew(Packet& original);

/// The TCP segment that begins `offset` bytes into `whole`, as TSO makes it.
PacketPtr cut_segment(const Packet& whole, std::uint32_t offset, std::uint32_t segment_size);

} // namespace rdmalab::sim
