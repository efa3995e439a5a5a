#pragma once

// How a fabric is built, found from its cables alone: its tiers and pods, or its ring.

#include "views/panels/fabric/cabling.hpp"

namespace rdmalab::views {

/// Switches that belong together, from left to right: the leaves of a pod, its spines, a plane of
/// cores, or a group of a dragonfly.
using SwitchGroup = std::vector<NodeId>;
using Tier = std::vector<SwitchGroup>;

/// The adapters that hang from one switch. One with several cables is in the first switch's tray.
struct Tray {
    /// None for adapters that are cabled to no switch.
    std::optional<NodeId> leaf{};
    std::vector<NodeId> adapters{};
};

struct Structure {
    /// From the leaves up, each in an order that makes few cables cross.
    std::vector<Tier> tiers{};
    /// The switches are mostly cabled to their equals, in cycles. There is then one tier, which
    /// goes round.
    bool circular = false;
    std::vector<Tray> trays{};
    /// There are too many adapters to show them all.
    bool folds = false;

    /// Null for a switch.
    const Tray* tray_with(NodeId adapter) const;
};

Structure find_structure(const Cabling& cabling);

} // namespace rdmalab::views
