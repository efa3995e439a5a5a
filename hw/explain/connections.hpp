#pragma once

// What can be said of librdmacm's failures.

#include "hw/explain/records.hpp"
#include "hw/station.hpp"

namespace rdmalab::hw::explain {

Reason why_not_bound(const Station& station, SocketAddress address, Errno error);
/// Nothing, if the event tells of no failure. `peer` is whom the id was trying to reach.
Reason why_cm_event(const Station& station, const CmEvent& event, SocketAddress peer);

} // namespace rdmalab::hw::explain
