#include "views/drawing/plot.hpp"

#include "views/drawing/plot_scale.hpp"
#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

namespace rdmalab::views {
namespace {

/// Of a column of sans-serif text, for each unit of its height. It errs on the wide side.
constexpr float plot_column_width = 0.58F;
constexpr float plot_line_height = 1.5F;

float plot_text_width(std::string_view text, float size) {
    return as_length(columns_of(text)) * size * plot_column_width;
}

std::string cut_to_fit(std::string_view given, float size, float width) {
    std::string whole = printable(given);
    if (plot_text_width(whole, size) <= width) {
        return whole;
    }
    std::string kept;
    for (std::string_view rest = whole; !rest.empty();) {
        pop_character(rest);
        const std::string longer = whole.substr(0, whole.size() - rest.size()) + "...";
        if (plot_text_width(longer, size) > width) {
            break;
        }
        kept = longer;
    }
    return kept;
}

std::string axis_title(const Axis& axis) {
    return axis.unit.empty() ? axis.label : axis.label + " (" + axis.unit + ")";
}

/// Puts text into a line that is cut off the top of `area`. Empty text takes no room.
PlotText top_line(Rect& area, std::string_view text, float size) {
    if (text.empty()) {
        return {};
    }
    const Rect line = area.cut_top(size * plot_line_height);
    return {cut_to_fit(text, size, line.width), {line.x, line.centre().y}, Anchor::Start, size};
}

/// In rows along the top of `area`.
void place_legend(const Plot& plot, Rect& area, float size, std::vector<PlacedSeries>& placed) {
    Rect row{};
    for (std::size_t i = 0; i < placed.size(); ++i) {
        const float lead = 1.3F * size;
        const std::string name = cut_to_fit(plot.series[i].name, size, area.width - lead);
        const float width = lead + plot_text_width(name, size);
        if (width > row.width) {
            row = area.cut_top(size * plot_line_height);
        }
        const Rect entry = row.cut_left(width, 1.5F * size);
        placed[i].swatch = {entry.x + size / 2, entry.centre().y};
        placed[i].name = {name, {entry.x + lead, entry.centre().y}, Anchor::Start, size};
    }
}

std::vector<double> coordinates(const Plot& plot, double Datum::* which) {
    std::vector<double> values;
    for (const Series& series : plot.series) {
        for (const Datum& datum : series.data) {
            values.push_back(datum.*which);
        }
    }
    return values;
}

float widest_label(const Axis& axis, const Ruler& ruler, float size) {
    float widest = size;
    for (const double value : ruler.ticks()) {
        widest = std::max(widest, plot_text_width(value_text(axis, value), size));
    }
    return widest;
}

std::size_t how_many_fit(float each, float room) {
    return static_cast<std::size_t>(std::clamp(room / each, 1.0F, 16.0F));
}

/// Turns values into places in the frame.
struct Projection {
    Rect frame;
    const Ruler& across;
    const Ruler& up;

    float x(double value) const { return frame.x + across.share_of(value) * frame.width; }
    float y(double value) const { return frame.bottom() - up.share_of(value) * frame.height; }
};

PlotText bar_value(Rect bar, double value, float size) {
    const std::string words = rounded_text(value);
    const float fitting = std::min(size, 0.92F * bar.width / plot_text_width(words, 1));
    return {fitting < 0.7F * size ? "" : words,
            {bar.centre().x, bar.y - 0.7F * size},
            Anchor::Middle,
            fitting};
}

void place_data(const Plot& plot, const Projection& to, std::vector<PlacedSeries>& placed) {
    const std::size_t groups = plot.x.categories.size();
    for (std::size_t i = 0; i < placed.size(); ++i) {
        for (const Datum& datum : plot.series[i].data) {
            const bool is_named = datum.x >= 0 && datum.x + 1 <= static_cast<double>(groups);
            if (!to.across.can_place(datum.x) || !to.up.can_place(datum.y) ||
                (groups > 0 && !is_named)) {
                continue;
            }
            Point point{to.x(datum.x), to.y(datum.y)};
            if (groups > 0) {
                const float width =
                    to.frame.width * std::min(0.7F / as_length(groups * placed.size()), 0.15F);
                const float base =
                    std::clamp(to.y(std::max(0.0, to.up.low())), to.frame.y, to.frame.bottom());
                point.x += width * (as_length(i) - as_length(placed.size() - 1) / 2);
                placed[i].bars.push_back({point.x - width / 2, std::min(point.y, base), width,
                                          std::abs(base - point.y)});
            }
            placed[i].points.push_back(point);
            placed[i].data.push_back(datum);
        }
    }
}

} // namespace

SeriesStyle style_of_series(std::size_t index, Theme theme) {
    constexpr std::array markers{Marker::Circle, Marker::Square, Marker::Triangle, Marker::Diamond};
    return {series_colour(index).rgb(theme), markers.at(index % markers.size())};
}

std::vector<Point> outline_of(Marker marker, Point centre, float radius) {
    const auto polygon = [&](std::size_t corners, float first_turn, float stretch) {
        std::vector<Point> outline;
        for (std::size_t i = 0; i < corners; ++i) {
            const float turn = first_turn + as_length(i) / as_length(corners);
            const float angle = 2 * std::numbers::pi_v<float> * turn;
            outline.push_back(centre + Point{std::sin(angle), -std::cos(angle)} * radius * stretch);
        }
        return outline;
    };
    // Stretched so that all look equally heavy.
    switch (marker) {
    case Marker::Square: return polygon(4, 0.125F, 1.25F);
    case Marker::Triangle: return polygon(3, 0, 1.4F);
    case Marker::Diamond: return polygon(4, 0, 1.3F);
    case Marker::Circle: break;
    }
    return polygon(16, 0, 1);
}

std::string rounded_text(double value) {
    if (value == 0 || !std::isfinite(value)) {
        return fmt::format("{:.0f}", value);
    }
    const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value) * 1.0005)));
    return fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, 0, 6));
}

PlotLayout lay_out(const Plot& plot, Rect area, float text_size) {
    const float line = text_size * plot_line_height;
    PlotLayout layout{.series = std::vector<PlacedSeries>(plot.series.size())};
    layout.title = top_line(area, plot.title, text_size * 1.35F);
    layout.subtitle = top_line(area, plot.subtitle, text_size * 0.85F);
    if (plot.series.size() > 1) {
        place_legend(plot, area, text_size, layout.series);
    }
    const float small_print = text_size * 0.75F;
    Rect foot = area.cut_bottom(as_length(plot.notes.size()) * small_print * plot_line_height);
    for (const std::string& note : plot.notes) {
        layout.notes.push_back(top_line(foot, note, small_print));
    }
    area.cut_top(text_size / 3);
    layout.y_label = top_line(area, axis_title(plot.y), text_size);
    // A bar that reaches the top has its value above the frame.
    const bool has_bars = !plot.x.categories.empty();
    area.cut_top(text_size * (has_bars ? 1.3F : 0.8F));
    const Rect x_title_line = area.cut_bottom(axis_title(plot.x).empty() ? 0 : line);
    area.cut_bottom(line * 1.1F);
    area.height = std::max(area.height, 1.0F);

    std::vector<double> heights = coordinates(plot, &Datum::y);
    for (const Level& level : plot.levels) {
        heights.push_back(level.y);
    }
    const Ruler up(plot.y, heights, how_many_fit(2.2F * text_size, area.height));
    area.cut_left(widest_label(plot.y, up, text_size), text_size / 2);

    // How many ticks fit depends on their labels, so a first try finds how wide those are.
    const std::vector<double> places = coordinates(plot, &Datum::x);
    const float label_width =
        has_bars ? 2 * text_size : widest_label(plot.x, Ruler(plot.x, places, 16), text_size);
    area.cut_right(has_bars ? 0 : label_width / 2);
    area.width = std::max(area.width, 1.0F);
    const Ruler across(plot.x, places, how_many_fit(label_width + text_size / 2, area.width));

    layout.frame = area;
    const Projection to{area, across, up};
    layout.x_label = {cut_to_fit(axis_title(plot.x), text_size, area.width),
                      {area.centre().x, x_title_line.centre().y},
                      Anchor::Middle,
                      text_size};
    for (const double value : across.ticks()) {
        std::string text = value_text(plot.x, value);
        if (has_bars) {
            text = cut_to_fit(text, text_size, area.width / as_length(across.ticks().size()));
        }
        const Point at{to.x(value), area.bottom() + line * 0.65F};
        layout.x_ticks.push_back({value, at.x, {text, at, Anchor::Middle, text_size}});
    }
    for (const double value : up.ticks()) {
        const Point at{area.x - text_size / 2, to.y(value)};
        layout.y_ticks.push_back(
            {value, at.y, {value_text(plot.y, value), at, Anchor::End, text_size}});
    }
    place_data(plot, to, layout.series);
    for (PlacedSeries& series : layout.series) {
        for (std::size_t i = 0; i < series.bars.size(); ++i) {
            series.values.push_back(bar_value(series.bars[i], series.data[i].y, text_size));
        }
    }
    for (const Level& level : plot.levels) {
        if (up.can_place(level.y)) {
            const float size = text_size * 0.85F;
            const Point at{area.x + size / 2, to.y(level.y) + size};
            layout.levels.push_back(
                {to.y(level.y),
                 {cut_to_fit(level.name, size, area.width - size), at, Anchor::Start, size}});
        }
    }
    return layout;
}

} // namespace rdmalab::views
