#pragma once

#include "gui/drawing/theme.hpp"
#include "views/drawing/geometry.hpp"
#include "views/glossary.hpp"

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace rdmalab::gui {

using views::as_length;
using views::Point;
using views::Rect;

/// What is drawn up here is only measured.
inline constexpr float far_above_the_screen = -100'000;

enum class Align : std::uint8_t { Left, Centre, Right };

struct Pen {
    Face face = Face::Body;
    Colour colour = colour::ink;
    Align align = Align::Left;
};

/// What panels draw on, measured in points: the window, or a picture that is exported. The input
/// that is given here is a picture's, which has none.
class Canvas {
public:
    virtual ~Canvas() = default;

    /// Buttons and selections are left out of one.
    virtual bool is_picture() const { return false; }

    virtual void fill(Rect box, Colour colour, float radius = 0) = 0;
    virtual void outline(Rect box, Colour colour, float radius = 0, float thickness = 1) = 0;
    virtual void line(Point from, Point to, Colour colour, float thickness = 1) = 0;
    virtual void triangle(Point a, Point b, Point c, Colour colour) = 0;
    virtual void path(std::span<const Point> points, Colour colour, float thickness) = 0;
    /// Of a convex shape, clockwise.
    virtual void polygon(std::span<const Point> corners, Colour colour) = 0;
    /// What `draw` draws shows only within the box.
    virtual void clip(Rect box, const std::function<void()>& draw) = 0;

    virtual float width_of(std::string_view text, Face face) = 0;
    /// One line, in the middle of the box's height, shortened if it is too wide. Returns its width.
    virtual float text(Rect box, std::string_view text, Pen pen) = 0;

    virtual bool hovered(Rect /*box*/) const { return false; }
    /// By the pointer or by the keyboard.
    virtual bool clicked(Rect /*box*/) { return false; }
    /// By the pointer, which shows that it can be. A click goes to the first box that asks for it.
    virtual bool pressed(Rect /*box*/) { return false; }
    /// By Enter. Tab stops at the box.
    virtual bool entered(Rect /*box*/) { return false; }
    /// Tab stops at the box. Returns how often the arrow keys were pressed there.
    virtual Point nudged(Rect /*box*/) { return {}; }
    /// F6 goes from panel to panel.
    virtual void begin_panel() {}
    /// Where the pointer is, while a press that began in the box lasts.
    virtual std::optional<Point> dragged(Rect /*box*/) const { return {}; }
    /// How far such a press has moved since the last frame.
    virtual Point drag_step(Rect /*box*/) const { return {}; }
    /// For what can be dragged too: a press in the box has ended where it began.
    virtual bool tapped(Rect /*box*/) { return false; }
    /// The notches by which the wheel has turned over the box.
    virtual float wheel(Rect /*box*/) const { return {}; }
    virtual Point pointer() const { return {}; }
    /// What is drawn from now on does, or does not, answer the pointer.
    virtual void set_live(bool /*live*/) {}
    virtual bool is_live() const { return false; }

    /// To be shown while the pointer is over the box.
    virtual void hint(Rect /*box*/, std::string_view /*text*/) {}
    virtual std::string hint() const { return {}; }
    /// The pointer's place, or while the keyboard is in use the focus's.
    virtual Point attention() const { return {}; }

    /// A term of the glossary is written in the box. `text` finds those that it draws by itself.
    virtual void term(Rect /*box*/, const views::Term& /*which*/) {}
    /// Once all is drawn: marks and explains the term under the pointer, and returns it if it was
    /// clicked. Where a click does something else, it takes the right button.
    virtual const views::Term* opened_term(Language /*language*/) { return nullptr; }

    /// `draw` cuts what it needs off the top of an endless page, of which `box` shows a part.
    /// The page has a margin at each side, and the scroll bar lies in it.
    virtual void scroll(const std::string& name, Rect box, float margin,
                        const std::function<void(Rect&)>& draw) = 0;
    /// Inside `scroll`: brings the box into view, once for each new `occasion` or layout.
    virtual void reveal(Rect /*box*/, std::uint64_t /*occasion*/) {}
    virtual void scroll_by(const std::string& /*name*/, float /*distance*/) {}
    /// The part of the screen in which drawing now shows.
    virtual Rect view() const = 0;

    /// A line of editable text. Returns what was typed, on Enter or when the student leaves it.
    virtual std::optional<std::string> field(const std::string& /*name*/, Rect /*box*/,
                                             const std::string& /*value*/, bool /*take_focus*/) {
        return {};
    }
    virtual bool typing() const { return false; }

protected:
    /// With an ellipsis.
    std::string shorten(std::string_view text, Face face, float width);
};

} // namespace rdmalab::gui
