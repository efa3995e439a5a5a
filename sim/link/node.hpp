#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

enum class Violation : std::uint8_t { PKey, QKey };

/// What a node hands its subnet management to.
class Manageable {
public:
    virtual ~Manageable() = default;
    /// An SMP that is for this node or is routed by direction, with the port that it came in by.
    virtual void on_management_packet(Port& port, PacketPtr packet) = 0;
    /// A MAD for QP 1 of an adapter's port, or of a switch's port 0. Returns whether anything took
    /// it.
    virtual bool on_general_packet(Port& /*port*/, Packet& /*packet*/) { return false; }
    /// The port has gone DOWN, or has come up in INIT.
    virtual void on_link_changed(Port& port) = 0;
    /// The port has refused a packet, and counted it.
    virtual void on_violation(Port& /*port*/, const Packet& /*packet*/, Violation /*kind*/) {}
    /// The switch has lost its power, and with it all that it was told; or has it back.
    virtual void on_power(bool /*on*/) {}
};

/// A switch or an adapter: something with ports.
class alignas(host_cache_line) Node : public Site {
public:
    static constexpr std::size_t prefetched_lines = 4;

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
    /// Those that can take a cable: all but port 0.
    std::span<Port> ports() { return std::span(ports_).subspan(1); }
    std::span<const Port> ports() const { return std::span(ports_).subspan(1); }
    PortNumber port_count() const { return static_cast<PortNumber>(ports_.size() - 1); }
    /// A node that has only Ethernet ports has none.
    void set_agent(Manageable& agent) { agent_ = &agent; }

    bool is_switch() const { return cut_through_latency_.has_value(); }
    bool has_power() const { return has_power_; }

    /// Sends a packet that starts here, subject to injected faults. One from port 0 of a switch
    /// goes where the forwarding table says.
    void send(Port& from, PacketPtr packet);

    /// Records that a packet goes no further, and why, and frees its place in the buffer.
    FindingId drop(Packet& packet, Problem problem) const;
    void drop(Packet& packet, std::optional<FindingId> finding) const;
    /// Counts a packet's wrong key at the port, and tells the agent. The caller drops the packet.
    void note_violation(Port& at, const Packet& packet, Violation kind) const;

    /// How long after a data packet's first bit it is passed on. Nothing, if the node waits for
    /// all.
    std::optional<Duration> cut_through_latency() const { return cut_through_latency_; }

    /// Drops a packet that has failed a CRC.
    void drop_damaged(Packet& packet) const;

    // What its ports tell it.
    virtual void receive(Port& port, PacketPtr packet) = 0;
    /// Fetches what `receive` will soon read, in steps 0 to 2: see Engine::at. By step 0, the first
    /// `prefetched_lines` of the node are there, and the packet's LRH or frame.
    virtual void prefetch_for(const Port& /*port*/, const Packet& /*packet*/,
                              unsigned /*step*/) const {}
    /// The same for `on_room`, in steps 0 and 1. By step 0, two lines of the node are there.
    virtual void prefetch_room(const Port& /*port*/, unsigned /*step*/) const {}
    virtual void on_link_changed(Port& port);
    virtual void on_port_active(Port& /*port*/) {}
    /// The subnet manager has changed something that programs are told of.
    virtual void on_port_event(Port& /*port*/, AsyncEventType /*event*/) {}
    /// A packet of its own has left the port's queue.
    virtual void on_room(Port& /*port*/) {}

protected:
    Manageable& agent() const { return *agent_; }
    void cut_through(Duration latency) { cut_through_latency_ = latency; }
    /// Its links go down, or train.
    void switch_power(bool on);
    /// Takes in a whole packet, and returns whether it passed its CRC checks.
    bool accept(Port& at, Packet& packet) const;
    /// The frame has nowhere to go from here, and nobody misses it.
    void ignore(Packet& frame) const;
    virtual void depart(Port& from, PacketPtr packet) { from.enqueue(std::move(packet)); }

private:
    void depart_if_spoken(Port& from, PacketPtr packet);

    NodeId id_;
    bool has_power_ = true;
    std::optional<Duration> cut_through_latency_;
    std::pmr::vector<Port> ports_;
    Manageable* agent_;
};

/// Whether cables and switches join the two, so that they are in one subnet.
bool are_joined(const Port& from, const Port& to);

} // namespace rdmalab::sim
