#pragma once

#include "sim/tcpip/kernel.hpp"

#include <map>
#include <tuple>

namespace rdmalab::sim {

/// Cuts a datagram, or a fragment of one, into fragments that fit the MTU.
std::vector<PacketPtr> fragments_of(const Packet& datagram, std::uint32_t mtu);

/// Puts fragments together, within Linux's limits of time and memory.
class Reassembly {
public:
    static constexpr Duration time_limit = 30s;
    static constexpr std::uint64_t memory_limit = 4 << 20U;

    explicit Reassembly(Kernel& kernel) : kernel_(kernel) {}

    /// Returns the datagram, if this was the last piece that it lacked.
    PacketPtr add(PacketPtr fragment);

private:
    using Key = std::tuple<IpAddress, IpAddress, std::uint16_t, wire::IpProtocol>;

    struct Partial {
        Time deadline{};
        /// By offset.
        std::map<std::uint32_t, PacketPtr> pieces{};
        std::uint32_t bytes = 0;
        /// Known once the last piece has come.
        std::optional<std::uint32_t> length{};
    };

    PacketPtr join(const Partial& partial, Cause cause) const;
    Partial remove(const Key& key);
    void set_timer(Time deadline);
    void expire();

    Kernel& kernel_;
    std::map<Key, Partial> partials_;
    std::uint64_t memory_ = 0;
    bool has_timer_ = false;
};

} // namespace rdmalab::sim
