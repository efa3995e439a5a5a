#pragma once

#include "views/panels/host/host_panel.hpp"

namespace rdmalab::views {

Tone tone_of(QpState state);

StateDiagram state_diagram(const Moment& moment, const trace::QueuePairState& qp);

/// What names the peer is always shown; the rest only in the step that sets it, if there is room.
std::vector<Chip> attribute_chips(const Moment& moment, const trace::QueuePairState& qp,
                                  HostRoom room);

} // namespace rdmalab::views
