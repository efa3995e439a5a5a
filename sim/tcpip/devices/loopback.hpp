#pragma once

#include "sim/tcpip/devices/netdev.hpp"

namespace rdmalab::sim {

/// `lo`. What it sends comes straight back, with no frame, no checksum and no interrupt.
class Loopback final : public Netdev {
public:
    static constexpr IpAddress localhost{0x7f00'0001};
    static constexpr bool contains(IpAddress ip) { return ip.value >> 24U == 127; }

    explicit Loopback(Kernel& host_kernel)
        : Netdev(host_kernel, {.name = "lo", .address = localhost, .mtu = longest_datagram}) {}

    bool is_loopback() const override { return true; }
    bool offloads_checksums() const override { return true; }

private:
    void kick() override {
        while (next_queued([](const Skb& /*any*/) { return true; }) != nullptr) {
            Skb skb = dequeue();
            skb.receipt.hand_in(*skb.core);
            receive(std::move(skb.packet));
        }
    }
};

} // namespace rdmalab::sim
