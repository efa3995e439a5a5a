#pragma once

#include "views/panels/fabric/fabric_state.hpp"

namespace rdmalab::views {

/// How far one subnet manager's latest sweep has come.
struct SweepView {
    fabric::PortRef manager{};
    trace::SweepPhase phase{};
    /// Its latest Sweep or NodeFound.
    trace::EventId latest{};
    /// When each phase began, in their order. A light sweep that finds no change adds nothing.
    std::vector<std::pair<trace::SweepPhase, Time>> phases{};
    /// The nodes that it has found, by how many links lie between them and the manager.
    std::vector<std::vector<NodeId>> rings{};
};

/// One for each manager that has begun a sweep, in the order of their ports.
std::vector<SweepView> sweeps(const FabricState& state);

} // namespace rdmalab::views
