#pragma once

#include "sim/tcpip/devices/netdev.hpp"

namespace rdmalab::sim {

class Adapter;

/// An adapter's port in Ethernet mode. Its frames share PCIe, the adapter's engines and the port's
/// queues with RoCE.
class EthernetDevice final : public Netdev {
public:
    EthernetDevice(Kernel& host_kernel, Setup setup, Adapter& adapter, Port& own_port);

    Port* port() const override { return &port_; }
    std::optional<FindingId> last_loss() const override;
    void forget_loss() override;

    void on_frame(PacketPtr frame);
    /// Reads frames from memory while the port has room for them.
    void kick() override;

private:
    /// A frame between memory and the port.
    struct Launched {
        PacketPtr frame{};
        std::uint8_t priority = 0;
        /// Set on the last frame of its packet.
        std::optional<Receipt> receipt{};
    };

    bool offloads_segmentation() const override;
    void encapsulate(const Skb& skb) const override;
    Time ring_doorbell() override;
    QpName arp_sender() const;
    void launch(Skb& skb);
    void deliver(Launched launched);

    Adapter& adapter_;
    Port& port_;
    /// 0 for no tags.
    std::uint16_t vlan_;
    Parking<Launched> pipeline_;
    std::array<std::uint32_t, wire::priority_count> pipeline_bytes_{};
    // Frames keep their order in each direction, whatever their sizes.
    Time last_ready_{};
    Time last_visible_{};
};

} // namespace rdmalab::sim
