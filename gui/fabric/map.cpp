// The map of the whole fabric.

#include "gui/fabric/map_style.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/packets/inspector.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using views::MapBox;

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

class MapDrawing {
public:
    MapDrawing(Frame& frame, Walkthrough& walk, const views::MapMarks& marks, Rect view)
        : frame_(frame), canvas_(frame.canvas), walk_(walk), explorer_(frame.session.explorer()),
          workspace_(explorer_.workspace()), state_(walk.fabric()), marks_(marks), view_(view),
          layout_(explorer_.camera().look(walk.cabling(), walk.structure(),
                                          {view.width, view.height},
                                          [&frame](std::string_view text) {
                                              return frame.canvas.width_of(text, Face::Label);
                                          })),
          origin_(Point{view.x, view.y} - explorer_.camera().corner()) {}

    void draw() {
        for (const MapBox& box : layout_.boxes) {
            if (const Rect place = placed(box.box); place.overlaps(view_)) {
                taken_.push_back(place);
                pointed_node_ = canvas_.hovered(place) ? std::optional(box.node) : pointed_node_;
            }
        }
        gather_wires();
        std::ranges::for_each(layout_.bands, [&](const auto& band) { draw_band(band); });
        std::ranges::for_each(layout_.groups, [&](const auto& group) { draw_frame(group); });
        std::ranges::for_each(wires_, [&](const Wire& wire) { draw_wire(wire); });
        std::ranges::for_each(layout_.groups, [&](const auto& group) { draw_caption(group); });
        std::ranges::for_each(layout_.boxes, [&](const MapBox& box) { draw_box(box); });
        draw_packets();
        draw_managers();
        draw_tier_titles();
        draw_port_numbers();
        draw_wire_labels();
        if (!explorer_.selection().node && !pointed_node_ && !shows_traffic(workspace_)) {
            std::ranges::for_each(layout_.bands, [&](const auto& band) { draw_band_count(band); });
        }
        answer_pointer();
    }

private:
    Rect placed(Rect box) const {
        return {box.x + origin_.x, box.y + origin_.y, box.width, box.height};
    }

    bool is_in_view(Rect box) const {
        return view_.contains({box.x, box.y}) && view_.contains({box.right(), box.bottom()});
    }

    /// Keeps the room for a label, if it is free.
    bool claim(Rect box) {
        if (!is_in_view(box) ||
            std::ranges::any_of(taken_, [&](Rect other) { return other.overlaps(box); })) {
            return false;
        }
        taken_.push_back(box);
        return true;
    }

    /// An adapter that is folded away is found at its leaf.
    const MapBox& box_for(NodeId node) const {
        const MapBox* own = layout_.box_of(node);
        return own != nullptr ? *own : *layout_.box_of(*walk_.structure().tray_with(node)->leaf);
    }

    Wire wire_of(LinkId link) const {
        const views::MapStrand& strand = *layout_.strand_of(link);
        Wire wire{link, strand.from, layout_.path_of(link), stroke_of(marks_, link, workspace_)};
        // In a tray, cables would cross the rows above, so only their ends show.
        if (strand.banded && !walk_.cabling().is_switch(strand.to) && !marks_[link].on_route &&
            explorer_.selection().link != link) {
            wire.path = {wire.path.back() - Point{0, 7}, wire.path.back()};
            wire.stroke.thickness = std::max(wire.stroke.thickness, 3.0F);
        }
        for (Point& point : wire.path) {
            point = point + origin_;
        }
        return wire;
    }

    /// As on a weather map, a link that is busy both ways has a half for each.
    void add_wire(Wire wire) {
        const auto counter = counter_stroke_of(marks_[wire.link], workspace_);
        if (counter && views::length_of(wire.path) > 24) {
            wires_.push_back(wire.half(*counter));
            wire = wire.half(wire.stroke);
        }
        wires_.push_back(std::move(wire));
    }

    void gather_wires() {
        constexpr std::size_t most_over_bands = 400;
        std::size_t over_bands = 0;
        for (const views::MapStrand& strand : layout_.strands) {
            const bool is_pointed =
                pointed_node_ && (strand.from == *pointed_node_ || strand.to == *pointed_node_);
            const bool is_optional = strand.banded && walk_.cabling().is_switch(strand.to);
            for (const LinkId link : strand.links) {
                // Most cables of a large fabric end here, before any work is spent on them.
                if (is_optional && !marks_[link].stands_out &&
                    (over_bands == most_over_bands ||
                     (!is_pointed && rank_of(marks_[link], workspace_) == Stroke::Rank::Plain))) {
                    continue;
                }
                over_bands += is_optional && !marks_[link].stands_out ? 1 : 0;
                Wire wire = wire_of(link);
                if (is_pointed && wire.stroke.rank == Stroke::Rank::Plain) {
                    wire.stroke.colour = colour::faint_ink;
                    wire.stroke.rank = Stroke::Rank::Chosen;
                }
                add_wire(std::move(wire));
            }
        }
        sort_wires();
        if (!pointed_node_ && canvas_.hovered(view_)) {
            find_pointed_link();
        }
    }

    /// By rank and then by thickness. Numbers are sorted in their stead, which move more cheaply.
    void sort_wires() {
        std::vector<std::uint64_t> order;
        for (const Wire& wire : wires_) {
            const auto thickness = static_cast<std::uint64_t>(wire.stroke.thickness * 1024);
            order.push_back(static_cast<std::uint64_t>(wire.stroke.rank) << 56U | thickness << 32U |
                            order.size());
        }
        std::sort(order.data(), order.data() + order.size());
        std::vector<Wire> sorted;
        sorted.reserve(wires_.size());
        for (const std::uint64_t key : order) {
            sorted.push_back(std::move(wires_[key & UINT32_MAX]));
        }
        wires_ = std::move(sorted);
    }

    void find_pointed_link() {
        const Point pointer = canvas_.pointer();
        float nearest = 7;
        for (const Wire& wire : wires_) {
            const float distance = views::distance_to(wire.path, pointer);
            if (distance < nearest) {
                nearest = distance;
                pointed_link_ = wire.link;
            }
        }
    }

    void draw_band(const views::MapBand& band) {
        std::array corners = band.corners;
        for (Point& corner : corners) {
            corner = corner + origin_;
        }
        const bool is_active = std::ranges::any_of(band.links, [&](LinkId link) {
            return marks_[link].status.state == PortState::Active;
        });
        constexpr std::size_t many_bands = 40;
        const std::uint8_t alpha = layout_.bands.size() > many_bands ? 0x30 : 0x58;
        canvas_.polygon(corners, (is_active ? colour::wire : colour::amber).faded(alpha));
    }

    void draw_band_count(const views::MapBand& band) {
        const std::string words = frame_.say("map.cables", {{"count", band.links.size()}});
        const float width = canvas_.width_of(words, Face::Small);
        const auto& [upper_left, upper_right, lower_right, lower_left] = band.corners;
        const Point top = views::between(upper_left, upper_right, 0.5F);
        const Point foot = views::between(lower_left, lower_right, 0.5F);
        const float down = std::abs(top.x - foot.x) < width ? 0.5F : 1 - 28 / (foot.y - top.y);
        const Rect line = Rect::around(origin_ + views::between(top, foot, down), width, 15);
        if (lower_right.x - lower_left.x > width && foot.y - top.y > 56 && claim(line)) {
            canvas_.text(line, words, faint_pen);
        }
    }

    void draw_frame(const views::MapGroup& group) {
        canvas_.fill(placed(group.frame), colour::paper, 5);
        canvas_.outline(placed(group.frame), colour::wire, 5);
    }

    void draw_caption(const views::MapGroup& group) {
        const Rect frame = placed(group.frame);
        const float width = canvas_.width_of(group.caption, Face::Small) + 4;
        // It stays in view for as long as its frame does.
        const float left = std::min(std::max(frame.x, view_.x) + 3, frame.right() - width - 1);
        if (const Rect line{left, frame.y + 2, width, views::map_line - 1};
            !group.caption.empty() && claim(line)) {
            canvas_.fill(line, colour::paper, 3);
            canvas_.text(line, group.caption, {Face::Small, colour::faint_ink, Align::Centre});
        }
    }

    void draw_wire(const Wire& wire) {
        const Stroke& stroke = wire.stroke;
        if (wire.link == explorer_.selection().link || wire.link == pointed_link_) {
            const std::uint8_t alpha = wire.link == pointed_link_ ? 0x30 : 0x50;
            canvas_.path(wire.path, strong(Tone::Accent).faded(alpha), stroke.thickness + 8);
        }
        const float length = views::length_of(wire.path);
        const float size = 5 + 1.2F * stroke.thickness;
        std::vector<Point> shaft = wire.path;
        if (wire.is_half) { // It ends in its arrow.
            shaft = {shaft.front(), views::along(shaft, std::max(0.5F - size / length, 0.0F)),
                     views::along(shaft, std::max(1 - size / length, 0.0F))};
        }
        draw_stroke(canvas_, shaft, stroke);
        if (stroke.sender && length > 12) {
            const float tip = wire.is_half ? 1 : 1 - std::min(0.15F, 24 / length);
            const Point head = wire.at(tip, stroke.sender->node);
            const Point foot = wire.at(tip - size / length, stroke.sender->node);
            const Point across = Point{head.y - foot.y, foot.x - head.x} * 0.62F;
            canvas_.triangle(head, foot + across, foot - across, stroke.colour);
        }
    }

    /// The ground and the ink.
    std::pair<Colour, Colour> colours_of_node(NodeId node) const {
        const views::NodeMark& mark = marks_[node];
        if (mark.matches_search) {
            return {tint(Tone::Busy), colour::ink};
        }
        if (workspace_ == Workspace::Sweep) {
            return mark.hops ? std::pair(ring_colour(*mark.hops),
                                         *mark.hops < 3 ? colour::paper : colour::ink)
                             : std::pair(colour::paper, colour::wire);
        }
        if (!walk_.cabling().is_switch(node)) {
            return {colour::solid, colour::paper};
        }
        return {mark.stands_out ? tint(Tone::Accent) : tint(Tone::Plain), colour::ink};
    }

    /// Cut off the bottom: the count of its folded adapters, or else its address.
    void draw_second_line(const MapBox& box, Rect& lines, Colour ink) {
        const auto labels = box.folded > 0
                                ? std::vector{std::to_string(box.folded)}
                                : views::address_labels(state_, box.node, frame_.language);
        const auto fitting = std::ranges::find_if(labels, [&](const std::string& label) {
            return canvas_.width_of(label, Face::Small) <= lines.width;
        });
        if (fitting == labels.end()) {
            return;
        }
        const std::string& words = *fitting;
        const float width = canvas_.width_of(words, Face::Small);
        const Rect line = lines.cut_bottom(views::map_line - 1);
        if (box.folded > 0) {
            canvas_.fill(Rect::around(line.centre(), std::min(width + 12, line.width), line.height),
                         colour_of_folded(box.node), 4);
        }
        canvas_.text(
            line, words,
            {Face::Small, box.folded > 0 ? colour::paper : ink.faded(0xd0), Align::Centre});
    }

    void draw_box(const MapBox& box) {
        const Rect place = placed(box.box);
        if (!place.overlaps(view_)) {
            return;
        }
        const bool is_switch = walk_.cabling().is_switch(box.node);
        const float radius = std::min({is_switch ? 9.0F : 4.0F, place.width / 4, place.height / 4});
        const auto [ground, ink] = colours_of_node(box.node);
        canvas_.fill(place, ground, radius);
        if (is_switch || ink != colour::paper) {
            canvas_.outline(place, colour::wire, radius);
        }
        if (is_in_view(place)) {
            Rect lines = place.inset(1, 1);
            if (box.tall) {
                draw_second_line(box, lines, ink);
            }
            canvas_.text(lines, box.label, {Face::Label, ink, Align::Centre});
        }
        if (box.folded > 0 && !box.tall) {
            canvas_.fill(Rect(place).cut_bottom(place.height / 3), colour_of_folded(box.node), 1);
        }
        const auto event = walk_.player().stop().event;
        const bool is_touched =
            event && !walk_.player().at_end_of_step() && walk_.trace()[*event].node == box.node;
        if (box.node == explorer_.selection().node || box.node == pointed_node_) {
            canvas_.outline(place.inset(-2, -2), strong(Tone::Accent), radius + 2, 2);
        } else if (is_touched || marks_[box.node].on_frontier) {
            canvas_.outline(place.inset(-2, -2), colour::amber, radius + 2, 2);
        }
    }

    /// It tells the most that there is to say of a leaf's hidden adapters.
    Colour colour_of_folded(NodeId leaf) const {
        Stroke most;
        for (const views::Plug& plug : walk_.cabling().plugs(leaf)) {
            const bool matches = marks_[plug.peer.node].matches_search;
            if (layout_.box_of(plug.peer.node) != nullptr ||
                (!matches && rank_of(marks_[plug.link], workspace_) <= Stroke::Rank::Chosen)) {
                continue;
            }
            const Stroke own = matches ? Stroke{colour::amber, 2, Stroke::Rank::Route}
                                       : stroke_of(marks_, plug.link, workspace_);
            if (own.rank != most.rank ? own.rank > most.rank : own.thickness > most.thickness) {
                most = own;
            }
        }
        return most.rank > Stroke::Rank::Chosen ? most.colour : colour::faint_ink;
    }

    void draw_packets() {
        constexpr std::size_t most_shown = 48;
        if (shows_traffic(workspace_)) {
            return;
        }
        std::size_t count = 0;
        // Of more than are shown, since some are on cables that are folded away.
        for (const auto& [id, packet] : walk_.in_flight(8 * most_shown)) {
            const auto* hop =
                packet.hop ? walk_.trace()[*packet.hop].as<trace::PacketHop>() : nullptr;
            const views::Plug* plug = hop != nullptr ? walk_.cabling().plug(hop->from) : nullptr;
            if (plug == nullptr || layout_.strand_of(plug->link) == nullptr) {
                continue;
            }
            const float along = walk_.player().progress(
                *packet.hop, walk_.flights().end_of(*packet.hop).value_or(*packet.hop));
            const Rect dot =
                Rect::around(wire_of(plug->link).at(0.1F + 0.8F * along, hop->from.node), 11, 11);
            canvas_.fill(dot.inset(-1, -1), colour::paper, 7);
            canvas_.fill(dot, strong(views::tone_of(walk_.sent(id))), 6);
            canvas_.hint(dot, walk_.sent(id).label);
            if (canvas_.pressed(dot)) {
                frame_.select(id);
            }
            if (++count == most_shown) {
                break;
            }
        }
    }

    /// A badge at the first of a box's corners that has room.
    void draw_managers() {
        for (std::size_t at = 0; at < marks_.nodes.size(); ++at) {
            const auto role = marks_.nodes[at].manager;
            if (!role) {
                continue;
            }
            const bool is_standby = role == ManagerState::Standby;
            const std::string words = frame_.say(is_standby ? "map.standby" : "map.manager");
            const Rect box = placed(box_for(id_at<NodeId>(at)).box);
            const float width = canvas_.width_of(words, Face::Label) + 10;
            const float middle = box.centre().x - width / 2;
            for (const Point corner :
                 {Point{middle, box.bottom() + 3}, Point{box.x - 4, box.y - 18},
                  Point{box.right() + 1, box.y}, Point{box.x - width - 1, box.y},
                  Point{box.x, box.bottom() + 3}}) {
                if (const Rect badge{corner.x, corner.y, width, 16}; claim(badge)) {
                    canvas_.fill(badge, is_standby ? tint(Tone::Control) : strong(Tone::Control),
                                 8);
                    canvas_.text(badge, words,
                                 {Face::Label, is_standby ? strong(Tone::Control) : colour::paper,
                                  Align::Centre});
                    break;
                }
            }
        }
    }

    void draw_tier_titles() {
        constexpr std::array ids{"tier.leaves", "tier.spines", "tier.cores"};
        const std::size_t tiers = layout_.tier_tops.size();
        for (std::size_t tier = 0; tier < tiers && tiers > 1 && walk_.structure().folds; ++tier) {
            std::size_t count = 0;
            for (const views::SwitchGroup& group : walk_.structure().tiers[tier]) {
                count += group.size();
            }
            const std::string title =
                frame_.say(tiers > ids.size() ? "tier.numbered" : ids.at(tier),
                           {{"count", count}, {"number", tier + 1}});
            const Rect line{view_.x + 8, origin_.y + layout_.tier_tops[tier] - 19,
                            canvas_.width_of(title, Face::Label) + 8, 16};
            if (claim(line)) {
                canvas_.fill(line, colour::paper.faded(0xe0), 4);
                canvas_.text(line, title, {Face::Label, colour::faint_ink, Align::Centre});
            }
        }
    }

    /// At the first of these fractions of the wire where there is room.
    void draw_tag(const Wire& wire, NodeId start, std::initializer_list<float> fractions,
                  const std::string& words, Colour edge) {
        for (const float fraction : fractions) {
            const Rect tag = Rect::around(wire.at(fraction, start),
                                          canvas_.width_of(words, Face::Small) + 9, 16);
            if (claim(tag)) {
                canvas_.fill(tag, colour::paper, 5);
                canvas_.outline(tag, edge, 5);
                canvas_.text(tag, words, {Face::Small, colour::ink, Align::Centre});
                pointed_link_ = canvas_.hovered(tag) ? std::optional(wire.link) : pointed_link_;
                return;
            }
        }
    }

    /// Those of the selected switch, which its table speaks of.
    void draw_port_numbers() {
        const auto node = explorer_.selection().node;
        if (!node || !walk_.cabling().is_switch(*node) || !marks_.focused ||
            walk_.structure().folds) {
            return;
        }
        for (const views::Plug& plug : walk_.cabling().plugs(*node)) {
            if (const auto wire = std::ranges::find(wires_, plug.link, &Wire::link);
                wire != wires_.end()) {
                draw_tag(*wire, *node, {0.22F, 0.32F, 0.42F, 0.55F}, std::to_string(plug.port),
                         strong(Tone::Accent));
            }
        }
    }

    void draw_wire_labels() {
        const std::size_t most = walk_.structure().folds ? 8 : 40;
        std::size_t count = 0;
        for (auto wire = wires_.rbegin(); wire != wires_.rend() && count < most; ++wire) {
            const std::string label =
                label_of(marks_, wire->link, wire->stroke, workspace_, frame_.language);
            if (!label.empty() && views::length_of(wire->path) > 30) {
                ++count;
                draw_tag(*wire, wire->stroke.sender ? wire->stroke.sender->node : wire->from,
                         {0.42F, 0.28F, 0.58F, 0.18F}, label, wire->stroke.colour);
            }
        }
    }

    void answer_pointer() {
        constexpr float zoom_a_notch = 1.25F;
        if (const float notches = canvas_.wheel(view_); notches != 0) {
            frame_.explore([factor = std::pow(zoom_a_notch, notches),
                            anchor = canvas_.pointer() - Point{view_.x, view_.y}](
                               Explorer& explorer, const Walkthrough&) {
                explorer.camera().zoom_by(factor, anchor);
            });
        }
        constexpr float pan_a_press = 60;
        if (const Point step = canvas_.drag_step(view_) - canvas_.nudged(view_) * pan_a_press;
            step != Point{}) {
            frame_.explore(
                [step](Explorer& explorer, const Walkthrough&) { explorer.camera().pan_by(step); });
        }
        if (!canvas_.dragged(view_) && pointed_node_) {
            canvas_.hint(view_, node_hint(frame_, walk_, *pointed_node_));
        } else if (!canvas_.dragged(view_) && pointed_link_) {
            canvas_.hint(view_, link_hint(frame_, walk_, *pointed_link_));
        }
        for (const MapBox& box : layout_.boxes) {
            if (canvas_.entered(placed(box.box))) {
                frame_.explore([node = box.node](Explorer& explorer, const Walkthrough& walk) {
                    explorer.click(node, walk);
                });
            }
        }
        if (canvas_.tapped(view_)) {
            frame_.explore([node = pointed_node_, link = pointed_link_](Explorer& explorer,
                                                                        const Walkthrough& walk) {
                if (node) {
                    explorer.click(*node, walk);
                } else {
                    explorer.selection() = {.link = link};
                }
            });
        }
    }

    Frame& frame_;
    Canvas& canvas_;
    Walkthrough& walk_;
    Explorer& explorer_;
    Workspace workspace_;
    views::FabricState state_;
    const views::MapMarks& marks_;
    Rect view_;
    const views::MapLayout& layout_;
    /// Where the map's top left corner is on the screen.
    Point origin_;
    std::vector<Wire> wires_;
    /// What a label must not cover.
    std::vector<Rect> taken_;
    std::optional<NodeId> pointed_node_;
    std::optional<LinkId> pointed_link_;
};

} // namespace

void draw_map(Frame& frame, Walkthrough& walk, const views::MapMarks& marks, Rect box) {
    frame.canvas.clip(box, [&] { MapDrawing(frame, walk, marks, box).draw(); });
}

} // namespace rdmalab::gui
