// The cables of a map whose boxes have been placed.

#include "views/panels/map/map_layout.hpp"

#include "views/panels/map/placing.hpp"

#include <cmath>
#include <map>

namespace rdmalab::views {
namespace {

Point edge_towards(Rect box, Point target) {
    const Point way = target - box.centre();
    const float beyond = std::max(std::abs(way.x) / box.width, std::abs(way.y) / box.height) * 2;
    return box.centre() + way * (1 / std::max(beyond, 1.0F));
}

std::vector<Point> curve(Point from, Point pull, Point to) {
    constexpr std::size_t pieces = 12;
    std::vector<Point> path;
    for (std::size_t at = 0; at <= pieces; ++at) {
        const float part = as_length(at) / as_length(pieces);
        path.push_back(between(between(from, pull, part), between(pull, to, part), part));
    }
    return path;
}

std::vector<Point> loop_on(Rect box) {
    const Point top{box.right() - std::min(box.width / 4, 12.0F), box.y};
    const Point side{box.right(), box.y + std::min(box.height / 2, 12.0F)};
    const Point far{box.right() + 11, box.y - 11};
    std::vector<Point> path = curve(top, {top.x + 2, far.y - 9}, far);
    const std::vector<Point> back = curve(far, {far.x + 9, side.y - 2}, side);
    path.insert(path.end(), back.begin() + 1, back.end());
    return path;
}

class Wiring {
public:
    Wiring(const Cabling& cabling, const Structure& structure, MapLayout& layout)
        : cabling_(cabling), structure_(structure), layout_(layout) {}

    void add_strands() {
        std::map<std::pair<std::size_t, std::size_t>, std::size_t> by_ends;
        for (std::size_t at = 0; at < cabling_.fabric().links.size(); ++at) {
            const fabric::Link& link = cabling_.fabric().links[at];
            const auto a = layout_.box_by_node[link.a.node.value];
            const auto b = layout_.box_by_node[link.b.node.value];
            if (!a || !b) {
                continue;
            }
            const std::pair ends{std::min(*a, *b), std::max(*a, *b)};
            const auto [entry, is_new] = by_ends.try_emplace(ends, layout_.strands.size());
            if (is_new) {
                layout_.strands.push_back(strand_between(ends.first, ends.second));
            }
            layout_.strands[entry->second].links.push_back(id_at<LinkId>(at));
            layout_.strand_by_link[at] = entry->second;
        }
    }

    /// The bands at one edge of a frame share that edge, so their ink does not pile up.
    void add_bands() {
        std::map<std::pair<End, End>, std::vector<LinkId>> by_ends;
        for (const MapStrand& strand : layout_.strands) {
            const End upper = end_at(strand.from);
            const End lower = end_at(strand.to);
            if (strand.banded && rect_of(upper).bottom() < rect_of(lower).y) {
                auto& links = by_ends[{upper, lower}];
                links.insert(links.end(), strand.links.begin(), strand.links.end());
            }
        }
        std::map<End, std::vector<End>> below;
        std::map<End, std::vector<End>> above;
        for (const auto& [ends, links] : by_ends) {
            below[ends.first].push_back(ends.second);
            above[ends.second].push_back(ends.first);
        }
        for (auto& [ends, links] : by_ends) {
            const Rect top = share_of(ends.first, ends.second, below[ends.first]);
            const Rect foot = share_of(ends.second, ends.first, above[ends.second]);
            layout_.bands.push_back({{{{top.x, top.bottom()},
                                       {top.right(), top.bottom()},
                                       {foot.right(), foot.y},
                                       {foot.x, foot.y}}},
                                     std::move(links)});
        }
    }

private:
    /// A group if `first` is set, and otherwise a box.
    using End = std::pair<bool, std::size_t>;

    End end_at(NodeId node) const {
        const std::size_t box = *layout_.box_by_node[node.value];
        const auto group = layout_.boxes[box].group;
        return {group.has_value(), group.value_or(box)};
    }

    Rect rect_of(End end) const {
        return end.first ? layout_.groups[end.second].frame : layout_.boxes[end.second].box;
    }

    Rect share_of(End own, End other, const std::vector<End>& all) const {
        const auto place = [&](End end) { return std::pair(rect_of(end).centre().x, end); };
        const std::size_t rank =
            std::ranges::count_if(all, [&](End each) { return place(each) < place(other); });
        Rect share = rect_of(own).inset(rect_of(own).width * 0.1F, 0);
        share.width /= as_length(all.size());
        share.x += share.width * as_length(rank);
        return share.inset(share.width * 0.12F, 0);
    }

    /// Boxes are placed from the top down and from left to right, so `first` is the upper.
    MapStrand strand_between(std::size_t first, std::size_t second) const {
        const MapBox& from = layout_.boxes[first];
        const MapBox& to = layout_.boxes[second];
        MapStrand strand{.from = from.node, .to = to.node};
        const bool are_neighbours = second == first + 1;
        if (first == second) {
            strand.path = loop_on(from.box);
        } else if (structure_.circular) {
            strand.path = across_ring(from, to, are_neighbours);
        } else if (from.box.y != to.box.y) {
            strand.path = between_rows(from.box, to.box);
        } else if (are_neighbours && to.box.x - from.box.right() >= 24) {
            strand.path = {edge_towards(from.box, to.box.centre()),
                           edge_towards(to.box, from.box.centre())};
        } else {
            const Point start{from.box.centre().x, from.box.y};
            const Point finish{to.box.centre().x, to.box.y};
            const float rise = std::min(24 + (finish.x - start.x) / 6, 64.0F);
            strand.path = curve(start, between(start, finish, 0.5F) - Point{0, rise}, finish);
        }
        strand.banded = (from.group || to.group) && first != second && from.group != to.group;
        return strand;
    }

    /// Cables fan out along the edge, each from the side to which it leans.
    static std::vector<Point> between_rows(Rect upper, Rect lower) {
        const float lean = (lower.centre().x - upper.centre().x) / 8;
        const auto shift = [&](Rect box) {
            return std::clamp(lean, -box.width * 0.3F, box.width * 0.3F);
        };
        return {{upper.centre().x + shift(upper), upper.bottom()},
                {lower.centre().x - shift(lower), lower.y}};
    }

    /// A chord that passes other switches bends inwards, to keep clear of them.
    std::vector<Point> across_ring(const MapBox& from, const MapBox& to,
                                   bool are_neighbours) const {
        const Point middle = between(from.box.centre(), to.box.centre(), 0.5F);
        const bool is_plain_ring = structure_.tiers.front().size() == 1;
        if (are_neighbours || is_plain_ring || !cabling_.is_switch(to.node)) {
            return {edge_towards(from.box, middle), edge_towards(to.box, middle)};
        }
        const Point pull = between(middle, layout_.size * 0.5F, 0.35F);
        return curve(edge_towards(from.box, pull), pull, edge_towards(to.box, pull));
    }

    const Cabling& cabling_;
    const Structure& structure_;
    MapLayout& layout_;
};

} // namespace

const MapBox* MapLayout::box_of(NodeId node) const {
    const auto index = box_by_node.at(node.value);
    return index ? &boxes[*index] : nullptr;
}

const MapStrand* MapLayout::strand_of(LinkId link) const {
    const auto index = strand_by_link.at(link.value);
    return index ? &strands[*index] : nullptr;
}

std::vector<Point> MapLayout::path_of(LinkId link) const {
    const MapStrand& strand = *strand_of(link);
    const float count = as_length(strand.links.size());
    const float rank = as_length(std::ranges::find(strand.links, link) - strand.links.begin());
    const Point way = strand.path.back() - strand.path.front();
    const float aside = (rank - (count - 1) / 2) * std::min(8.0F, 24 / count);
    // Between rows the cables stay on the edges of their boxes.
    const Point shift =
        !tier_tops.empty() && way.y != 0
            ? Point{aside, 0}
            : Point{way.y, -way.x} * (aside / std::max(std::hypot(way.x, way.y), 1.0F));
    std::vector<Point> path = strand.path;
    for (Point& point : path) {
        point = point + shift;
    }
    return path;
}

MapLayout lay_out_map(const Cabling& cabling, const Structure& structure, const MapRequest& request,
                      const MeasureLabel& measure) {
    const Placing placing{cabling, structure, request, measure};
    MapLayout layout = structure.circular ? place_in_ring(placing) : place_in_tiers(placing);
    layout.box_by_node.resize(cabling.fabric().nodes.size());
    layout.strand_by_link.resize(cabling.fabric().links.size());
    for (std::size_t at = 0; at < layout.boxes.size(); ++at) {
        layout.box_by_node[layout.boxes[at].node.value] = at;
    }
    for (const Tray& tray : structure.trays) {
        if (!placing.is_open(tray)) {
            layout.boxes[*layout.box_by_node[tray.leaf->value]].folded = tray.adapters.size();
        }
    }
    Wiring wiring(cabling, structure, layout);
    wiring.add_strands();
    wiring.add_bands();
    return layout;
}

} // namespace rdmalab::views
