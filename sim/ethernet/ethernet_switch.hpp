#pragma once

#include "sim/ethernet/address_table.hpp"
#include "sim/ethernet/ethernet_mac.hpp"

namespace rdmalab::sim {

class IpRouter;
class Topology;

/// A cut-through Ethernet switch with a shared buffer. It bridges among the ports of each segment,
/// by the addresses that it has learnt. If it also routes, an IpRouter takes what is sent to its
/// own address.
class EthernetSwitch final : public Node {
public:
    /// Numbers the broadcast domains of one switch. One that only bridges has a single one.
    using SegmentNumber = std::uint8_t;

    EthernetSwitch(World& world, NodeId id, fabric::LinkRate fastest, Topology& topology);
    ~EthernetSwitch() override;

    /// Without power its links are down, and it forgets what it has learnt.
    void set_power(bool on);

    const BufferPool& buffer() const { return pool_; }
    /// Null if it only bridges.
    IpRouter* router() const { return router_.get(); }
    /// Nothing for a port that leads to another router.
    std::optional<SegmentNumber> segment_of(PortNumber number) const {
        return roles_[number].segment;
    }
    /// Whether the spanning tree lets the port carry frames, and its link is up.
    bool forwards_by(PortNumber number) const {
        return !roles_[number].is_blocked && port(number).state() == PortState::Active;
    }
    void set_blocked(PortNumber number, bool blocked) { roles_[number].is_blocked = blocked; }

    /// Nothing if the address has not been learnt, or has aged.
    std::optional<PortNumber> port_of(MacAddress address, SegmentNumber segment) const;
    void learn(MacAddress address, PortNumber at, Cause cause = {});
    void forget_addresses() { stations_ = {}; }

    /// Where a frame would leave, by what the switch has learnt, without sending it. The frame is
    /// readdressed as it would be. Null if it would be dropped, flooded or held for ARP.
    const Port* exit_for(PortNumber input, wire::Frame& frame);
    /// Sends a frame towards its destination address, or else out of every port of the segment
    /// but `input`.
    void bridge(PacketPtr packet, SegmentNumber segment, PortNumber input = 0);

    using Node::accept;
    void receive(Port& ingress, PacketPtr packet) override;
    void prefetch_for(const Port& ingress, const Packet& packet, unsigned step) const override;
    void on_link_changed(Port& changed) override;

private:
    struct PortRole {
        std::optional<SegmentNumber> segment{};
        bool is_blocked = false;
    };

    struct Station {
        PortNumber port = 0;
        Time heard{};
    };

    void depart(Port& from, PacketPtr packet) override;
    bool passes_checks(Port& ingress, Packet& packet);

    void flood(PacketPtr packet, SegmentNumber segment, PortNumber input);
    void explain_if_cut_off(const Packet& packet, PortNumber input);

    // What every frame reads comes first.
    BufferPool pool_;
    MacAddress own_address_;
    std::uint32_t mtu_;
    Duration ageing_;
    std::vector<PortRole> roles_;
    std::unique_ptr<IpRouter> router_;
    AddressTable<Station> stations_;
    /// All are there. They cannot move, and so are made in place.
    std::pmr::vector<std::optional<EthernetMac>> macs_;
    Topology& topology_;
    SwitchChip chip_;
};

} // namespace rdmalab::sim
