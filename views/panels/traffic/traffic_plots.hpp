#pragma once

#include "core/base/language.hpp"
#include "views/drawing/plot.hpp"
#include "views/panels/traffic/traffic.hpp"

namespace rdmalab::views {

struct TrafficPlots {
    /// Throughput; and then, if the trace has samples, queues and the kernels' CPU use. None if no
    /// port was busy.
    std::vector<Plot> plots{};
    // Their x is the time since `start`, in this unit.
    Time start{};
    Duration unit{};

    double x_of(Time time) const;
    Time time_at(double x) const;
};

/// Of the few among `ports` that tell most. Without any ports it chooses among all: for throughput
/// those of the adapters, and for queues those of the switches.
TrafficPlots plot_traffic(const FabricState& state, const Traffic& traffic,
                          std::span<const fabric::PortRef> ports, TimeSpan span, Language language);

} // namespace rdmalab::views
