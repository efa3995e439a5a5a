#pragma once

#include "sim/link/world.hpp"

namespace rdmalab::sim {

class Node;

/// One end of an InfiniBand link: it sends one packet at a time, and only when the other end has
/// granted credits for all of it. Data has one lane; management has lane 15, which needs no
/// credits.
class Port {
public:
    static constexpr std::uint32_t block_size = 64;
    /// 64 KiB, an estimate. It keeps a 4x NDR link of 100 m busy.
    static constexpr std::uint32_t buffer_blocks = 1024;

    /// What the subnet manager sets. A switch has one address, on port 0.
    struct Address {
        Lid lid{};
        Lid sm_lid{};
        std::uint64_t gid_prefix = Gid::default_prefix;
    };

    Port(Node& node, PortNumber number, Guid guid) : node_(node), number_(number), guid_(guid) {}

    static void connect(Port& a, Port& b, const fabric::Link& link);
    /// Cuts the cable or restores it, at both ends. A restored link is in INIT.
    void set_link(bool up);

    Node& node() const { return node_; }
    PortNumber number() const { return number_; }
    Guid guid() const { return guid_; }
    Gid gid() const { return Gid::from(address_.gid_prefix, guid_); }
    const Port* peer() const { return peer_; }
    fabric::LinkRate rate() const { return rate_; }
    const Address& address() const { return address_; }
    Lid lid() const { return address_.lid; }
    PortState state() const { return state_; }
    void configure(const Address& address, PortState state);

    /// Sends the packet when its turn comes, or drops it if the port is not ready for it.
    void enqueue(PacketPtr packet);
    std::uint64_t queued_bytes() const { return queued_bytes_; }

    /// The packet will have left the buffer that it is in by `time`; its credits then go back.
    static void vacate(Packet& packet, Time time);

    /// Says when this port's link went down. It must have.
    Problem explain_cut() const;

    /// Credits that this port has, or that are on their way back to it.
    std::uint32_t credits() const;

private:
    struct Refund {
        Time time;
        std::uint32_t blocks;
    };

    void pump();
    void pump_at(Time time);
    bool take_credits(const Packet& packet);
    void transmit(PacketPtr packet);
    void arrive(PacketPtr packet, Time sent);
    void discard(PacketPtr packet);

    Node& node_;
    Port* peer_ = nullptr;
    DataRate data_rate_ = DataRate::from_gbps(1);
    Duration delay_{};
    Time busy_until_{};
    Time next_pump_ = forever;
    Time went_down_ = Time::min();
    PacketQueue data_;
    PacketQueue management_;
    std::uint64_t queued_bytes_ = 0;
    std::uint32_t credits_ = buffer_blocks;
    /// In order of time. They are collected when needed, which saves an event for each packet.
    std::vector<Refund> refunds_;
    bool stalled_ = false;
    PortState state_ = PortState::Down;
    PortNumber number_;
    fabric::LinkRate rate_{};
    Guid guid_;
    Address address_{};
};

} // namespace rdmalab::sim
