// The drawing board, on which boxes are placed and cabled.

#include "gui/workbench/parts.hpp"
#include "views/text/unicode.hpp"

#include <cmath>
#include <utility>

namespace rdmalab::gui {
namespace {

using Gesture = EditorView::Gesture;
using Tool = EditorView::Tool;
using workbench::box_size;

constexpr float least_zoom = 0.01F;
constexpr float most_zoom = 2;

class Board {
public:
    Board(Frame& frame, Workbench& bench, Rect area)
        : frame_(frame), canvas_(frame.canvas), sketch_(bench.sketch()), view_(bench.view),
          area_(area) {}

    void draw() {
        look();
        find_pointed();
        follow_pointer();
        canvas_.clip(area_, [&] {
            draw_grid();
            for (std::size_t cable = 0; cable < sketch_.cables.size(); ++cable) {
                draw_cable(cable);
            }
            draw_rates();
            draw_loose_end();
            for (const workbench::SketchBox& box : sketch_.boxes) {
                draw_box(box);
            }
            draw_ghost();
        });
    }

private:
    Point on_screen(Point place) const {
        return area_.centre() + (place - view_.middle) * view_.zoom;
    }
    Point on_board(Point place) const {
        return view_.middle + (place - area_.centre()) * (1 / view_.zoom);
    }
    bool has_moved() const {
        const Point way = view_.held_at - view_.pressed_at;
        return std::hypot(way.x, way.y) > 4;
    }
    bool places_boxes() const { return view_.tool == Tool::Host || view_.tool == Tool::Switch; }

    Rect rect_at(Point middle) const {
        const float size = std::clamp(view_.zoom, 0.06F, 1.0F);
        return Rect::around(middle, box_size.x * size, box_size.y * size);
    }
    Rect rect_of(const workbench::SketchBox& box) const {
        const bool carried =
            view_.gesture == Gesture::Move && box.name == view_.selection.box && has_moved();
        return rect_at(on_screen(box.place) +
                       (carried ? view_.held_at - view_.pressed_at : Point{}));
    }
    /// What a new cable is drawn out of.
    Rect socket_of(const workbench::SketchBox& box) const {
        const Rect own = rect_of(box);
        return Rect::around({own.centre().x, box.is_switch ? own.bottom() : own.y}, 14, 14);
    }
    bool shows_sockets() const { return view_.zoom > 0.5F; }

    /// Cables between the same two boxes bow to either side.
    std::array<Point, 3> path_of(std::size_t index) const {
        const workbench::SketchCable& cable = sketch_.cables[index];
        const Point from = rect_of(sketch_.boxes[cable.from]).centre();
        const Point to = rect_of(sketch_.boxes[cable.to]).centre();
        const Point way = to - from;
        const float length = std::hypot(way.x, way.y);
        const float bow = as_length((cable.rank + 1) / 2) * (cable.rank % 2 == 0 ? 16.0F : -16.0F);
        if (length < 1) {
            const float loop = box_size.y + 14 * as_length(cable.rank);
            return {from - Point{30, 0} * view_.zoom, from + Point{0, loop} * view_.zoom,
                    from + Point{30, 0} * view_.zoom};
        }
        const Point aside = Point{-way.y, way.x} * (bow * std::min(view_.zoom, 1.0F) / length);
        return {from, views::between(from, to, 0.5F) + aside, to};
    }

    void look() {
        const auto selected =
            std::ranges::find(sketch_.boxes, view_.selection.box, &workbench::SketchBox::name);
        if (std::exchange(view_.must_reveal, false) && selected != sketch_.boxes.end() &&
            !area_.inset(box_size.x / 2, box_size.y / 2).contains(on_screen(selected->place))) {
            view_.must_fit = view_.zoom > 0.7F && sketch_.boxes.size() < 20;
            view_.middle = selected->place;
        }
        if (std::exchange(view_.must_fit, false)) {
            const Rect all = sketch_.extent();
            view_.middle = all.centre();
            view_.zoom =
                std::min({(area_.width - 40) / all.width, (area_.height - 40) / all.height, 1.0F});
        }
        view_.zoom = std::clamp(view_.zoom, least_zoom, most_zoom);
        if (const float notches = canvas_.wheel(area_); notches != 0) {
            const Point anchor = on_board(canvas_.pointer());
            view_.zoom = std::clamp(view_.zoom * std::pow(1.2F, notches), least_zoom, most_zoom);
            view_.middle = view_.middle + anchor - on_board(canvas_.pointer());
        }
    }

    void find_pointed() {
        if (!canvas_.hovered(area_)) {
            return;
        }
        for (const workbench::SketchBox& box : sketch_.boxes) {
            const bool at_socket = shows_sockets() && socket_of(box).contains(canvas_.pointer());
            if (at_socket || rect_of(box).contains(canvas_.pointer())) {
                pointed_ = {box.name};
                at_socket_ = at_socket;
            }
        }
        float nearest = 6;
        for (std::size_t cable = 0; pointed_.box.empty() && cable < sketch_.cables.size();
             ++cable) {
            if (const float distance = views::distance_to(path_of(cable), canvas_.pointer());
                distance < nearest) {
                nearest = distance;
                pointed_ = {.cable = cable};
            }
        }
    }

    void follow_pointer() {
        const std::optional<Point> held = canvas_.dragged(area_);
        if (!canvas_.is_live()) {
            // The press that closes a dialog is not for what lay under it.
            view_.gesture = Gesture::Ignored;
        } else if (!held) {
            let_go(std::exchange(view_.gesture, Gesture::None));
        } else if (view_.gesture == Gesture::None) {
            view_.pressed_at = view_.held_at = *held;
            take_hold();
        } else {
            if (view_.gesture == Gesture::Pan) {
                view_.middle = view_.middle - (*held - view_.held_at) * (1 / view_.zoom);
            }
            view_.held_at = *held;
        }
    }

    void take_hold() {
        const Part part = pointed_;
        if (part.box.empty()) {
            view_.gesture = Gesture::Pan;
        } else if (at_socket_ || view_.tool == Tool::Cable || !view_.loose_end.empty()) {
            view_.gesture = view_.loose_end.empty() ? Gesture::Cable : Gesture::Ignored;
            wish(frame_, [part](Workbench& own) { own.plug(part.box); });
        } else {
            view_.gesture = Gesture::Move;
            view_.pressed_at = view_.held_at = canvas_.pointer();
            wish(frame_, [part](Workbench& own) { own.select(part); });
        }
    }

    void let_go(Gesture gesture) {
        const Part part = pointed_;
        if (gesture == Gesture::Move && has_moved()) {
            const Point way = (view_.held_at - view_.pressed_at) * (1 / view_.zoom);
            wish(frame_, [way](Workbench& own) { own.move_selection(way); });
        } else if (gesture == Gesture::Cable && has_moved() && !part.box.empty()) {
            wish(frame_, [part](Workbench& own) { own.plug(part.box); });
        } else if (gesture == Gesture::Cable && has_moved()) {
            view_.loose_end.clear();
        } else if (gesture == Gesture::Pan && !has_moved() && places_boxes() && !part.cable) {
            wish(frame_, [place = on_board(view_.held_at), kind = view_.tool](Workbench& own) {
                own.add_box(kind == Tool::Switch, place);
            });
        } else if (gesture == Gesture::Pan && !has_moved()) {
            view_.loose_end.clear();
            wish(frame_, [part](Workbench& own) { own.select(part); });
        }
    }

    void draw_grid() {
        const float pitch = 40 * view_.zoom;
        if (pitch < 20) {
            return;
        }
        const Point origin = on_screen({});
        const Point first{area_.x + std::fmod(origin.x - area_.x, pitch),
                          area_.y + std::fmod(origin.y - area_.y, pitch)};
        for (Point dot = first; dot.y < area_.bottom(); dot = {first.x, dot.y + pitch}) {
            for (; dot.x < area_.right(); dot.x += pitch) {
                canvas_.fill(Rect::around(dot, 2, 2), colour::rule);
            }
        }
    }

    void draw_cable(std::size_t index) {
        const workbench::SketchCable& cable = sketch_.cables[index];
        const std::array path = path_of(index);
        if (view_.selection.cable == index || pointed_.cable == index) {
            canvas_.path(path,
                         view_.selection.cable == index ? strong(Tone::Accent).faded(0x66)
                                                        : tint(Tone::Accent),
                         9);
        }
        const float thickness = view_.zoom < 0.4F ? 1.0F : 2.0F;
        if (cable.rate) {
            constexpr std::size_t crowd = 100;
            const bool of_selection = sketch_.boxes[cable.from].name == view_.selection.box ||
                                      sketch_.boxes[cable.to].name == view_.selection.box;
            const Colour plain =
                sketch_.cables.size() > crowd ? colour::wire.faded(0x55) : colour::wire;
            canvas_.path(path,
                         cable.limited  ? colour::amber
                         : of_selection ? strong(Tone::Accent)
                                        : plain,
                         thickness);
        } else {
            dashes(canvas_, path[0], path[1], strong(Tone::Bad), thickness);
            dashes(canvas_, path[1], path[2], strong(Tone::Bad), thickness);
        }
    }

    /// Where there is room for them.
    void draw_rates() {
        constexpr std::size_t most_labelled = 40;
        if (sketch_.cables.size() > most_labelled) {
            return;
        }
        std::vector<Rect> taken;
        for (const workbench::SketchBox& box : sketch_.boxes) {
            taken.push_back(rect_of(box));
        }
        for (std::size_t index = 0; index < sketch_.cables.size(); ++index) {
            const workbench::SketchCable& cable = sketch_.cables[index];
            const Chip label{cable.rate ? to_text(*cable.rate) : words(frame_, "down"),
                             !cable.rate     ? Tone::Bad
                             : cable.limited ? Tone::Busy
                                             : Tone::Muted};
            for (const float share : {0.5F, 0.35F, 0.65F}) {
                const Rect box = Rect::around(views::along(path_of(index), share),
                                              chip_width(canvas_, label), chip_height);
                if (std::ranges::none_of(taken, [&](Rect other) { return other.overlaps(box); })) {
                    taken.push_back(box);
                    chip(canvas_, box, label);
                    break;
                }
            }
        }
    }

    void draw_loose_end() {
        const auto named = [&](const std::string& name) {
            return std::ranges::find(sketch_.boxes, name, &workbench::SketchBox::name);
        };
        const auto from = named(view_.loose_end);
        const auto selected = named(view_.selection.box);
        if (from == sketch_.boxes.end()) {
            return;
        }
        const bool by_keys = view_.tool != Tool::Cable && view_.gesture != Gesture::Cable &&
                             selected != sketch_.boxes.end() && selected != from;
        if (by_keys || canvas_.hovered(area_)) {
            dashes(canvas_, rect_of(*from).centre(),
                   by_keys ? rect_of(*selected).centre() : canvas_.pointer(), strong(Tone::Accent),
                   2);
        }
    }

    /// Names in a fabric mostly differ at their ends.
    std::string end_of(std::string_view name, float width) const {
        std::string shown(name);
        while (!name.empty() && canvas_.width_of(shown, Face::Label) > width) {
            views::pop_character(name);
            shown = "…" + std::string(name);
        }
        return shown;
    }

    void draw_box(const workbench::SketchBox& box) {
        const Rect own = rect_of(box);
        if (!own.overlaps(area_)) {
            return;
        }
        const float radius = box.is_switch ? own.height / 2 : own.height / 7;
        const bool chosen = box.name == view_.selection.box || box.name == view_.loose_end;
        if (chosen || box.name == pointed_.box) {
            canvas_.outline(own.inset(-4, -4), chosen ? strong(Tone::Accent) : colour::wire,
                            radius + 4, 2);
        }
        canvas_.fill(own, box.is_switch ? colour::shade : colour::dusk, radius);
        if (box.is_switch) {
            canvas_.outline(own, colour::wire, radius);
        }
        const std::string detail = box.speaks + (box.has_manager ? " · SM" : "");
        canvas_.hint(own, at_socket_ ? "" : box.name + " · " + detail);
        Rect inner = own.inset(1, 0);
        const bool has_detail = own.height >= 2 * line_height(Face::Small) &&
                                canvas_.width_of(detail, Face::Small) <= inner.width;
        if (has_detail) {
            inner = Rect::around(inner.centre(), inner.width, 2 * line_height(Face::Small) - 2);
            canvas_.text(inner.cut_bottom(inner.height / 2), detail,
                         {Face::Small, box.is_switch ? colour::faint_ink : colour::faint_night_ink,
                          Align::Centre});
        }
        if (own.height >= line_height(Face::Small) - 3) {
            canvas_.text(
                inner, end_of(box.name, inner.width),
                {Face::Label, box.is_switch ? colour::ink : colour::night_ink, Align::Centre});
        }
        if (shows_sockets() && (chosen || box.name == pointed_.box)) {
            const Rect socket = socket_of(box);
            canvas_.fill(socket.inset(1, 1), strong(Tone::Accent), 6);
            canvas_.fill(socket.inset(4, 4), colour::paper, 3);
            canvas_.hint(socket, view_.loose_end.empty() ? words(frame_, "socket") : "");
        }
    }

    void draw_ghost() {
        if (places_boxes() && canvas_.hovered(area_) && pointed_ == Part{}) {
            const Rect own = rect_at(canvas_.pointer());
            canvas_.fill(own, strong(Tone::Accent).faded(0x33),
                         own.height / (view_.tool == Tool::Switch ? 2.0F : 7.0F));
        }
    }

    Frame& frame_;
    Canvas& canvas_;
    const workbench::Sketch& sketch_;
    EditorView& view_;
    Rect area_;
    Part pointed_{};
    bool at_socket_ = false;
};

void draw_board_tools(Frame& frame, const EditorView& view, Rect row) {
    Canvas& canvas = frame.canvas;
    for (const auto& [tool, id, key] : {std::tuple{Tool::Select, "tool-select", "Esc"},
                                        {Tool::Host, "tool-host", "H"},
                                        {Tool::Switch, "tool-switch", "S"},
                                        {Tool::Cable, "tool-cable", "C"}}) {
        const auto look = view.tool == tool ? Button::Look::Primary : Button::Look::Plain;
        if (button_at_left(canvas, row, labelled(frame, id, key, look))) {
            wish(frame, [wanted = tool](Workbench& own) {
                own.view.tool = wanted;
                own.view.loose_end.clear();
            });
        }
    }
    if (button_at_right(canvas, row, labelled(frame, "fit"))) {
        wish(frame, [](Workbench& own) { own.view.must_fit = true; });
    }
    for (const auto& [sign, factor] : {std::pair{Icon::Plus, 1.25F}, {Icon::Minus, 0.8F}}) {
        if (button_at_right(canvas, row, {.icon = sign})) {
            wish(frame, [by = factor](Workbench& own) { own.view.zoom *= by; });
        }
    }
    if (button_at_right(canvas, row, labelled(frame, "tidy"))) {
        wish(frame, &Workbench::tidy);
    }
}

std::string advice_for(const Frame& frame, const EditorView& view) {
    constexpr std::array by_tool{"advice-select", "advice-host", "advice-switch", "advice-cable"};
    return view.loose_end.empty() ? words(frame, by_tool.at(number_of(view.tool)))
                                  : words(frame, "advice-plug", {{"name", view.loose_end}});
}

} // namespace

void draw_editor(Frame& frame, Workbench& bench, Rect box) {
    Canvas& canvas = frame.canvas;
    card(canvas, box);
    draw_board_tools(frame, bench.view, box.cut_top(control_height + 10).inset(6, 5));
    canvas.fill(box.cut_top(1), colour::rule);
    Rect foot = box.cut_bottom(control_height + 18).inset(card_margin, 0);
    canvas.fill(box.cut_bottom(1), colour::rule);
    const auto advise = [&](Rect& page) {
        paragraph(canvas, page, advice_for(frame, bench.view), {Face::Small, colour::faint_ink});
    };
    foot.cut_top((foot.height - height_of(foot.width, advise)) / 2);
    advise(foot);
    Board(frame, bench, box.inset(1, 0)).draw();
}

} // namespace rdmalab::gui
