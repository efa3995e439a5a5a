// A step's measurements, or its traffic against time.

#include "gui/fabric/parts.hpp"
#include "views/panels/traffic/traffic_plots.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

constexpr float plot_text_size = 12;

void draw_plot_text(Canvas& canvas, const views::PlotText& text, Pen pen = faint_pen) {
    const float width = canvas.width_of(text.text, pen.face);
    const float before = width * static_cast<float>(number_of(text.anchor)) / 2;
    canvas.text({text.at.x - before, text.at.y - 8, width, 16}, text.text, pen);
}

void draw_axes(Canvas& canvas, const views::Plot& plot, const views::PlotLayout& layout) {
    const Rect frame = layout.frame;
    for (const views::Tick& tick : layout.y_ticks) {
        canvas.fill({frame.x, tick.position, frame.width, 1}, tint(Tone::Plain));
        draw_plot_text(canvas, tick.label);
    }
    for (views::Tick tick : layout.x_ticks) {
        tick.label.at.y += 2.5F; // Clear of the other axis's lowest label.
        if (plot.x.categories.empty()) {
            canvas.fill({tick.position, frame.y, 1, frame.height}, tint(Tone::Plain));
        }
        draw_plot_text(canvas, tick.label);
    }
    canvas.fill({frame.x, frame.bottom(), frame.width, 1}, colour::wire);
    draw_plot_text(canvas, layout.x_label, {Face::Label});
    draw_plot_text(canvas, layout.y_label, {Face::Label});
    for (std::size_t at = 0; at < layout.series.size() && layout.series.size() > 1; ++at) {
        const views::SeriesStyle style = views::style_of_series(plot.series[at].style.value_or(at));
        canvas.polygon(views::outline_of(style.marker, layout.series[at].swatch, 4),
                       views::series_colour(plot.series[at].style.value_or(at)));
        draw_plot_text(canvas, layout.series[at].name, {Face::Small});
    }
}

/// Above the bar, rounded further if it is wider than that.
void draw_bar_value(Canvas& canvas, Rect bar, double value, const std::string& exact) {
    for (const std::string& words :
         {exact, views::rounded_text(value), value >= 10 ? fmt::format("{:.0f}", value) : exact}) {
        if (canvas.width_of(words, Face::Small) <= bar.width + 0.5F) {
            draw_plot_text(canvas, {words, {bar.centre().x, bar.y - 8}, views::Anchor::Middle},
                           {Face::Small});
            return;
        }
    }
}

void draw_series(Canvas& canvas, const views::Plot& plot, const views::PlotLayout& layout,
                 std::size_t index) {
    constexpr std::size_t most_markers = 16;
    const views::PlacedSeries& series = layout.series[index];
    const views::SeriesStyle style =
        views::style_of_series(plot.series[index].style.value_or(index));
    const Colour own = views::series_colour(plot.series[index].style.value_or(index));
    if (series.bars.empty()) {
        canvas.path(series.points, own, 2);
    }
    const std::size_t stride = series.points.size() / most_markers + 1;
    const float reach = std::min(12.0F, layout.frame.width / as_length(series.points.size()));
    const Point pointer = canvas.pointer();
    for (std::size_t at = 0; at < series.points.size(); ++at) {
        const Point point = series.points[at];
        const auto value = [&] { return views::value_text(plot.y, series.data[at].y); };
        if (!series.bars.empty()) {
            canvas.fill(series.bars[at].inset(0.5F, 0), own);
            draw_bar_value(canvas, series.bars[at], series.data[at].y, value());
        } else if ((at + index) % stride == 0) { // Out of step, so that equal series all show.
            canvas.polygon(views::outline_of(style.marker, point, 3.5F), own);
        }
        const Rect target = series.bars.empty() ? Rect::around(point, reach, 14) : series.bars[at];
        if (target.contains(pointer)) {
            canvas.hint(target,
                        fmt::format("{}: {} {}", plot.series[index].name, value(), plot.y.unit));
        }
    }
}

/// Its lines end at the cursor, and a click moves the cursor.
void draw_against_time(Frame& frame, const Walkthrough& walk, const views::TrafficPlots& all,
                       const views::Plot& plot, Rect box) {
    Canvas& canvas = frame.canvas;
    const views::PlotLayout layout = views::lay_out(plot, box, plot_text_size);
    draw_axes(canvas, plot, layout);
    if (layout.x_ticks.size() < 2) {
        return;
    }
    const views::Tick& first = layout.x_ticks.front();
    const views::Tick& last = layout.x_ticks.back();
    const double pitch = (last.position - first.position) / (last.value - first.value);
    const Rect area = layout.frame;
    const float cursor = std::clamp(
        first.position + static_cast<float>((all.x_of(walk.fabric().time()) - first.value) * pitch),
        area.x, area.right());
    const bool is_over = walk.player().at_end_of_step();
    Rect past = area.inset(-5, -5);
    past.width = is_over ? past.width : cursor - past.x;
    canvas.clip(past, [&] {
        for (std::size_t series = 0; series < plot.series.size(); ++series) {
            draw_series(canvas, plot, layout, series);
        }
    });
    if (!is_over) {
        canvas.fill({cursor - 1, area.y, 2, area.height}, colour::amber);
    }
    if (const auto held = canvas.dragged(area)) {
        frame.later([time = all.time_at(first.value + (held->x - first.position) / pitch)](
                        Session& session) { session.walkthrough()->go_to_time(time); });
    }
}

void draw_plot_choice(Frame& frame, Rect row) {
    for (const bool traffic : {false, true}) {
        const bool chosen = frame.session.explorer().plots_traffic() == traffic;
        if (button_at_left(frame.canvas, row,
                           {.label = frame.say(traffic ? "plot.traffic" : "plot.measured"),
                            .look = chosen ? Button::Look::Primary : Button::Look::Plain})) {
            frame.explore([traffic](Explorer& explorer, const Walkthrough&) {
                explorer.plot_traffic(traffic);
            });
        }
    }
}

} // namespace

std::vector<fabric::PortRef> selected_ports(const views::MapSelection& selection,
                                            const views::Cabling& cabling) {
    std::vector<fabric::PortRef> ports;
    if (selection.link) {
        ports = {cabling[*selection.link].a, cabling[*selection.link].b};
    } else if (selection.node) {
        for (const views::Plug& plug : cabling.plugs(*selection.node)) {
            ports.push_back({*selection.node, plug.port});
        }
    }
    return ports;
}

void draw_measurements(Canvas& canvas, const views::Plot& plot, Rect box) {
    box = Rect::around(box.centre(), box.width, std::min(box.height, box.width * 0.9F));
    const views::PlotLayout layout = views::lay_out(plot, box, plot_text_size);
    draw_axes(canvas, plot, layout);
    for (const views::PlacedLevel& level : layout.levels) {
        dashes(canvas, {layout.frame.x, level.y}, {layout.frame.right(), level.y},
               colour::faint_ink);
        draw_plot_text(canvas, level.name);
    }
    for (std::size_t series = 0; series < plot.series.size(); ++series) {
        draw_series(canvas, plot, layout, series);
    }
}

void draw_plots(Frame& frame, Walkthrough& walk, Rect box) {
    const Explorer& explorer = frame.session.explorer();
    const views::TimeSpan span = walk.busy_span();
    const bool has_traffic = span.length() > Duration{};
    if (const auto measured = views::measured_plot(walk, frame.language)) {
        if (has_traffic) {
            draw_plot_choice(frame, box.cut_top(24, 6));
        }
        if (!explorer.plots_traffic()) {
            draw_measurements(frame.canvas, *measured, box);
            return;
        }
    }
    const views::TrafficPlots& all =
        walk.traffic_plots(selected_ports(explorer.selection(), walk.cabling()), frame.language);
    if (all.plots.empty()) {
        paragraph(frame.canvas, box,
                  frame.say(walk.traffic().has_gaps(span) ? "traffic.unrecorded" : "plot.none"),
                  faint_pen);
        return;
    }
    frame.canvas.text(box.cut_bottom(18), frame.say("plot.how"), faint_pen);
    const float each = box.height / as_length(all.plots.size());
    for (const views::Plot& plot : all.plots) {
        draw_against_time(frame, walk, all, plot, box.cut_top(each - 6, 6));
    }
}

} // namespace rdmalab::gui
