#pragma once

#include "gui/window/screen.hpp"
#include "tests/gui/runs.hpp"

namespace rdmalab::test {

/// Reads the screen, clicks and types, with whole frames and no display. Only one at a time.
class Student {
public:
    explicit Student(const gui::Options& options, gui::Programs programs = {});

    gui::Session& session() { return session_; }
    views::Walkthrough& walk() { return *session_.walkthrough(); }
    gui::Screen& screen() { return screen_; }

    void resize(gui::Size size);
    /// Makes frames until the screen shows what has been done.
    void look();
    /// Also until the run that was asked for has ended, well or badly, and playing has stopped.
    void wait();
    void go_to(std::string_view step);

    void press(gui::Key key);
    void press(char key) { press(gui::Key{static_cast<char32_t>(key)}); }
    /// Into the field that has the cursor, and then Enter.
    void type(const std::string& text);
    /// Where the screen says just this; the rightmost place, if there are several.
    views::Rect find(std::string_view text);
    void point(views::Point place);
    void click(views::Point place);
    void click(std::string_view text) { click(find(text).centre()); }
    void drag(views::Point from, views::Point to);
    void turn_wheel(float notches);

    /// All that the screen says, with single spaces between the pieces.
    std::string text() const;
    /// Texts that overlap, leave the window, are cut short or are ids without a message.
    std::vector<std::string> blemishes() const;

private:
    void frame(double seconds = 0, std::span<const gui::Key> keys = {});

    gui::Session session_;
    gui::Screen screen_{session_};
    gui::Size size_;
};

} // namespace rdmalab::test
