#include "gui/export/svg_canvas.hpp"

#include "views/text/markup.hpp"
#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

namespace rdmalab::gui {
namespace {

// The advances of Inter's characters from ' ' to '~', in hundredths of an em. Helvetica and Arial,
// which stand in for it elsewhere, are a little narrower.
using Advances = std::array<std::uint8_t, 95>;
constexpr Advances regular_advances{
    28, 28, 40, 63, 64, 81, 64, 22, 36, 36, 50, 66, 28, 46, 28, 36, 62, 46, 61, 64, 64, 61, 62, 57,
    62, 62, 28, 28, 66, 66, 66, 51, 94, 68, 65, 73, 72, 60, 59, 74, 74, 26, 54, 65, 56, 89, 75, 76,
    63, 76, 64, 64, 64, 74, 68, 95, 64, 66, 62, 36, 36, 36, 47, 45, 50, 56, 62, 56, 62, 58, 36, 61,
    59, 24, 24, 54, 24, 87, 59, 60, 61, 61, 37, 52, 36, 58, 56, 81, 54, 56, 54, 36, 33, 36, 66};
constexpr Advances bold_advances{25,  31, 40, 64, 65, 84, 66, 21,  39, 39, 54, 67, 30, 47, 29, 38,
                                 67,  48, 62, 65, 67, 63, 65, 59,  65, 65, 29, 30, 67, 67, 67, 54,
                                 100, 72, 66, 74, 72, 61, 59, 75,  74, 27, 56, 68, 57, 91, 74, 77,
                                 64,  78, 65, 65, 66, 73, 72, 101, 69, 70, 65, 39, 38, 39, 48, 47,
                                 50,  57, 63, 58, 63, 59, 38, 63,  61, 26, 26, 57, 26, 90, 61, 61,
                                 62,  62, 40, 55, 38, 61, 58, 84,  56, 58, 56, 39, 36, 39, 67};

struct Lettering {
    float em;
    /// Null if all characters are equally wide.
    const Advances* advances;
    std::string_view attributes;
};

Lettering lettering_of(Face face) {
    switch (face) {
    case Face::Small: return {12, &regular_advances, ""};
    case Face::Label: return {12, &bold_advances, R"( font-weight="600")"};
    case Face::Strong: return {14, &bold_advances, R"( font-weight="600")"};
    case Face::Italic: return {14, &regular_advances, R"( font-style="italic")"};
    case Face::Title: return {18, &bold_advances, R"( font-weight="600")"};
    case Face::Code: return {13, nullptr, R"( font-family="monospace")"};
    case Face::SmallCode: return {11.5F, nullptr, R"( font-family="monospace")"};
    case Face::Body: break;
    }
    return {14, &regular_advances, ""};
}

int advance_of(char32_t character, const Advances* advances) {
    if (views::is_wide(character)) {
        return 100;
    }
    if (advances == nullptr) {
        return 60;
    }
    if (character >= U' ' && character <= U'~') {
        return advances->at(character - U' ');
    }
    return character == U'·' ? 29 : 85;
}

/// To a tenth of a point.
double tidy(float length) {
    return std::round(static_cast<double>(length) * 10) / 10;
}

std::string svg_place(Rect box) {
    return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", tidy(box.x), tidy(box.y),
                       tidy(std::max(box.width, 0.0F)), tidy(std::max(box.height, 0.0F)));
}

std::string svg_corners(Rect box, float radius) {
    radius = std::min({radius, box.width / 2, box.height / 2});
    return radius > 0 ? fmt::format(R"( rx="{}")", tidy(radius)) : "";
}

std::string svg_points(std::span<const Point> points) {
    std::string list;
    for (const Point point : points) {
        list += fmt::format("{}{},{}", list.empty() ? "" : " ", tidy(point.x), tidy(point.y));
    }
    return list;
}

} // namespace

std::string ColourClasses::class_of(std::string_view property, Colour colour) {
    const std::pair use{std::string(property), colour};
    const auto place = std::ranges::find(uses_, use) - uses_.begin();
    if (place == std::ssize(uses_)) {
        uses_.push_back(use);
    }
    return fmt::format("c{}", place);
}

std::string ColourClasses::rules(views::Theme theme) const {
    std::string css;
    for (std::size_t at = 0; at < uses_.size(); ++at) {
        css += fmt::format(".c{}{{{}:#{:06x}}}", at, uses_[at].first, uses_[at].second.rgb(theme));
    }
    return css;
}

std::string SvgCanvas::finish() {
    set_text_style({});
    return std::move(elements_);
}

std::string SvgCanvas::paint(std::string_view property, Colour colour) {
    std::string attributes =
        classes_ != nullptr
            ? fmt::format(R"(class="{}")", classes_->class_of(property, colour))
            : fmt::format(R"({}="#{:06x}")", property, colour.rgb(views::Theme::Light));
    if (colour.alpha() != 0xff) {
        attributes += fmt::format(R"( {}-opacity="{:.2f}")", property, colour.alpha() / 255.0);
    }
    return attributes;
}

void SvgCanvas::set_text_style(std::string attributes) {
    if (attributes != text_style_) {
        elements_ += text_style_.empty() ? "" : "</g>\n";
        elements_ += attributes.empty() ? "" : "<g " + attributes + ">";
        text_style_ = std::move(attributes);
    }
}

void SvgCanvas::fill(Rect box, Colour colour, float radius) {
    if (box.overlaps(view_)) {
        elements_ += fmt::format("<rect {}{} {}/>", svg_place(box), svg_corners(box, radius),
                                 paint("fill", colour));
    }
}

void SvgCanvas::outline(Rect box, Colour colour, float radius, float thickness) {
    if (box.overlaps(view_)) {
        box = box.inset(0.5F, 0.5F);
        elements_ +=
            fmt::format(R"(<rect {}{} fill="none" {} stroke-width="{}"/>)", svg_place(box),
                        svg_corners(box, radius), paint("stroke", colour), tidy(thickness));
    }
}

void SvgCanvas::line(Point from, Point to, Colour colour, float thickness) {
    path(std::array{from, to}, colour, thickness);
}

void SvgCanvas::triangle(Point a, Point b, Point c, Colour colour) {
    polygon(std::array{a, b, c}, colour);
}

void SvgCanvas::path(std::span<const Point> points, Colour colour, float thickness) {
    // What is drawn only to be measured lies far above the picture.
    if (std::ranges::any_of(points, [&](Point point) { return point.y >= view_.y; })) {
        elements_ += fmt::format(R"(<polyline points="{}" fill="none" {} stroke-width="{}"/>)",
                                 svg_points(points), paint("stroke", colour), tidy(thickness));
    }
}

void SvgCanvas::polygon(std::span<const Point> corners, Colour colour) {
    if (std::ranges::any_of(corners, [&](Point point) { return point.y >= view_.y; })) {
        elements_ +=
            fmt::format(R"(<polygon points="{}" {}/>)", svg_points(corners), paint("fill", colour));
    }
}

void SvgCanvas::clip(Rect box, const std::function<void()>& draw) {
    if (box.width < 1 || box.height < 1) {
        return;
    }
    // An inner picture clips without needing an id, which would have to be unique in a whole page.
    set_text_style({});
    elements_ += fmt::format(R"(<svg {} viewBox="{} {} {} {}">)", svg_place(box), tidy(box.x),
                             tidy(box.y), tidy(box.width), tidy(box.height));
    const Rect outer = std::exchange(view_, box);
    draw();
    view_ = outer;
    set_text_style({});
    elements_ += "</svg>\n";
}

float SvgCanvas::width_of(std::string_view text, Face face) {
    const Lettering lettering = lettering_of(face);
    const std::string shown = views::printable(text);
    int hundredths = 0;
    for (std::string_view rest = shown; !rest.empty();) {
        hundredths += advance_of(views::pop_character(rest), lettering.advances);
    }
    return lettering.em * static_cast<float>(hundredths) / 100;
}

float SvgCanvas::text(Rect box, std::string_view text, Pen pen) {
    const float whole = width_of(text, pen.face);
    const std::string shown =
        whole > box.width + 0.5F ? shorten(text, pen.face, box.width) : std::string(text);
    const float width = width_of(shown, pen.face);
    const std::size_t spaces = shown.find_first_not_of(' ');
    if (spaces == std::string::npos || box.bottom() <= view_.y || box.y >= view_.bottom()) {
        return width;
    }
    // It is anchored where it is aligned, so that it stays there in a font of another width.
    const auto [x, anchor] =
        pen.align == Align::Left
            ? std::pair(box.x + as_length(spaces) * width_of(" ", pen.face), "")
        : pen.align == Align::Centre ? std::pair(box.centre().x, R"( text-anchor="middle")")
                                     : std::pair(box.right(), R"( text-anchor="end")");
    const Lettering lettering = lettering_of(pen.face);
    set_text_style(fmt::format(R"({} font-size="{}"{}{})", paint("fill", pen.colour), lettering.em,
                               lettering.attributes, anchor));
    // Slide programs ignore dominant-baseline, so the baseline is worked out here.
    elements_ += fmt::format(R"(<text x="{}" y="{}">{}</text>)", tidy(x),
                             tidy(box.centre().y + 0.35F * lettering.em),
                             views::markup_text(shown.substr(spaces)));
    return width;
}

void SvgCanvas::scroll(const std::string& /*name*/, Rect box, float margin,
                       const std::function<void(Rect&)>& draw) {
    Rect page = box.inset(margin, 0);
    clip(box, [&] { draw(page); });
    overflow_ = -page.height;
}

} // namespace rdmalab::gui
