// The map of the whole fabric: its layers in their order, its boxes and packets, and the pointer.

#include "gui/fabric/map_labels.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/packets/inspector.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using views::MapBox;

class MapDrawing {
public:
    explicit MapDrawing(const MapScene& scene) : scene_(scene), state_(scene.walk.fabric()) {}

    void draw() {
        const views::MapLayout& layout = scene_.layout;
        for (const MapBox& box : layout.boxes) {
            if (scene_.canvas.hovered(scene_.placed(box.box))) {
                pointed_node_ = box.node;
            }
        }
        const std::vector<Wire> wires = gather_wires(scene_, pointed_node_);
        if (!pointed_node_ && scene_.canvas.hovered(scene_.view)) {
            pointed_link_ = link_under(scene_.canvas.pointer(), wires);
        }
        MapLabels labels(scene_);
        for (const views::MapBand& band : layout.bands) {
            draw_band(scene_, band);
        }
        for (const views::MapGroup& group : layout.groups) {
            draw_frame(group);
        }
        for (const Wire& wire : wires) {
            draw_wire(scene_, wire, wire.link == pointed_link_);
        }
        for (const views::MapGroup& group : layout.groups) {
            labels.draw_caption(group);
        }
        for (const MapBox& box : layout.boxes) {
            draw_box(box);
        }
        draw_packets();
        labels.draw_managers();
        labels.draw_tier_titles();
        labels.draw_port_numbers(wires);
        labels.draw_wire_labels(wires);
        if (!scene_.explorer.selection().node && !pointed_node_ &&
            !shows_traffic(scene_.workspace)) {
            for (const views::MapBand& band : layout.bands) {
                labels.draw_band_count(band);
            }
        }
        if (labels.pointed_link()) {
            pointed_link_ = labels.pointed_link();
        }
        answer_pointer();
    }

private:
    void draw_frame(const views::MapGroup& group) {
        scene_.canvas.fill(scene_.placed(group.frame), colour::paper, 5);
        scene_.canvas.outline(scene_.placed(group.frame), colour::wire, 5);
    }

    /// The ground and the ink.
    std::pair<Colour, Colour> colours_of_node(NodeId node) const {
        const views::NodeMark& mark = scene_.marks[node];
        if (mark.matches_search) {
            return {tint(Tone::Busy), colour::ink};
        }
        if (scene_.workspace == Workspace::Sweep) {
            return mark.hops ? std::pair(ring_colour(*mark.hops),
                                         *mark.hops < 3 ? colour::paper : colour::ink)
                             : std::pair(colour::paper, colour::wire);
        }
        if (!scene_.walk.cabling().is_switch(node)) {
            return {colour::solid, colour::paper};
        }
        return {mark.stands_out ? tint(Tone::Accent) : tint(Tone::Plain), colour::ink};
    }

    /// Cut off the bottom: the count of its folded adapters, or else its address.
    void draw_second_line(const MapBox& box, Rect& lines, Colour ink) {
        const auto labels = box.folded > 0
                                ? std::vector{std::to_string(box.folded)}
                                : views::address_labels(state_, box.node, scene_.frame.language);
        const auto fitting = std::ranges::find_if(labels, [&](const std::string& label) {
            return scene_.canvas.width_of(label, Face::Small) <= lines.width;
        });
        if (fitting == labels.end()) {
            return;
        }
        const std::string& words = *fitting;
        const float width = scene_.canvas.width_of(words, Face::Small);
        const Rect line = lines.cut_bottom(views::map_line - 1);
        if (box.folded > 0) {
            scene_.canvas.fill(
                Rect::around(line.centre(), std::min(width + 12, line.width), line.height),
                colour_of_folded(box.node), 4);
        }
        scene_.canvas.text(
            line, words,
            {Face::Small, box.folded > 0 ? colour::paper : ink.faded(0xd0), Align::Centre});
    }

    void draw_box(const MapBox& box) {
        const Rect place = scene_.placed(box.box);
        if (!place.overlaps(scene_.view)) {
            return;
        }
        const bool is_switch = scene_.walk.cabling().is_switch(box.node);
        const float radius = std::min({is_switch ? 9.0F : 4.0F, place.width / 4, place.height / 4});
        const auto [ground, ink] = colours_of_node(box.node);
        scene_.canvas.fill(place, ground, radius);
        if (is_switch || ink != colour::paper) {
            scene_.canvas.outline(place, colour::wire, radius);
        }
        if (scene_.is_in_view(place)) {
            Rect lines = place.inset(1, 1);
            if (box.tall) {
                draw_second_line(box, lines, ink);
            }
            scene_.canvas.text(lines, box.label, {Face::Label, ink, Align::Centre});
        }
        if (box.folded > 0 && !box.tall) {
            scene_.canvas.fill(Rect(place).cut_bottom(place.height / 3), colour_of_folded(box.node),
                               1);
        }
        const auto event = scene_.walk.player().stop().event;
        const bool is_touched = event && !scene_.walk.player().at_end_of_step() &&
                                scene_.walk.trace()[*event].node == box.node;
        if (box.node == scene_.explorer.selection().node || box.node == pointed_node_) {
            scene_.canvas.outline(place.inset(-2, -2), strong(Tone::Accent), radius + 2, 2);
        } else if (is_touched || scene_.marks[box.node].on_frontier) {
            scene_.canvas.outline(place.inset(-2, -2), colour::amber, radius + 2, 2);
        }
    }

    /// It tells the most that there is to say of a leaf's hidden adapters.
    Colour colour_of_folded(NodeId leaf) const {
        Stroke most;
        for (const views::Plug& plug : scene_.walk.cabling().plugs(leaf)) {
            const bool matches = scene_.marks[plug.peer.node].matches_search;
            if (scene_.layout.box_of(plug.peer.node) != nullptr ||
                (!matches &&
                 rank_of(scene_.marks[plug.link], scene_.workspace) <= Stroke::Rank::Chosen)) {
                continue;
            }
            const Stroke own = matches ? Stroke{colour::amber, 2, Stroke::Rank::Route}
                                       : stroke_of(scene_.marks, plug.link, scene_.workspace);
            if (own.rank != most.rank ? own.rank > most.rank : own.thickness > most.thickness) {
                most = own;
            }
        }
        return most.rank > Stroke::Rank::Chosen ? most.colour : colour::faint_ink;
    }

    void draw_packets() {
        constexpr std::size_t most_shown = 48;
        if (shows_traffic(scene_.workspace)) {
            return;
        }
        std::size_t count = 0;
        // Of more than are shown, since some are on cables that are folded away.
        for (const auto& [id, packet] : scene_.walk.in_flight(8 * most_shown)) {
            const auto* hop =
                packet.hop ? scene_.walk.trace()[*packet.hop].as<trace::PacketHop>() : nullptr;
            const views::Plug* plug =
                hop != nullptr ? scene_.walk.cabling().plug(hop->from) : nullptr;
            if (plug == nullptr || scene_.layout.strand_of(plug->link) == nullptr) {
                continue;
            }
            const float along = scene_.walk.player().progress(
                *packet.hop, scene_.walk.flights().end_of(*packet.hop).value_or(*packet.hop));
            const Rect dot = Rect::around(
                wire_of(scene_, plug->link).at(0.1F + 0.8F * along, hop->from.node), 11, 11);
            scene_.canvas.fill(dot.inset(-1, -1), colour::paper, 7);
            scene_.canvas.fill(dot, strong(views::tone_of(scene_.walk.sent(id))), 6);
            scene_.canvas.hint(dot, scene_.walk.sent(id).label);
            if (scene_.canvas.pressed(dot)) {
                scene_.frame.select(id);
            }
            if (++count == most_shown) {
                break;
            }
        }
    }

    void answer_pointer() {
        constexpr float zoom_a_notch = 1.25F;
        if (const float notches = scene_.canvas.wheel(scene_.view); notches != 0) {
            scene_.frame.explore(
                [factor = std::pow(zoom_a_notch, notches),
                 anchor = scene_.canvas.pointer() - Point{scene_.view.x, scene_.view.y}](
                    Explorer& explorer, const Walkthrough&) {
                    explorer.camera().zoom_by(factor, anchor);
                });
        }
        constexpr float pan_a_press = 60;
        if (const Point step = scene_.canvas.drag_step(scene_.view) -
                               scene_.canvas.nudged(scene_.view) * pan_a_press;
            step != Point{}) {
            scene_.frame.explore(
                [step](Explorer& explorer, const Walkthrough&) { explorer.camera().pan_by(step); });
        }
        if (!scene_.canvas.dragged(scene_.view) && pointed_node_) {
            scene_.canvas.hint(scene_.view, node_hint(scene_.frame, scene_.walk, *pointed_node_));
        } else if (!scene_.canvas.dragged(scene_.view) && pointed_link_) {
            scene_.canvas.hint(scene_.view, link_hint(scene_.frame, scene_.walk, *pointed_link_));
        }
        for (const MapBox& box : scene_.layout.boxes) {
            if (scene_.canvas.entered(scene_.placed(box.box))) {
                scene_.frame.explore(
                    [node = box.node](Explorer& explorer, const Walkthrough& walk) {
                        explorer.click(node, walk);
                    });
            }
        }
        if (scene_.canvas.tapped(scene_.view)) {
            scene_.frame.explore([node = pointed_node_, link = pointed_link_](
                                     Explorer& explorer, const Walkthrough& walk) {
                if (node) {
                    explorer.click(*node, walk);
                } else {
                    explorer.selection() = {.link = link};
                }
            });
        }
    }

    const MapScene& scene_;
    views::FabricState state_;
    std::optional<NodeId> pointed_node_;
    std::optional<LinkId> pointed_link_;
};

} // namespace

void draw_map(Frame& frame, Walkthrough& walk, const views::MapMarks& marks, Rect box) {
    Explorer& explorer = frame.session.explorer();
    const auto measure = [&](std::string_view text) {
        return frame.canvas.width_of(text, Face::Label);
    };
    const views::MapLayout& layout =
        explorer.camera().look(walk.cabling(), walk.structure(), {box.width, box.height}, measure);
    const Point origin = Point{box.x, box.y} - explorer.camera().corner();
    const MapScene scene{frame, frame.canvas, walk, explorer, explorer.workspace(),
                         marks, layout,       box,  origin};
    frame.canvas.clip(box, [&] { MapDrawing(scene).draw(); });
}

} // namespace rdmalab::gui
