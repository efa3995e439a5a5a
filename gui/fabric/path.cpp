// The hosts that take part and the switches between them, above the hosts' own panels.

#include "gui/fabric/parts.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/packets/inspector.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

constexpr float node_height = 26;

class PathDrawing {
public:
    PathDrawing(Frame& frame, Walkthrough& walk, Rect box)
        : frame_(frame), canvas_(frame.canvas), walk_(walk), map_(walk.path()), box_(box),
          node_width_(width_for_names()), area_(box.inset(node_width_ / 2, node_height / 2)) {}

    void draw() {
        for (const views::PathLink& link : map_.links()) {
            draw_link(link);
        }
        for (std::size_t node = 0; node < map_.nodes().size(); ++node) {
            draw_node(node);
        }
        draw_packets();
        // Last, so that a packet on the link has the first claim to a click.
        if (pointed_ && canvas_.hint().empty()) {
            canvas_.hint(box_, link_hint(frame_, walk_, *pointed_));
            if (canvas_.pressed(box_)) {
                frame_.select(*pointed_);
            }
        }
    }

private:
    std::string name_of(const views::PathNode& shown) const {
        const auto& fabric = walk_.trace().fabric;
        const fabric::Node& node = fabric[shown.nodes.front()];
        if (shown.nodes.size() > 1) {
            return frame_.say("fabric.more", {{"count", shown.nodes.size()}});
        }
        return node.host ? views::host_title(fabric, *node.host) : node.name;
    }

    float width_for_names() const {
        float width = 80;
        for (const views::PathNode& node : map_.nodes()) {
            width = std::max(width, canvas_.width_of(name_of(node), Face::Label) + 16);
        }
        return std::min(width, box_.width / as_length(map_.columns()) * 0.76F);
    }

    Point place(std::size_t node) const { return map_.place(node, area_); }

    /// The ends of a cable, at the edges of its two nodes.
    std::pair<Point, Point> ends(std::size_t from, std::size_t to) const {
        const Point a = place(from);
        const Point b = place(to);
        const Point edge = a.x == b.x ? Point{0, std::copysign(node_height / 2, b.y - a.y)}
                                      : Point{std::copysign(node_width_ / 2, b.x - a.x), 0};
        return {a + edge, b - edge};
    }

    void draw_link(const views::PathLink& link) {
        const auto [a, b] = ends(link.a, link.b);
        const Point middle = views::between(a, b, 0.5F);
        std::string label = frame_.say("fabric.unknown-path");
        if (!link.cable) {
            dashes(canvas_, a, b, colour::wire, 2);
        } else {
            const views::LinkStatus status = walk_.fabric().link(*link.cable);
            if (status.up()) {
                canvas_.line(a, b, status.degraded_from ? colour::amber : colour::wire, 2);
            } else {
                dashes(canvas_, a, b, strong(Tone::Bad), 2);
            }
            label = views::link_label(status, frame_.language);
            if (canvas_.hovered(box_) &&
                views::distance_to(std::array{a, b}, canvas_.pointer()) < 7) {
                pointed_ = link.cable;
            }
        }
        const float length = std::abs(b.x - a.x);
        if (a.y == b.y &&
            canvas_.width_of(label, Face::Small) < length + (map_.rows() == 1 ? 20 : 0)) {
            canvas_.text(Rect::around(middle + Point{0, 21}, length + 20, 14), label,
                         {Face::Small, colour::faint_ink, Align::Centre});
        }
    }

    void draw_node(std::size_t number) {
        const auto& fabric = walk_.trace().fabric;
        const views::PathNode& shown = map_.nodes()[number];
        const fabric::Node& node = fabric[shown.nodes.front()];
        const Rect box = Rect::around(place(number), node_width_, node_height);
        const bool is_switch = node.kind == fabric::NodeKind::Switch;
        if (shown.nodes.size() == 1 && canvas_.hovered(box)) {
            canvas_.hint(box, node_hint(frame_, walk_, shown.nodes.front()));
        }
        canvas_.fill(box, is_switch ? colour::shade : colour::solid,
                     is_switch ? node_height / 2 : 6);
        if (is_switch) {
            canvas_.outline(box, colour::wire, node_height / 2);
        }
        canvas_.text(box.inset(5, 0), name_of(shown),
                     {Face::Label, is_switch ? colour::ink : colour::paper, Align::Centre});
        const auto event = walk_.player().stop().event;
        if (event && map_.find(walk_.trace()[*event].node.value_or(NodeId{UINT32_MAX})) == number) {
            canvas_.outline(box.inset(-3, -3), colour::amber, is_switch ? node_height / 2 + 3 : 8,
                            2);
        }
        if (node.host && walk_.hosts().size() > 3 &&
            std::ranges::binary_search(walk_.hosts(), *node.host) && canvas_.clicked(box)) {
            frame_.later([host = node.host](Session& session) { session.selection().host = host; });
        }
    }

    /// Where a packet is that has begun this hop, and whether it travels to the right.
    std::optional<std::pair<Point, bool>> on_hop(trace::EventId event) const {
        const auto& hop = std::get<trace::PacketHop>(walk_.trace()[event].body);
        const auto from = map_.find(hop.from.node);
        const auto to = map_.find(hop.to.node);
        if (!from || !to) {
            return std::nullopt;
        }
        const auto [a, b] = ends(*from, *to);
        const float along =
            walk_.player().progress(event, walk_.flights().end_of(event).value_or(event));
        return std::pair(views::between(a, b, along), b.x >= a.x);
    }

    void draw_packets() {
        constexpr std::size_t most_shown = 64;
        // The packet in focus has the first claim to a label.
        const auto focus = frame_.session.packet();
        if (const auto packet = focus ? walk_.flights().of(walk_.index().packet(*focus)->sent,
                                                           walk_.player().stop().cursor)
                                      : std::nullopt) {
            draw_in_flight(*focus, *packet);
        }
        for (const auto& [id, packet] : walk_.in_flight(most_shown)) {
            if (id != focus) {
                draw_in_flight(id, packet);
            }
        }
        if (const auto event = walk_.player().stop().event) {
            draw_event(walk_.trace()[*event]);
        }
        for (const auto& [id, box, rightward] : labels_) {
            draw_label(id, box, rightward);
        }
    }

    void draw_in_flight(PacketId id, const trace::PacketInFlight& packet) {
        if (!walk_.coverage().has_hops()) {
            return; // Nothing tells where it is.
        }
        if (packet.hop) {
            if (const auto where = on_hop(*packet.hop)) {
                draw_packet(id, where->first, where->second);
            }
        } else if (const auto node =
                       map_.find(walk_.trace()[packet.sent].node.value_or(NodeId{}))) {
            const bool rightward = map_.nodes()[*node].column == 0;
            draw_packet(
                id, place(*node) + Point{(rightward ? 1.0F : -1.0F) * (node_width_ / 2 + 10), 0},
                rightward);
        }
    }

    /// A packet that has just been lost, received or captured.
    void draw_event(const trace::Event& event) {
        const auto node = event.node ? map_.find(*event.node) : std::nullopt;
        if (!node) {
            return;
        }
        if (event.as<trace::PacketDropped>() != nullptr) {
            const Point corner = place(*node) + Point{node_width_ / 2 - 2, -node_height / 2};
            canvas_.fill(Rect::around(corner, 18, 18), strong(Tone::Bad), 9);
            icon(canvas_, corner, Icon::Cross, colour::paper);
        } else if (const auto* received = event.as<trace::PacketReceived>()) {
            const bool rightward = map_.nodes()[*node].column > 0;
            const float beside = node_width_ / 2 + 10;
            if (walk_.index().packet(received->packet) != nullptr) {
                draw_packet(received->packet, place(*node) + Point{rightward ? -beside : beside, 0},
                            rightward);
            }
        } else if (const auto* sent = event.as<trace::PacketSent>();
                   sent != nullptr && walk_.trace().backend == trace::BackendKind::Hardware) {
            const bool rightward = map_.nodes()[*node].column == 0;
            const trace::EventId id = walk_.index().packet(sent->packet)->sent;
            const auto [a, b] = ends(*node, rightward ? map_.nodes().size() - 1 : 0);
            draw_packet(sent->packet, views::between(a, b, walk_.player().progress(id, id)),
                        rightward);
        }
    }

    /// Every packet is a dot on its cable, with a label above it if there is room.
    void draw_packet(PacketId id, Point at, bool rightward) {
        const trace::PacketSent& packet = walk_.sent(id);
        const Rect dot = Rect::around(at, 14, 10);
        canvas_.fill(dot.inset(-1, -1), colour::paper, 4);
        canvas_.fill(dot, strong(views::tone_of(packet)), 3);
        canvas_.hint(dot, packet.label);
        if (canvas_.pressed(dot.inset(-2, -4))) {
            frame_.select(id);
        }
        const float width = canvas_.width_of(packet.label, Face::Label) + 26;
        Rect label = Rect::around(at + Point{0, map_.rows() == 1 ? -26.0F : -17.0F}, width, 19);
        label.x = std::max(box_.x, std::min(label.x, box_.right() - width));
        const auto in_the_way = [&](const Label& other) {
            return other.box.overlaps(label.inset(-2, 0));
        };
        if (std::ranges::none_of(labels_, in_the_way) && !covers_a_node(label)) {
            labels_.push_back({id, label, rightward});
            canvas_.line({at.x, label.bottom()}, at, strong(views::tone_of(packet)));
        }
    }

    bool covers_a_node(Rect box) const {
        for (std::size_t node = 0; node < map_.nodes().size(); ++node) {
            if (Rect::around(place(node), node_width_, node_height).overlaps(box)) {
                return true;
            }
        }
        return false;
    }

    void draw_label(PacketId id, Rect box, bool rightward) {
        const trace::PacketSent& packet = walk_.sent(id);
        canvas_.fill(box, strong(views::tone_of(packet)), 5);
        Rect row = box.inset(5, 0);

        const Point middle = (rightward ? row.cut_right(11, 4) : row.cut_left(11, 4)).centre();
        const Point half{rightward ? 5.0F : -5.0F, 0};
        if (canvas_.hovered(box) && frame_.session.can_drop(id)) {
            draw_drop_button(frame_, Rect::around(middle, 15, 15), id);
        } else {
            arrow(canvas_, middle - half, middle + half, colour::paper, 1.2F);
        }
        canvas_.text(row, packet.label, {Face::Label, colour::paper});
        if (canvas_.clicked(box)) {
            frame_.select(id);
        }
    }

    struct Label {
        PacketId id;
        Rect box;
        bool rightward;
    };

    Frame& frame_;
    Canvas& canvas_;
    Walkthrough& walk_;
    const views::PathMap& map_;
    Rect box_;
    float node_width_;
    Rect area_;
    std::vector<Label> labels_;
    std::optional<views::LinkId> pointed_;
};

} // namespace

void draw_drop_button(Frame& frame, Rect box, PacketId packet) {
    Canvas& canvas = frame.canvas;
    const Rect disc = Rect::around(box.centre(), 15, 15);
    const bool hovered = canvas.hovered(disc);
    canvas.fill(disc, hovered ? strong(Tone::Bad) : tint(Tone::Bad), 7.5F);
    const Colour ink = hovered ? colour::paper : strong(Tone::Bad);
    for (const float side : {-3.0F, 3.0F}) {
        canvas.line(disc.centre() + Point{side, -3}, disc.centre() + Point{-side, 3}, ink, 1.4F);
    }
    canvas.hint(disc, frame.say("drop.hint"));
    if (canvas.pressed(disc)) {
        frame.later([packet](Session& session) { session.drop(packet); });
    }
}

void draw_path(Frame& frame, Walkthrough& walk, Rect box) {
    Canvas& canvas = frame.canvas;
    card(canvas, box);
    Rect title = box.cut_top(28).inset(card_margin, 0);
    draw_workspace_tabs(frame, walk, title);
    const Pen faint{Face::Small, colour::faint_ink, Align::Right};
    const std::string remark =
        walk.trace().backend == trace::BackendKind::Hardware
            ? frame.say("fabric.hardware")
            : std::filesystem::path(walk.trace().fabric.name).filename().string();
    if (canvas.width_of(remark, faint.face) <= title.width) {
        canvas.text(title, remark, faint);
    }
    draw_path_nodes(frame, walk, box);
}

void draw_path_nodes(Frame& frame, Walkthrough& walk, Rect box) {
    const views::PathMap& map = walk.path();
    if (const std::size_t hidden = map.hidden_adapters() + map.hidden_switches(); hidden > 0) {
        frame.canvas.text(box.cut_bottom(18).inset(card_margin, 0),
                          frame.say("fabric.hidden", {{"nodes", hidden}}),
                          {Face::Small, colour::faint_ink, Align::Right});
    }
    box.cut_bottom(map.rows() == 1 ? 2 : 10);
    box.cut_top(map.rows() == 1 ? 2 : 4);
    if (map.columns() > 0) {
        PathDrawing(frame, walk, box.inset(card_margin + 3, 0)).draw();
    }
}

} // namespace rdmalab::gui
