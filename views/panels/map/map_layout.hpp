#pragma once

// Where everything on the map of a fabric goes. Zooming gives the map more room and leaves text its
// size: a crowded group of switches is a block of small cells, and unfolds into a row of names.

#include "views/drawing/polyline.hpp"
#include "views/panels/map/structure.hpp"

#include <array>
#include <functional>

namespace rdmalab::views {

/// Of a label, and of each of the two lines that a box may have.
inline constexpr float map_line = 16;

struct MapBox {
    NodeId node{};
    Rect box{};
    /// As much of the end of its name as fits. Perhaps nothing.
    std::string label{};
    /// Whether it has a second line, for its LID or for the count of its folded adapters.
    bool tall = false;
    /// Its adapters that are not shown.
    std::size_t folded = 0;
    /// The MapGroup that it is drawn in.
    std::optional<std::size_t> group{};
};

/// A frame round boxes that are too many for each to have its cables drawn.
struct MapGroup {
    Rect frame{};
    /// For the frame's first line. Empty if there is no room.
    std::string caption{};
    std::vector<NodeId> members{};
};

/// All the cables between two nodes.
struct MapStrand {
    std::vector<LinkId> links{};
    NodeId from{};
    NodeId to{};
    std::vector<Point> path{};
    /// A band stands for it, so it is drawn only when there is something to say about it.
    bool banded = false;
};

/// All the cables between two groups, or between a group and a node.
struct MapBand {
    /// The upper edge from left to right, then the lower from right to left.
    std::array<Point, 4> corners{};
    std::vector<LinkId> links{};
};

struct MapLayout {
    /// It begins at 0, 0, and is at least as large as the room.
    Point size{};
    std::vector<MapBox> boxes{};
    std::vector<MapGroup> groups{};
    std::vector<MapStrand> strands{};
    std::vector<MapBand> bands{};
    /// The upper edge of each tier. A ring has none.
    std::vector<float> tier_tops{};
    std::vector<std::optional<std::size_t>> box_by_node{};
    std::vector<std::optional<std::size_t>> strand_by_link{};

    // Null for what is folded away.
    const MapBox* box_of(NodeId node) const;
    const MapStrand* strand_of(LinkId link) const;
    /// From its strand's first node to the other, beside the strand's other cables.
    std::vector<Point> path_of(LinkId link) const;
};

struct MapRequest {
    Point room{};
    float zoom = 1;
    /// The leaves whose adapters are shown, in a fabric that folds.
    std::vector<NodeId> open{};

    friend bool operator==(const MapRequest&, const MapRequest&) = default;
};

/// The width of a label.
using MeasureLabel = std::function<float(std::string_view)>;

MapLayout lay_out_map(const Cabling& cabling, const Structure& structure, const MapRequest& request,
                      const MeasureLabel& measure);

} // namespace rdmalab::views
