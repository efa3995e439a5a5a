#include "gui/fabric/map_labels.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::gui {
namespace {

/// An adapter that is folded away is found at its leaf.
const views::MapBox& box_for(const MapScene& scene, NodeId node) {
    const views::MapBox* own = scene.layout.box_of(node);
    return own != nullptr ? *own
                          : *scene.layout.box_of(*scene.walk.structure().tray_with(node)->leaf);
}

} // namespace

MapLabels::MapLabels(const MapScene& scene) : scene_(scene) {
    for (const views::MapBox& box : scene.layout.boxes) {
        if (const Rect place = scene.placed(box.box); place.overlaps(scene.view)) {
            taken_.push_back(place);
        }
    }
}

void MapLabels::draw_caption(const views::MapGroup& group) {
    const Rect frame = scene_.placed(group.frame);
    const float width = scene_.canvas.width_of(group.caption, Face::Small) + 4;
    // It stays in view for as long as its frame does.
    const float left = std::min(std::max(frame.x, scene_.view.x) + 3, frame.right() - width - 1);
    if (const Rect line{left, frame.y + 2, width, views::map_line - 1};
        !group.caption.empty() && claim(line)) {
        scene_.canvas.fill(line, colour::paper, 3);
        scene_.canvas.text(line, group.caption, {Face::Small, colour::faint_ink, Align::Centre});
    }
}

void MapLabels::draw_managers() {
    for (std::size_t at = 0; at < scene_.marks.nodes.size(); ++at) {
        const auto role = scene_.marks.nodes[at].manager;
        if (!role) {
            continue;
        }
        const bool is_standby = role == ManagerState::Standby;
        const std::string words = scene_.frame.say(is_standby ? "map.standby" : "map.manager");
        const Rect box = scene_.placed(box_for(scene_, id_at<NodeId>(at)).box);
        const float width = scene_.canvas.width_of(words, Face::Label) + 10;
        const float middle = box.centre().x - width / 2;
        for (const Point corner : {Point{middle, box.bottom() + 3}, Point{box.x - 4, box.y - 18},
                                   Point{box.right() + 1, box.y}, Point{box.x - width - 1, box.y},
                                   Point{box.x, box.bottom() + 3}}) {
            if (const Rect badge{corner.x, corner.y, width, 16}; claim(badge)) {
                scene_.canvas.fill(badge, is_standby ? tint(Tone::Control) : strong(Tone::Control),
                                   8);
                scene_.canvas.text(badge, words,
                                   {Face::Label, is_standby ? strong(Tone::Control) : colour::paper,
                                    Align::Centre});
                break;
            }
        }
    }
}

void MapLabels::draw_tier_titles() {
    constexpr std::array ids{"tier.leaves", "tier.spines", "tier.cores"};
    const std::size_t tiers = scene_.layout.tier_tops.size();
    for (std::size_t tier = 0; tier < tiers && tiers > 1 && scene_.walk.structure().folds; ++tier) {
        std::size_t count = 0;
        for (const views::SwitchGroup& group : scene_.walk.structure().tiers[tier]) {
            count += group.size();
        }
        const std::string title =
            scene_.frame.say(tiers > ids.size() ? "tier.numbered" : ids.at(tier),
                             {{"count", count}, {"number", tier + 1}});
        const Rect line{scene_.view.x + 8, scene_.origin.y + scene_.layout.tier_tops[tier] - 19,
                        scene_.canvas.width_of(title, Face::Label) + 8, 16};
        if (claim(line)) {
            scene_.canvas.fill(line, colour::paper.faded(0xe0), 4);
            scene_.canvas.text(line, title, {Face::Label, colour::faint_ink, Align::Centre});
        }
    }
}

void MapLabels::draw_port_numbers(const std::vector<Wire>& wires) {
    const auto node = scene_.explorer.selection().node;
    if (!node || !scene_.walk.cabling().is_switch(*node) || !scene_.marks.focused ||
        scene_.walk.structure().folds) {
        return;
    }
    for (const views::Plug& plug : scene_.walk.cabling().plugs(*node)) {
        if (const auto wire = std::ranges::find(wires, plug.link, &Wire::link);
            wire != wires.end()) {
            draw_tag(*wire, *node, {0.22F, 0.32F, 0.42F, 0.55F}, std::to_string(plug.port),
                     strong(Tone::Accent));
        }
    }
}

void MapLabels::draw_wire_labels(const std::vector<Wire>& wires) {
    const std::size_t most = scene_.walk.structure().folds ? 8 : 40;
    std::size_t count = 0;
    for (auto wire = wires.rbegin(); wire != wires.rend() && count < most; ++wire) {
        const std::string label = label_of(scene_.marks, wire->link, wire->stroke, scene_.workspace,
                                           scene_.frame.language);
        if (!label.empty() && views::length_of(wire->path) > 30) {
            ++count;
            draw_tag(*wire, wire->stroke.sender ? wire->stroke.sender->node : wire->from,
                     {0.42F, 0.28F, 0.58F, 0.18F}, label, wire->stroke.colour);
        }
    }
}

void MapLabels::draw_band_count(const views::MapBand& band) {
    const std::string words = scene_.frame.say("map.cables", {{"count", band.links.size()}});
    const float width = scene_.canvas.width_of(words, Face::Small);
    const auto& [upper_left, upper_right, lower_right, lower_left] = band.corners;
    const Point top = views::between(upper_left, upper_right, 0.5F);
    const Point foot = views::between(lower_left, lower_right, 0.5F);
    const float down = std::abs(top.x - foot.x) < width ? 0.5F : 1 - 28 / (foot.y - top.y);
    const Rect line = Rect::around(scene_.origin + views::between(top, foot, down), width, 15);
    if (lower_right.x - lower_left.x > width && foot.y - top.y > 56 && claim(line)) {
        scene_.canvas.text(line, words, faint_pen);
    }
}

bool MapLabels::claim(Rect box) {
    if (!scene_.is_in_view(box) ||
        std::ranges::any_of(taken_, [&](Rect other) { return other.overlaps(box); })) {
        return false;
    }
    taken_.push_back(box);
    return true;
}

void MapLabels::draw_tag(const Wire& wire, NodeId start, std::initializer_list<float> fractions,
                         const std::string& words, Colour edge) {
    for (const float fraction : fractions) {
        const Rect tag = Rect::around(wire.at(fraction, start),
                                      scene_.canvas.width_of(words, Face::Small) + 9, 16);
        if (claim(tag)) {
            scene_.canvas.fill(tag, colour::paper, 5);
            scene_.canvas.outline(tag, edge, 5);
            scene_.canvas.text(tag, words, {Face::Small, colour::ink, Align::Centre});
            pointed_link_ = scene_.canvas.hovered(tag) ? std::optional(wire.link) : pointed_link_;
            return;
        }
    }
}

} // namespace rdmalab::gui
