#include "gui/fabric/map_wires.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

/// As on a weather map, a link that is busy both ways has a half for each.
void add_wire(const MapScene& scene, std::vector<Wire>& wires, Wire wire) {
    const auto counter = counter_stroke_of(scene.marks[wire.link], scene.workspace);
    if (counter && views::length_of(wire.path) > 24) {
        wires.push_back(wire.half(*counter));
        wire = wire.half(wire.stroke);
    }
    wires.push_back(std::move(wire));
}

/// By rank and then by thickness. Numbers are sorted in their stead, which move more cheaply.
void sort_wires(std::vector<Wire>& wires) {
    std::vector<std::uint64_t> order;
    for (const Wire& wire : wires) {
        const auto thickness = static_cast<std::uint64_t>(wire.stroke.thickness * 1024);
        order.push_back(static_cast<std::uint64_t>(wire.stroke.rank) << 56U | thickness << 32U |
                        order.size());
    }
    std::sort(order.data(), order.data() + order.size());
    std::vector<Wire> sorted;
    sorted.reserve(wires.size());
    for (const std::uint64_t key : order) {
        sorted.push_back(std::move(wires[key & UINT32_MAX]));
    }
    wires = std::move(sorted);
}

} // namespace

Wire wire_of(const MapScene& scene, LinkId link) {
    const views::MapStrand& strand = *scene.layout.strand_of(link);
    Wire wire{link, strand.from, scene.layout.path_of(link),
              stroke_of(scene.marks, link, scene.workspace)};
    // In a tray, cables would cross the rows above, so only their ends show.
    if (strand.banded && !scene.walk.cabling().is_switch(strand.to) &&
        !scene.marks[link].on_route && scene.explorer.selection().link != link) {
        wire.path = {wire.path.back() - Point{0, 7}, wire.path.back()};
        wire.stroke.thickness = std::max(wire.stroke.thickness, 3.0F);
    }
    for (Point& point : wire.path) {
        point = point + scene.origin;
    }
    return wire;
}

std::vector<Wire> gather_wires(const MapScene& scene, std::optional<NodeId> pointed_node) {
    constexpr std::size_t most_over_bands = 400;
    std::vector<Wire> wires;
    std::size_t over_bands = 0;
    for (const views::MapStrand& strand : scene.layout.strands) {
        const bool is_pointed =
            pointed_node && (strand.from == *pointed_node || strand.to == *pointed_node);
        const bool is_optional = strand.banded && scene.walk.cabling().is_switch(strand.to);
        for (const LinkId link : strand.links) {
            // Most cables of a large fabric end here, before any work is spent on them.
            if (is_optional && !scene.marks[link].stands_out &&
                (over_bands == most_over_bands ||
                 (!is_pointed &&
                  rank_of(scene.marks[link], scene.workspace) == Stroke::Rank::Plain))) {
                continue;
            }
            over_bands += is_optional && !scene.marks[link].stands_out ? 1 : 0;
            Wire wire = wire_of(scene, link);
            if (is_pointed && wire.stroke.rank == Stroke::Rank::Plain) {
                wire.stroke.colour = colour::faint_ink;
                wire.stroke.rank = Stroke::Rank::Chosen;
            }
            add_wire(scene, wires, std::move(wire));
        }
    }
    sort_wires(wires);
    return wires;
}

std::optional<LinkId> link_under(Point pointer, std::span<const Wire> wires) {
    std::optional<LinkId> link;
    float nearest = 7;
    for (const Wire& wire : wires) {
        if (const float distance = views::distance_to(wire.path, pointer); distance < nearest) {
            nearest = distance;
            link = wire.link;
        }
    }
    return link;
}

void draw_wire(const MapScene& scene, const Wire& wire, bool is_pointed) {
    const Stroke& stroke = wire.stroke;
    if (wire.link == scene.explorer.selection().link || is_pointed) {
        const std::uint8_t alpha = is_pointed ? 0x30 : 0x50;
        scene.canvas.path(wire.path, strong(Tone::Accent).faded(alpha), stroke.thickness + 8);
    }
    const float length = views::length_of(wire.path);
    const float size = 5 + 1.2F * stroke.thickness;
    std::vector<Point> shaft = wire.path;
    if (wire.is_half) { // It ends in its arrow.
        shaft = {shaft.front(), views::along(shaft, std::max(0.5F - size / length, 0.0F)),
                 views::along(shaft, std::max(1 - size / length, 0.0F))};
    }
    draw_stroke(scene.canvas, shaft, stroke);
    if (stroke.sender && length > 12) {
        const float tip = wire.is_half ? 1 : 1 - std::min(0.15F, 24 / length);
        const Point head = wire.at(tip, stroke.sender->node);
        const Point foot = wire.at(tip - size / length, stroke.sender->node);
        const Point across = Point{head.y - foot.y, foot.x - head.x} * 0.62F;
        scene.canvas.triangle(head, foot + across, foot - across, stroke.colour);
    }
}

void draw_band(const MapScene& scene, const views::MapBand& band) {
    std::array corners = band.corners;
    for (Point& corner : corners) {
        corner = corner + scene.origin;
    }
    const bool is_active = std::ranges::any_of(band.links, [&](LinkId link) {
        return scene.marks[link].status.state == PortState::Active;
    });
    constexpr std::size_t many_bands = 40;
    const std::uint8_t alpha = scene.layout.bands.size() > many_bands ? 0x30 : 0x58;
    scene.canvas.polygon(corners, (is_active ? colour::wire : colour::amber).faded(alpha));
}

} // namespace rdmalab::gui
