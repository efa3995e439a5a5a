#pragma once

#include "gui/drawing/canvas.hpp"
#include "gui/drawing/focus.hpp"
#include "gui/window/fonts.hpp"

namespace rdmalab::gui {

struct DrawnText {
    std::string text{};
    /// The part of it that is in view.
    Rect place{};
    /// It ends in an ellipsis, and shows in full under the pointer.
    bool shortened = false;
};

/// Dear ImGui's drawing and input, snapped to whole pixels.
class WindowCanvas final : public Canvas {
public:
    explicit WindowCanvas(Fonts& fonts) : fonts_(&fonts) {}

    /// Draws a frame of Dear ImGui's, in which `draw` gets the whole screen.
    void frame(float scale, const std::function<void(Rect)>& draw);
    void set_theme(Theme theme) { theme_ = theme; }
    /// What the latest frame said, for readers that have no eyes.
    const std::vector<DrawnText>& texts() const { return texts_; }

    void fill(Rect box, Colour colour, float radius = 0) override;
    void outline(Rect box, Colour colour, float radius = 0, float thickness = 1) override;
    void line(Point from, Point to, Colour colour, float thickness = 1) override;
    void triangle(Point a, Point b, Point c, Colour colour) override;
    void path(std::span<const Point> points, Colour colour, float thickness) override;
    void polygon(std::span<const Point> corners, Colour colour) override;
    void clip(Rect box, const std::function<void()>& draw) override;

    float width_of(std::string_view text, Face face) override;
    float text(Rect box, std::string_view text, Pen pen) override;

    bool hovered(Rect box) const override;
    bool clicked(Rect box) override;
    bool pressed(Rect box) override;
    bool entered(Rect box) override;
    Point nudged(Rect box) override;
    void begin_panel() override { focus_.begin_panel(); }
    Focus& focus() { return focus_; }
    std::optional<Point> dragged(Rect box) const override;
    Point drag_step(Rect box) const override;
    bool tapped(Rect box) override;
    float wheel(Rect box) const override;
    Point pointer() const override;
    void set_live(bool live) override { live_ = live; }
    bool is_live() const override { return live_; }

    void hint(Rect box, std::string_view text) override;
    std::string hint() const override { return ignored_pointer_ && !focus_.held() ? "" : hint_; }
    Point attention() const override;

    void term(Rect box, const views::Term& which) override;
    const views::Term* opened_term(Language language) override;
    /// For when the student turns to the keyboard.
    void hide_hints_until_pointer_moves() { ignored_pointer_ = pointer(); }

    void scroll(const std::string& name, Rect box, float margin,
                const std::function<void(Rect&)>& draw) override;
    void reveal(Rect box, std::uint64_t occasion) override;
    void scroll_by(const std::string& name, float distance) override;
    Rect view() const override { return view_; }

    std::optional<std::string> field(const std::string& name, Rect box, const std::string& value,
                                     bool take_focus) override;
    bool typing() const override { return typing_; }

private:
    struct Scroll {
        float offset = 0;
        float height = 0;
        float page_height = 0;
        bool overflows() const { return page_height > height + 1; }
        std::optional<std::uint64_t> occasion{};
    };

    void find_pointed_term(Rect place, std::string_view text, Face face);
    /// Says whether the box has the focus.
    bool offer(Rect box, Focus::Arrows arrows = Focus::Arrows::None);
    void scroll_bar(Scroll& scroll, Rect box, float page_height);

    Fonts* fonts_;
    float scale_ = 1;
    Theme theme_ = Theme::Light;
    Rect view_{};
    bool live_ = true;
    /// Since the latest press.
    bool click_taken_ = false;
    bool typing_ = false;
    /// In this frame: a click where the pointer is would do something.
    bool pointer_is_claimed_ = false;
    std::optional<std::pair<Rect, const views::Term*>> pointed_term_;
    Focus focus_;
    std::string hint_;
    std::optional<Point> ignored_pointer_;
    std::vector<DrawnText> texts_;
    std::map<std::string, Scroll> scrolls_;
    /// What has been typed into a field that has not yet been left.
    std::map<std::string, std::string> drafts_;
    Scroll* scrolling_ = nullptr;
    std::optional<Rect> to_reveal_;
};

} // namespace rdmalab::gui
