#pragma once

#include "sim/link/arbiter.hpp"
#include "sim/link/lane.hpp"
#include "sim/link/lid_range.hpp"
#include "sim/link/partition_table.hpp"
#include "sim/link/port_counters.hpp"
#include "sim/link/serializer.hpp"
#include "sim/link/world.hpp"

#include <span>

namespace rdmalab::sim {

class Link;
class Mac;
class Node;

/// A virtual lane or a priority of a port, on its sending side.
struct PortLane {
    Port* port;
    std::uint8_t number;
    friend bool operator==(PortLane, PortLane) = default;
};

/// One end of a link. On InfiniBand it sends one packet at a time: first management, on lane 15,
/// which needs no credits; then data, from the lane that the arbiter picks among those whose peer
/// has granted credits for a whole packet. In Ethernet mode it leaves all of that to a Mac.
class alignas(host_cache_line) Port {
public:
    /// The delimiters before and after each packet take one byte's time each.
    static constexpr std::uint32_t framing_bytes = 2;
    /// How many SMPs can wait at a switch's port. An estimate.
    static constexpr std::uint8_t management_buffer = 16;
    /// As a head-of-queue lifetime; so is any code from 20 up.
    static constexpr std::uint8_t endless_lifetime = 31;

    /// What the subnet manager sets. A switch has one address, on port 0.
    struct Address {
        Lid lid{};
        Lid sm_lid{};
        std::uint64_t gid_prefix = Gid::default_prefix;
        /// The port answers to 2^lmc LIDs, from `lid` on.
        std::uint8_t lmc = 0;
        std::uint8_t sm_service_level = 0;
    };

    /// The rest of what PortInfo sets, with its values at power-on.
    struct Settings {
        /// The largest payload that it sends. At power-on, the most that it can.
        Mtu neighbor_mtu = Mtu::Bytes4096;
        /// How many data lanes are in use: 1, 2, 4 or `most_data_lanes`.
        std::uint8_t operational_lanes = most_data_lanes;
        std::uint8_t high_limit = 0;
        // These act only on a switch.
        /// A packet may be first in its queue for 4.096 us x 2^this.
        std::uint8_t head_of_queue_life = endless_lifetime;
        /// After this many such timeouts in a row, a lane discards all for 8 lifetimes. 0: never.
        std::uint8_t stall_count = 0;
        bool enforce_inbound = false;
        bool enforce_outbound = false;
    };

    /// As PortInfo counts them. The subnet manager may clear them.
    struct Violations {
        std::uint16_t pkey = 0;
        std::uint16_t qkey = 0;
    };

    Port(Node& node, PortNumber number, const fabric::PortIdentity& identity);

    Node& node() const { return node_; }
    PortNumber number() const { return number_; }
    fabric::PortRef ref() const;
    /// "s0:3"
    std::string name() const;
    Guid guid() const { return guid_; }
    Gid gid() const { return Gid::from(address_.gid_prefix, guid_); }

    MacAddress mac_address() const;

    // ---- The physical link.

    bool is_ethernet() const { return is_ethernet_; }
    LinkLayer link_layer() const {
        return is_ethernet_ ? LinkLayer::Ethernet : LinkLayer::InfiniBand;
    }
    /// Null unless it is in Ethernet mode.
    Mac* mac() const { return is_ethernet_ ? mac_ : nullptr; }
    /// Puts it in Ethernet mode, or with null in InfiniBand mode. The link goes down, and trains.
    void set_mac(Mac* mac);
    /// Both are null without a cable.
    Link* link() const { return link_; }
    const Port* peer() const { return peer_; }
    /// The node at the other end, if there is a cable.
    NodeId peer_id() const { return peer_id_; }
    PhysicalState physical_state() const { return physical_state_; }
    /// What is active, or was when the link was last up. In Ethernet mode, it is the InfiniBand
    /// rate whose lanes carry as much.
    fabric::LinkRate rate() const { return rate_; }
    DataRate data_rate() const { return rate_.data_rate(); }
    fabric::LinkAbility supported() const { return supported_; }
    fabric::LinkAbility enabled() const { return enabled_; }
    /// Enables all of it.
    void set_supported(fabric::LinkAbility ability);
    /// It takes effect when the link next trains.
    void set_enabled(fabric::LinkAbility ability) { enabled_ = ability & supported_; }
    /// Takes the link down until `retrain`.
    void disable();
    /// Takes the link down if it is up, enables the port, and polls. The link returns in INIT.
    void retrain();

    // ---- What the subnet manager reads and sets.

    const Address& address() const { return address_; }
    Lid lid() const { return address_.lid; }
    bool owns(Lid dlid) const { return answers_to(address_.lid, address_.lmc, dlid); }
    /// Port 0 of a switch is ACTIVE while the switch has power.
    PortState state() const { return state_; }
    /// To take a link DOWN, call `retrain`.
    void configure(const Address& address, PortState state);

    Mtu mtu_capability() const;
    const Settings& settings() const { return settings_; }
    void set(const Settings& settings);

    /// For packets that leave by this port and came in by `input`, which is 0 on an adapter. Until
    /// it is set, a service level's lane is its number modulo the operational lanes.
    LaneMap lane_map(PortNumber input = 0) const;
    /// Without an input, for all of them.
    void set_lane_map(std::optional<PortNumber> input, const LaneMap& map);
    std::uint8_t lane_for(std::uint8_t service_level, PortNumber input = 0) const;
    /// The lane or the priority of a packet that starts at this port.
    std::uint8_t lane_of(const Packet& packet) const;

    std::vector<Arbiter::Entry> arbitration(Arbiter::Priority priority) const;
    void set_arbitration(Arbiter::Priority priority, std::vector<Arbiter::Entry> entries);
    /// Whether arbitration ever gives the lane a turn.
    bool serves(std::uint8_t lane) const;

    PartitionTable& pkeys() { return pkeys_; }
    const PartitionTable& pkeys() const { return pkeys_; }
    Violations& violations() { return violations_; }
    const Violations& violations() const { return violations_; }

    PortCounters counters() const;
    void count(std::uint32_t PortCounters::* errors) { ++(counters_.*errors); }

    /// Forgets all of this, as when the power goes.
    void reset();

    // ---- Packets.

    /// Sends the packet when its turn comes, or drops it if the port cannot. On a switch, `input`
    /// is the port that it came in by.
    void enqueue(PacketPtr packet, PortNumber input = 0);
    /// Drops an SMP for want of room, here or in the agent behind this port.
    void overflow(PacketPtr packet);
    /// The packet will have left the buffer that it is in by `time`; its credits then go back.
    static void vacate(Packet& packet, Time time);

    std::uint64_t queued_bytes() const { return queued_bytes_; }
    std::uint64_t queued_bytes(std::uint8_t lane) const {
        if (is_ethernet_) {
            return queued_in_mac(lane);
        }
        return lane < lanes_.size() ? lanes_[lane].queued_bytes : 0;
    }
    /// By number, up to the highest that has been used.
    std::span<const Lane> lanes() const { return lanes_; }
    const Serializer& serializer() const { return serializer_; }
    /// For how long it has had data to send, and no credits for any or all of it paused.
    Duration stalled_time() const;
    /// For how long it has been sending since its first data packet, when it gets its counters.
    Duration busy_time() const;
    /// Names why the packets of a lane do not leave, for the timeouts that will follow.
    void blame(std::uint8_t lane, FindingId finding);

    /// What `enqueue` reads of the port itself, in each mode: see Engine::at.
    void prefetch_for_frame() const { prefetch(this, 2); }
    void prefetch_for_lanes() const { prefetch(this, 5); }

private:
    friend class Link;
    friend class Mac;
    friend class Sampler;

    // The two events of a hop.
    template <bool IsFrame>
    struct Arrival;
    struct Turn;

    /// Few ports have these written, so they are made on demand.
    struct Tables {
        std::optional<LaneMap> common_lane_map{};
        /// By input port, where they differ from that.
        std::vector<std::optional<LaneMap>> lane_maps{};
        Arbiter arbiter{};
    };

    Tables& tables();
    void set_physical_state(PhysicalState state);
    bool is_disabled() const { return physical_state_ == PhysicalState::Disabled; }
    void announce_link() const;
    void announce_state() const;
    void set_stalled(bool stalled) {
        if (stalled != (stalled_since_ != forever)) {
            toggle_stalled();
        }
    }
    void toggle_stalled();
    std::uint64_t ticks_stalled() const;

    std::uint64_t queued_in_mac(std::uint8_t priority) const;
    void enqueue_frame(PacketPtr packet);
    /// From its first data on, it has counters and may have samples.
    void note_traffic();
    void enqueue_management(PacketPtr packet);
    bool admit(Packet& packet, std::uint8_t lane, PortNumber input);
    void discard(Packet& packet, Problem problem);
    Problem explain_not_ready(const Packet& packet) const;
    void discard_queued();
    Lane& open_lane(std::uint8_t lane);
    PacketPtr pop(Lane& lane);
    PacketPtr pop_management();

    void pump();
    void pump_at(Time time);
    bool can_start(Lane& lane);
    Lane* choose_lane();
    void transmit(PacketPtr packet, std::uint8_t lane);
    /// Shows a packet that is leaving to the trace, and to the cable's bit errors.
    void expose(Packet& packet, std::uint8_t lane, Duration duration);
    /// When the peer's node deals with a packet whose first bit reaches it at `head`.
    Time arrival_of(const Packet& packet, Time head) const {
        return peer_latency_ != forever ? head + peer_latency_ : packet.tail;
    }
    void deliver(PacketPtr packet, Time arrival);
    /// What `vacate` reads of this port's peer, in steps 0 and 1.
    void prefetch_credits(unsigned step) const;
    void arrive(PacketPtr packet, Time sent);

    // A lane that stands still is watched: for a deadlock, and for the end of its head's lifetime.
    Duration lifetime() const;
    void watch(const Lane& lane);
    void look_at_lanes();
    void expire_head(Lane& lane);
    void discard_for_waiting(const Lane& lane, Packet& packet, std::string_view finding);
    std::uint8_t number_of_lane(const Lane& lane) const {
        return static_cast<std::uint8_t>(&lane - lanes_.data());
    }

    // By cache line. First, what a packet reads that comes or goes.
    Node& node_;
    Port* peer_ = nullptr;
    /// It stays when the mode changes, since frames may still be in its buffer.
    Mac* mac_ = nullptr;
    Time went_down_ = Time::min();
    std::uint32_t queued_bytes_ = 0;
    std::uint32_t queued_management_ = 0;
    NodeId peer_id_{};
    PortState state_ = PortState::Down;
    PortNumber number_;
    Settings settings_;
    bool is_ethernet_ = false;
    bool has_had_data_ = false;
    bool has_bit_errors_ = false;
    bool is_sampled_ = false;
    PhysicalState physical_state_ = PhysicalState::Polling;
    fabric::LinkRate rate_{};

    // What one that goes reads.
    alignas(host_cache_line) Serializer serializer_;
    Time stalled_since_ = forever;
    /// Copies, so that sending reads nothing of the peer's. `forever` if it waits for whole
    /// packets.
    const Node* peer_node_ = nullptr;
    Duration peer_latency_ = forever;

    // What only InfiniBand reads. Most ports use one lane, which then lies in the port itself.
    std::span<Lane> lanes_;
    Lane only_lane_{.credits = Credits(0)};
    std::unique_ptr<Tables> tables_;
    PacketQueue management_;
    Time next_pump_ = forever;
    Time next_look_ = forever;
    PortCounters counters_;

    std::vector<Lane> several_lanes_;
    Link* link_ = nullptr;
    Duration stalled_{};
    fabric::LinkAbility supported_;
    fabric::LinkAbility enabled_;
    Guid guid_;
    Address address_{};
    Violations violations_;
    PartitionTable pkeys_;
    Duration busy_before_data_{};
};

} // namespace rdmalab::sim
