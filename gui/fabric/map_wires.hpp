#pragma once

// The cables on the map.

#include "gui/fabric/map_scene.hpp"

namespace rdmalab::gui {

/// A cable that is drawn.
struct Wire {
    LinkId link{};
    /// The node at which its path begins.
    NodeId from{};
    std::vector<Point> path{};
    Stroke stroke{};
    bool is_half = false;

    Point at(float fraction, NodeId start) const {
        return views::along(path, start == from ? fraction : 1 - fraction);
    }

    /// From the stroke's sender to the middle.
    Wire half(const Stroke& own) const {
        const NodeId start = own.sender->node;
        Wire part{link, start, {}, own, true};
        if (path.size() == 2) {
            part.path = {at(0, start), at(0.5F, start)};
            return part;
        }
        for (const float fraction : {0.0F, 0.125F, 0.25F, 0.375F, 0.5F}) {
            part.path.push_back(at(fraction, start));
        }
        return part;
    }
};

/// The link must not be folded away.
Wire wire_of(const MapScene& scene, LinkId link);
/// Those worth drawing, in the order of their drawing.
std::vector<Wire> gather_wires(const MapScene& scene, std::optional<NodeId> pointed_node);
std::optional<LinkId> link_under(Point pointer, std::span<const Wire> wires);
void draw_wire(const MapScene& scene, const Wire& wire, bool is_pointed);
void draw_band(const MapScene& scene, const views::MapBand& band);

} // namespace rdmalab::gui
