#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

/// What a node hands its subnet management to.
class Manageable {
public:
    virtual ~Manageable() = default;
    virtual void on_management_packet(Port& port, PacketPtr packet) = 0;
    virtual void on_link_changed(Port& port) = 0;
};

std::string label_of(const Packet& packet);

/// A switch or an adapter: something with ports.
class Node : public Site {
public:
    Node(World& world, NodeId id);
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;
    virtual ~Node() = default;

    NodeId id() const { return id_; }
    const fabric::Node& description() const { return world().fabric()[id_]; }
    const std::string& name() const { return description().name; }
    bool has_port(std::size_t number) const { return number >= 1 && number < ports_.size(); }
    /// Port 0 has no cable. It holds a switch's address.
    Port& port(PortNumber number) { return ports_.at(number); }
    const Port& port(PortNumber number) const { return ports_.at(number); }
    PortNumber port_count() const { return static_cast<PortNumber>(ports_.size() - 1); }
    void set_agent(Manageable& agent) { agent_ = &agent; }

    /// Sends a packet that starts here, subject to injected faults.
    void send(Port& from, PacketPtr packet);
    /// Records that a packet starts out.
    void announce(Packet& packet) const;
    /// Records that a packet goes no further, and why, and frees its place in the buffer.
    FindingId drop(Packet& packet, Problem problem) const;
    void drop(Packet& packet, std::optional<FindingId> finding) const;

    /// How long after a data packet's first bit it is passed on. Nothing, if the node waits for
    /// all.
    std::optional<Duration> cut_through_latency() const { return cut_through_latency_; }

    // What its ports tell it.
    virtual void receive(Port& port, PacketPtr packet) = 0;
    virtual void link_changed(Port& port) { agent_->on_link_changed(port); }
    virtual void on_port_active(Port& /*port*/) {}
    /// A packet of its own has left the port's queue.
    virtual void on_room(Port& /*port*/) {}

protected:
    Manageable& agent() const { return *agent_; }
    void cut_through(Duration latency) { cut_through_latency_ = latency; }
    /// Takes in a whole packet, and returns whether it passed its CRC checks.
    bool accept(Packet& packet) const;
    virtual void depart(Port& from, PacketPtr packet) { from.enqueue(std::move(packet)); }

private:
    NodeId id_;
    std::optional<Duration> cut_through_latency_;
    std::vector<Port> ports_;
    Manageable* agent_ = nullptr;
};

} // namespace rdmalab::sim
