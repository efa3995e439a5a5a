#pragma once

// What `fabric show` and `fabric route` tell only of a fabric with Ethernet.

#include "sim/ip_route.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

/// A sentence for each kind of Ethernet that its hosts have, and for hosts that forward IP.
void show_techs(Screen& screen, const fabric::Fabric& fabric);

/// The Ethernet switches, and the hosts' addresses.
void show_ethernet(Screen& screen, const fabric::Fabric& fabric, bool everything);

/// How the route ends, in a sentence.
std::string outcome_of(const fabric::Fabric& fabric, const sim::TracedIpRoute& route,
                       Language language);
void show_route(Screen& screen, const fabric::Fabric& fabric, const sim::TracedIpRoute& route);

} // namespace rdmalab::views
