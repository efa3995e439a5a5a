#include "views/drawing/plot.hpp"
#include "views/text/markup.hpp"

#include <fmt/core.h>

namespace rdmalab::views {
namespace {

constexpr Rect slide{0, 0, 1280, 720};
constexpr float slide_text_size = 22;
constexpr float slide_marker_radius = 5.5F;
/// Past this many points, markers would hide the line.
constexpr std::size_t most_marked_points = 64;

std::string svg_text(const PlotText& text, std::string_view attributes = R"(fill="#222")") {
    if (text.text.empty()) {
        return {};
    }
    const std::string_view anchor = text.anchor == Anchor::Start    ? "start"
                                    : text.anchor == Anchor::Middle ? "middle"
                                                                    : "end";
    // Slide programs ignore dominant-baseline, so the baseline is worked out here.
    return fmt::format(
        R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.1f}" text-anchor="{}" {}>{}</text>)"
        "\n",
        text.at.x, text.at.y + 0.35F * text.size, text.size, anchor, attributes,
        markup_text(text.text));
}

std::string svg_shape(std::string_view element, const std::vector<Point>& points,
                      std::string_view attributes) {
    std::string list;
    for (const Point point : points) {
        list += fmt::format("{}{:.1f},{:.1f}", list.empty() ? "" : " ", point.x, point.y);
    }
    return fmt::format("<{} points=\"{}\" {}/>\n", element, list, attributes);
}

std::string svg_rect(const Rect& rect, std::string_view attributes) {
    return fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" {}/>\n",
                       rect.x, rect.y, rect.width, rect.height, attributes);
}

std::string svg_series(const PlacedSeries& series, SeriesStyle style, std::size_t index) {
    const std::string fill = fmt::format(R"(fill="#{:06x}")", style.rgb);
    std::string svg;
    for (const Rect& bar : series.bars) {
        svg += svg_rect(bar, fill);
    }
    for (const PlotText& value : series.values) {
        svg += svg_text(value);
    }
    if (series.bars.empty()) {
        svg += svg_shape(
            "polyline", series.points,
            fmt::format(R"(fill="none" stroke="#{:06x}" stroke-width="3" stroke-linejoin="round")",
                        style.rgb));
    }
    if (series.bars.empty() && series.points.size() <= most_marked_points) {
        // Where there are many, the series take turns, so that one does not hide an equal one.
        const std::size_t stride = series.points.size() > most_marked_points / 2 ? 3 : 1;
        for (std::size_t at = index % stride; at < series.points.size(); at += stride) {
            svg += svg_shape(
                "polygon", outline_of(style.marker, series.points[at], slide_marker_radius), fill);
        }
    }
    if (!series.name.text.empty()) {
        svg += svg_shape("polygon", outline_of(style.marker, series.swatch, 8), fill);
    }
    return svg + svg_text(series.name);
}

std::string svg_grid(const PlotLayout& layout, bool has_categories) {
    constexpr std::string_view faint = R"(stroke="#e2e2e2" stroke-width="1")";
    const Rect& frame = layout.frame;
    std::string svg;
    for (const Tick& tick : layout.x_ticks) {
        if (!has_categories) {
            svg += svg_shape("polyline",
                             {{tick.position, frame.y}, {tick.position, frame.bottom()}}, faint);
        }
        svg += svg_text(tick.label);
    }
    for (const Tick& tick : layout.y_ticks) {
        svg += svg_shape("polyline", {{frame.x, tick.position}, {frame.right(), tick.position}},
                         faint);
        svg += svg_text(tick.label);
    }
    return svg +
           svg_shape(
               "polyline",
               {{frame.x, frame.y}, {frame.x, frame.bottom()}, {frame.right(), frame.bottom()}},
               R"(fill="none" stroke="#444" stroke-width="1.5")");
}

} // namespace

std::string to_svg(const Plot& plot) {
    constexpr std::string_view quiet = R"(fill="#555")";
    const PlotLayout layout = lay_out(plot, slide.inset(40, 24), slide_text_size);
    std::string svg =
        fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                    R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" font-family="Helvetica, Arial, )"
                    R"('PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif">)"
                    "\n<title>{2}</title>\n",
                    slide.width, slide.height, markup_text(plot.title));
    svg += svg_rect(slide, R"(fill="#fff")");
    svg += svg_text(layout.title, R"(fill="#111" font-weight="bold")");
    svg += svg_text(layout.subtitle, quiet) + svg_text(layout.x_label) + svg_text(layout.y_label);
    svg += svg_grid(layout, !plot.x.categories.empty());
    for (const PlacedLevel& level : layout.levels) {
        svg += svg_shape("polyline", {{layout.frame.x, level.y}, {layout.frame.right(), level.y}},
                         R"(stroke="#555" stroke-width="2" stroke-dasharray="8 6")");
        svg += svg_text(level.name, quiet);
    }
    for (std::size_t i = 0; i < layout.series.size(); ++i) {
        svg += svg_series(layout.series[i], style_of_series(plot.series[i].style.value_or(i)), i);
    }
    for (const PlotText& note : layout.notes) {
        svg += svg_text(note, quiet);
    }
    return svg + "</svg>\n";
}

} // namespace rdmalab::views
