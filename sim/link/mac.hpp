#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

/// What `ethtool -S` shows, since power-on. Bytes are from the MAC header to the FCS.
struct MacCounters {
    std::uint64_t sent_frames = 0;
    std::uint64_t sent_bytes = 0;
    std::uint64_t received_frames = 0;
    std::uint64_t received_bytes = 0;
    /// Those that pause, those that renew a pause, and those that end one.
    std::uint64_t sent_pauses = 0;
    std::uint64_t received_pauses = 0;
    /// With frames that a switch before had begun to pass on, and then ended with a wrong FCS.
    std::uint64_t fcs_errors = 0;
    /// For want of room in the buffer: on the way in, and in a queue to leave by this port.
    std::uint64_t receive_discards = 0;
    std::uint64_t send_discards = 0;
    std::uint64_t ecn_marks = 0;
};

/// What takes the place of lanes and credits on a port in Ethernet mode. Its priorities are the
/// port's lanes. The port keeps the cable's side; sim/ethernet has the rest.
class Mac {
public:
    /// How many of its first cache lines every frame reads.
    static constexpr std::size_t prefetched_lines = 4;

    explicit Mac(Port& port) : port_(port) {}
    Mac(const Mac&) = delete;
    Mac& operator=(const Mac&) = delete;
    virtual ~Mac() = default;

    const MacCounters& counters() const { return counters_; }

    virtual std::uint8_t priority_of(const wire::Frame& frame) const = 0;
    /// What waits to leave by this port.
    virtual std::uint64_t queued_bytes(std::uint8_t priority) const = 0;
    /// What came in by this port, and is still in the node's buffer.
    virtual std::uint64_t held_bytes(std::uint8_t priority) const = 0;
    /// Whether the peer has told it to stop.
    virtual bool is_paused(std::uint8_t priority) const = 0;

    // What its port tells it.
    virtual void enqueue(PacketPtr packet) = 0;
    virtual void receive(PacketPtr packet) = 0;
    /// A frame that came in by this port will have left the buffer by `time`.
    virtual void release(std::uint8_t priority, std::uint32_t bytes, Time time) = 0;
    /// Fetches what an adapter's `release` reads besides, in steps 0 and 1: see Engine::at.
    virtual void prefetch_releases(unsigned step) const = 0;
    /// What a frame of this priority reads on its way out.
    virtual void prefetch_for_sending(std::uint8_t priority) const = 0;
    virtual void on_link_up() = 0;
    virtual void on_link_down() = 0;
    /// Adds its lanes. Returns whether they hold anything.
    virtual bool add_to(trace::PortSample& sample) const = 0;

    // For explanations: see blockage.hpp.
    /// The queues of the next switch that must move before this one can. Nothing, if it need not
    /// wait for any.
    virtual std::optional<std::vector<PortLane>> waits_for(std::uint8_t priority) const = 0;
    virtual std::optional<FindingId> blocked_by(std::uint8_t priority) const = 0;
    virtual void blame(std::uint8_t priority, FindingId finding) = 0;

protected:
    /// Puts the frame on the idle link. A fault may make it `late`.
    void transmit(PacketPtr packet, std::uint8_t priority, Duration late = {});
    void lose_to_outage(Packet& packet);

    // These keep the port's totals, which samples and the bottleneck report read.
    void note_traffic() { port_.note_traffic(); }
    void note_queued(const Packet& packet) { port_.queued_bytes_ += packet.size; }
    void note_dequeued(const Packet& packet) { port_.queued_bytes_ -= packet.size; }
    void note_stalled(bool stalled) { port_.set_stalled(stalled); }

    Port& port_;
    MacCounters counters_;
};

} // namespace rdmalab::sim
