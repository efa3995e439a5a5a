#include "gui/fabric/map_style.hpp"

#include "views/panels/fabric/fabric_words.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using Rank = Stroke::Rank;
using views::LinkMark;

/// Acknowledgements alone stay below this share.
constexpr double worth_telling = 0.03;

const Stroke down_stroke{strong(Tone::Bad), 2, Rank::Trouble, true};
const Stroke deadlock_stroke{colour::deadlock, 6, Rank::Trouble};
const Stroke degraded_stroke{strong(Tone::Busy), 2.5F, Rank::Route};
const Stroke waking_stroke{colour::amber, 1.5F, Rank::Plain, true};
const Stroke route_stroke{strong(Tone::Accent), 4, Rank::Route};

/// What colour tells in this view.
double heat_of(const views::PortLoad& load, Workspace workspace) {
    return workspace == Workspace::Load ? load.share : load.stalled;
}

/// Which of the link's two directions is the hotter.
std::size_t hotter_end(const LinkMark& mark, Workspace workspace) {
    const auto& [a, b] = mark.loads;
    const double lead = heat_of(b, workspace) - heat_of(a, workspace);
    return lead > 0 || (lead == 0 && b.share > a.share) ? 1 : 0;
}

Rank rank_of_load(const views::PortLoad& load) {
    return load.share + load.stalled < worth_telling ? Rank::Plain : Rank::Traffic;
}

/// Null unless the view shows traffic, and the link has some.
const views::PortLoad* shown_load(const LinkMark& mark, Workspace workspace) {
    if (!shows_traffic(workspace)) {
        return nullptr;
    }
    const views::PortLoad& load = mark.loads[hotter_end(mark, workspace)];
    return load.share > 0 || load.stalled > 0 ? &load : nullptr;
}

/// Where colour tells of stalls, a link that is full and does not stall is their cause.
bool is_full(const views::PortLoad& load, Workspace workspace) {
    constexpr double nearly_full = 0.9;
    return workspace == Workspace::Credits && load.stalled < worth_telling &&
           load.share > nearly_full;
}

Stroke traffic_stroke(const views::PortLoad& load, Workspace workspace) {
    const double share = heat_of(load, workspace);
    return {.colour = heat(share),
            .thickness = is_full(load, workspace) ? 5 : 2 + 3 * static_cast<float>(share),
            .rank = rank_of_load(load),
            .sender = load.port,
            .heat = share};
}

/// Entries from left to right, and on in the next row when one is full.
class Legend {
public:
    Legend(Frame& frame, Rect& page) : frame_(frame), page_(page) {}

    /// Returns the room for its picture.
    Rect add(float width, std::string_view id) {
        const std::string words = frame_.say(id);
        const float text_width = frame_.canvas.width_of(words, Face::Small);
        if (width + 5 + text_width > row_.width) {
            row_ = page_.cut_top(19);
        }
        const Rect picture = row_.cut_left(width, 5);
        frame_.canvas.text(row_.cut_left(text_width, 14), words, faint_pen);
        return picture;
    }

    void add_stroke(const Stroke& stroke, std::string_view id) {
        const Rect room = add(20, id);
        const float y = room.centre().y;
        draw_stroke(frame_.canvas, std::array{Point{room.x, y}, Point{room.right(), y}}, stroke);
    }

    void add_heat(std::string_view id) {
        constexpr std::size_t shades = 30;
        Canvas& canvas = frame_.canvas;
        Rect room = add(152, id);
        canvas.text(room.cut_left(22, 2), "0%", faint_pen);
        canvas.text(room.cut_right(35, 3), "100%", faint_pen);
        room = Rect::around(room.centre(), room.width, 9);
        const float each = room.width / shades;
        for (std::size_t shade = 0; shade < shades; ++shade) {
            canvas.fill(room.cut_left(each), heat(static_cast<double>(shade) / (shades - 1)));
        }
    }

    void add_rings(std::size_t furthest) {
        constexpr std::size_t most_shown = 10;
        const std::size_t count = std::min(furthest + 1, most_shown);
        Rect room = add(as_length(count) * 18, "legend.hops");
        for (std::size_t hops = 0; hops < count; ++hops) {
            const Rect cell = room.cut_left(16, 2).inset(0, 1);
            frame_.canvas.fill(cell, ring_colour(hops), 3);
            frame_.canvas.text(
                cell, std::to_string(hops),
                {Face::Small, hops < 3 ? colour::paper : colour::ink, Align::Centre});
        }
    }

private:
    Frame& frame_;
    Rect& page_;
    Rect row_{};
};

} // namespace

Stroke stroke_of(const views::MapMarks& marks, LinkId link, Workspace workspace) {
    const LinkMark& mark = marks[link];
    const auto directed = [](Stroke stroke, fabric::PortRef sender) {
        stroke.sender = sender;
        return stroke;
    };
    if (!mark.status.up()) {
        return down_stroke;
    }
    if (mark.in_deadlock) {
        return directed(deadlock_stroke, *mark.in_deadlock);
    }
    if (const views::PortLoad* load = shown_load(mark, workspace)) {
        return traffic_stroke(*load, workspace);
    }
    if (mark.on_route) {
        return directed(route_stroke, *mark.on_route);
    }
    if (mark.status.degraded_from) {
        return degraded_stroke;
    }
    if (mark.status.state != PortState::Active) {
        return waking_stroke;
    }
    if (mark.stands_out) {
        return {colour::faint_ink, 1.5F, Rank::Chosen};
    }
    return {marks.focused || shows_traffic(workspace) ? colour::rule : colour::wire};
}

Rank rank_of(const LinkMark& mark, Workspace workspace) {
    if (!mark.status.up() || mark.in_deadlock) {
        return Rank::Trouble;
    }
    if (const views::PortLoad* load = shown_load(mark, workspace)) {
        return rank_of_load(*load);
    }
    if (mark.on_route || mark.status.degraded_from) {
        return Rank::Route;
    }
    return mark.stands_out && mark.status.state == PortState::Active ? Rank::Chosen : Rank::Plain;
}

std::string label_of(const views::MapMarks& marks, LinkId link, const Stroke& stroke,
                     Workspace workspace, Language language) {
    constexpr std::size_t few_links = 8;
    const LinkMark& mark = marks[link];
    std::string label = stroke.heat >= worth_telling ? views::percent_text(stroke.heat) : "";
    if (stroke.is_counter) {
        return label;
    }
    if (stroke.rank == Rank::Traffic && is_full(*shown_load(mark, workspace), workspace)) {
        label = views::text("gui.map.full", language);
    }
    const views::LinkStatus& status = mark.status;
    const bool is_active = status.up() && status.state == PortState::Active;
    const bool is_few = marks.links.size() <= few_links;
    const bool is_odd = is_active && (status.degraded_from ||
                                      std::ranges::count(marks.rare_rates, status.rate) > 0);
    if (!status.up() || is_odd || (is_few && (!is_active || workspace == Workspace::Map))) {
        label += (label.empty() ? "" : " · ") + views::link_label(status, language);
    }
    return label;
}

std::optional<Stroke> counter_stroke_of(const LinkMark& mark, Workspace workspace) {
    const views::PortLoad& load = mark.loads[1 - hotter_end(mark, workspace)];
    if (!shows_traffic(workspace) || !mark.status.up() || mark.in_deadlock ||
        heat_of(load, workspace) < worth_telling) {
        return std::nullopt;
    }
    Stroke stroke = traffic_stroke(load, workspace);
    stroke.is_counter = true;
    return stroke;
}

void draw_stroke(Canvas& canvas, std::span<const Point> path, const Stroke& stroke) {
    if (stroke.dashed && path.size() == 2) {
        dashes(canvas, path[0], path[1], stroke.colour, stroke.thickness);
    } else if (stroke.dashed) {
        for (std::size_t at = 1; at < path.size(); at += 2) {
            canvas.line(path[at - 1], path[at], stroke.colour, stroke.thickness);
        }
    } else {
        canvas.path(path, stroke.colour, stroke.thickness);
    }
}

void draw_legend(Frame& frame, const views::MapMarks& marks, Rect& page) {
    Legend legend(frame, page);
    const Workspace workspace = frame.session.explorer().workspace();
    if (shows_traffic(workspace)) {
        legend.add_heat(
            workspace == Workspace::Load
                ? "legend.load"
                : views::term_for(frame.session.walkthrough()->fabric(), "legend.stall"));
        legend.add_stroke({colour::rule}, marks.has_gaps ? "legend.unrecorded" : "legend.idle");
    } else {
        legend.add_stroke({}, "legend.active");
    }
    if (frame.session.walkthrough()->structure().folds) {
        const Rect count = legend.add(22, "legend.folded").inset(0, 2);
        frame.canvas.fill(count, colour::faint_ink, 3);
        frame.canvas.text(count, "N", {Face::Small, colour::paper, Align::Centre});
    }
    if (marks.furthest) {
        legend.add_rings(*marks.furthest);
    }
    for (const auto& [is_shown, stroke, id] :
         {std::tuple(marks.any.waking, &waking_stroke, "legend.waking"),
          {marks.any.on_route, &route_stroke, "legend.route"},
          {marks.any.degraded, &degraded_stroke, "legend.degraded"},
          {marks.any.down, &down_stroke, "fabric.down"},
          {marks.any.in_deadlock, &deadlock_stroke, "legend.deadlock"}}) {
        if (is_shown) {
            legend.add_stroke(*stroke, id);
        }
    }
}

} // namespace rdmalab::gui
