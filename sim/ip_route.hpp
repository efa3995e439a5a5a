#pragma once

#include "core/verbs/errno.hpp"
#include "core/verbs/ip_address.hpp"
#include "sim/operator.hpp"
#include "sim/simulation.hpp"

namespace rdmalab::sim {

/// The links that an echo request crossed, as far as it got.
struct TracedIpRoute {
    struct Hop {
        fabric::PortRef from{};
        fabric::PortRef to{};
        /// None if the link has gone down since.
        std::optional<fabric::LinkRate> rate{};
        /// The router's other ports that are as near, which another flow's hash may pick.
        std::vector<PortNumber> alternatives{};
    };

    HostId from{};
    IpAddress destination{};
    std::vector<Hop> hops{};
    /// Of the ping.
    Errno error = Errno::Ok;
};

/// Pings the port `to` of a host's adapter, and follows the request in the trace. So the
/// simulation must be recording events.
TracedIpRoute trace_ip_route(Simulation& simulation, HostId from, fabric::PortRef to);

} // namespace rdmalab::sim
