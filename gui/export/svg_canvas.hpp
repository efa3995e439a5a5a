#pragma once

#include "gui/drawing/canvas.hpp"

namespace rdmalab::gui {

/// The colours of all the pictures in one page, as CSS classes that follow the reader's theme.
class ColourClasses {
public:
    /// `property` is "fill" or "stroke".
    std::string class_of(std::string_view property, Colour colour);
    std::string rules(views::Theme theme) const;

private:
    std::vector<std::pair<std::string, Colour>> uses_;
};

/// What a panel draws, as the elements of an SVG picture. It has no pointer and needs no fonts.
class SvgCanvas final : public Canvas {
public:
    /// Without `classes`, the colours are the light theme's, and stand in the elements.
    explicit SvgCanvas(ColourClasses* classes) : classes_(classes) {}

    std::string finish();
    /// By how much the latest page that scrolls was higher than its box. Negative if it was lower.
    float overflow() const { return overflow_; }

    bool is_picture() const override { return true; }
    void fill(Rect box, Colour colour, float radius = 0) override;
    void outline(Rect box, Colour colour, float radius = 0, float thickness = 1) override;
    void line(Point from, Point to, Colour colour, float thickness = 1) override;
    void triangle(Point a, Point b, Point c, Colour colour) override;
    void path(std::span<const Point> points, Colour colour, float thickness) override;
    void polygon(std::span<const Point> corners, Colour colour) override;
    void clip(Rect box, const std::function<void()>& draw) override;
    float width_of(std::string_view text, Face face) override;
    float text(Rect box, std::string_view text, Pen pen) override;
    void scroll(const std::string& name, Rect box, float margin,
                const std::function<void(Rect&)>& draw) override;
    Rect view() const override { return view_; }

private:
    std::string paint(std::string_view property, Colour colour);
    /// Texts that follow each other in one style share a group, which halves a picture's size.
    void set_text_style(std::string attributes);

    ColourClasses* classes_;
    Rect view_{0, 0, 1e6F, 1e6F};
    float overflow_ = 0;
    std::string text_style_;
    std::string elements_;
};

} // namespace rdmalab::gui
