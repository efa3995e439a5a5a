#pragma once

#include "core/fabric/fabric.hpp"

#include <algorithm>

namespace rdmalab::sim {

/// From a pause frame's arrival until the port starts no more frames. An estimate.
inline constexpr Duration pause_response_time = 500ns;

/// What an Ethernet port works with, once all that its settings leave open has been worked out.
/// Sizes are in bytes. docs/model/ethernet.md has the sources.
struct Thresholds {
    // What every frame reads comes first.
    /// A bit for each priority that PFC protects.
    std::uint8_t lossless = 0;
    bool trusts_dscp = true;
    bool marks = false;
    std::uint32_t kmin = 0;
    /// Without a fixed xoff, it is `pfc_alpha` times what is free of the buffer.
    std::optional<std::uint32_t> xoff{};
    double pfc_alpha = 0;
    /// A lossy queue of a switch may hold this many times what is free of the buffer.
    double alpha = 1;

    /// Shared by a switch's ports; an adapter's port has its own. Headroom comes on top.
    std::uint64_t buffer = 0;
    /// Without a fixed xon, it is `xon_gap` below xoff.
    std::optional<std::uint32_t> xon{};
    std::uint32_t xon_gap = 0;
    /// For each lossless priority; and the most that can still come once a pause is asked for.
    std::uint32_t headroom = 0;
    std::uint32_t needed_headroom = 0;
    Duration watchdog = forever;

    std::uint32_t kmax = 0;
    double pmax = 0;

    /// Of a switch: from port to port, with the coding of one link.
    Duration latency{};

    std::uint64_t limit_at(std::uint64_t free) const {
        return static_cast<std::uint64_t>(alpha * static_cast<double>(free));
    }
    std::uint64_t xoff_at(std::uint64_t free) const {
        return xoff ? *xoff : static_cast<std::uint64_t>(pfc_alpha * static_cast<double>(free));
    }
    std::uint64_t xon_at(std::uint64_t free) const {
        const std::uint64_t stop = xoff_at(free);
        return xon ? std::min<std::uint64_t>(*xon, stop)
                   : stop - std::min<std::uint64_t>(xon_gap, stop);
    }
    double marking_chance(std::uint64_t queued) const {
        if (queued <= kmin) {
            return 0;
        }
        return queued > kmax ? 1 : pmax * static_cast<double>(queued - kmin) / (kmax - kmin);
    }
};

/// What a switch is, by its settings and its fastest link.
struct SwitchChip {
    std::uint64_t buffer = 0;
    Duration port_to_port{};
    /// From a frame's first bit in to its first bit out.
    Duration forwarding{};
};
SwitchChip chip_of(const fabric::Node& node, fabric::LinkRate fastest);

/// Of a port of `node` whose link is up at `rate`, with `delay` from one end's sending a bit to the
/// other's having decoded it. `chip` is null for an adapter.
Thresholds thresholds_for(const fabric::Node& node, const SwitchChip* chip,
                          const fabric::Node& peer, DataRate rate, Duration delay);

/// The same from a description alone. Throws InputError if the port has no Ethernet link.
Thresholds thresholds_of(const fabric::Fabric& fabric, fabric::PortRef port);

/// The fastest link of each node, which decides what kind of switch it is.
std::vector<fabric::LinkRate> fastest_ethernet_links(const fabric::Fabric& fabric);

} // namespace rdmalab::sim
