#pragma once

// The management network: a 1 Gb/s port on every host, all on one switch. It is not part of the
// fabric, so it has no faults, and shows in a trace as frames without hops.

#include "sim/tcpip/devices/netdev.hpp"

namespace rdmalab::sim {

/// `eth0`, with the switch's port that leads to it.
class ManagementDevice final : public Netdev {
public:
    static constexpr DataRate rate = DataRate::from_gbps(1);
    // Estimates for an onboard adapter and a cheap store-and-forward switch.
    static constexpr Duration adapter_latency = 5us;
    static constexpr Duration switch_latency = 4us;
    static constexpr std::uint64_t switch_queue = 512 << 10U;

    ManagementDevice(Kernel& host_kernel, Setup setup, MacAddress mac, Kernels& kernels);

private:
    void encapsulate(const Skb& skb) const override { address_frame(skb, mac_); }
    Time ring_doorbell() override;
    void kick() override;

    /// All of a frame for this host has reached the switch.
    void switch_frame(PacketPtr frame);

    MacAddress mac_;
    Kernels& kernels_;
    bool is_sending_ = false;
    /// When the switch will have sent all that it holds for this host.
    Time downlink_free_{};
};

} // namespace rdmalab::sim
