#pragma once

// A plot, and where each of its pieces goes. The SVG writer and the GUI draw the same layout.

#include "core/base/bytes.hpp"
#include "views/drawing/geometry.hpp"
#include "views/drawing/palette.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rdmalab::views {

enum class Scale : std::uint8_t {
    Linear,
    /// Ticks at powers of ten.
    Log,
    /// Ticks at powers of two, as suits counts.
    Log2,
    /// The same, written as "64", "4 KiB" and "8 MiB".
    Bytes,
};

struct Axis {
    std::string label{};
    /// As "Gb/s". It follows the label in brackets.
    std::string unit{};
    Scale scale = Scale::Linear;
    /// Whether a linear axis includes zero, whatever the data are.
    bool from_zero = true;
    /// Only across: names in place of numbers. Name N stands at x = N, and the series become bars.
    std::vector<std::string> categories{};
};

struct Datum {
    double x = 0;
    double y = 0;
};

struct Series {
    std::string name{};
    /// Those that cannot be placed, as NaN or zero on a logarithmic axis, are left out.
    std::vector<Datum> data{};
    /// For `style_of_series`, where a thing keeps its look from plot to plot. None for its place.
    std::optional<std::size_t> style{};
};

/// A dashed line across the plot, as for a link's rate.
struct Level {
    std::string name{};
    double y = 0;
};

/// Its texts are in the reader's language already.
struct Plot {
    std::string title{};
    std::string subtitle{};
    Axis x{};
    Axis y{};
    std::vector<Series> series{};
    std::vector<Level> levels{};
    /// Lines of small print under it.
    std::vector<std::string> notes{};
};

enum class Marker : std::uint8_t { Circle, Square, Triangle, Diamond };

/// Series differ in marker as well as in colour, and the colours stay apart for colour-blind eyes.
struct SeriesStyle {
    std::uint32_t rgb = 0;
    Marker marker = Marker::Circle;
};

SeriesStyle style_of_series(std::size_t index, Theme theme = Theme::Light);

/// The corners of a marker, clockwise. A circle has many.
std::vector<Point> outline_of(Marker marker, Point centre, float radius);

enum class Anchor : std::uint8_t { Start, Middle, End };

struct PlotText {
    std::string text{};
    /// Halfway up the text, and at its start, middle or end.
    Point at{};
    Anchor anchor = Anchor::Start;
    float size = 0;
};

/// A grid line across the frame, at `position` along its axis. A category has no line.
struct Tick {
    double value = 0;
    float position = 0;
    PlotText label{};
};

struct PlacedSeries {
    /// Joined by a line, each with a marker; or else the tops of `bars`.
    std::vector<Point> points{};
    std::vector<Rect> bars{};
    /// Above each bar, its value. Empty where the bar is too narrow for it.
    std::vector<PlotText> values{};
    /// What each point stands for.
    std::vector<Datum> data{};
    /// Its line in the legend, with the marker at `swatch`. Empty if it is the only series.
    PlotText name{};
    Point swatch{};
};

struct PlacedLevel {
    float y = 0;
    PlotText name{};
};

/// Every text in it is horizontal. One that would not fit is cut short.
struct PlotLayout {
    Rect frame{};
    PlotText title{};
    PlotText subtitle{};
    PlotText x_label{};
    PlotText y_label{};
    std::vector<Tick> x_ticks{};
    std::vector<Tick> y_ticks{};
    /// One for each of the plot's series, in order.
    std::vector<PlacedSeries> series{};
    std::vector<PlacedLevel> levels{};
    std::vector<PlotText> notes{};
};

/// `text_size` is the height of ordinary text.
PlotLayout lay_out(const Plot& plot, Rect area, float text_size);

/// A value as the axis would write it, as for a tooltip: "4 KiB", or "96.6" without the unit.
std::string value_text(const Axis& axis, double value);

/// About three significant digits, and never an exponent: "0.0412", "96.6", "2048".
std::string rounded_text(double value);

/// A 16:9 picture for slides.
std::string to_svg(const Plot& plot);

} // namespace rdmalab::views
