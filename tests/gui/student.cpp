#include "tests/gui/student.hpp"

#include "gui/window/toolkit.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace rdmalab::test {

namespace toolkit = gui::toolkit;

Student::Student(const gui::Options& options, gui::Programs programs)
    : session_(options, std::move(programs)), size_(options.size.value_or(gui::Size{1280, 720})) {
    toolkit::start_without_window();
    look();
}

void Student::frame(double seconds, std::span<const gui::Key> keys) {
    do {
        screen_.prepare(size_);
        screen_.draw(std::exchange(seconds, 0), std::exchange(keys, {}));
    } while (screen_.incomplete());
}

void Student::resize(gui::Size size) {
    size_ = size;
    look();
}

void Student::look() {
    frame();
    frame();
}

void Student::wait() {
    while (session_.progress() || session_.playing()) {
        std::this_thread::sleep_for(session_.progress() ? 5ms : 0ms);
        session_.update(0.1);
    }
    look();
}

void Student::go_to(std::string_view step) {
    walk().player().go_to_step(step_named(session_.lesson(), step));
    look();
}

void Student::press(gui::Key key) {
    frame(0, std::array{key});
    look();
}

void Student::type(const std::string& text) {
    REQUIRE(screen_.canvas().typing());
    ImGui::GetIO().AddInputCharactersUTF8(text.c_str());
    frame();
    toolkit::set_enter_key(true);
    frame();
    toolkit::set_enter_key(false);
    wait();
}

views::Rect Student::find(std::string_view text) {
    std::optional<views::Rect> found;
    for (const gui::DrawnText& drawn : screen_.canvas().texts()) {
        if (drawn.text == text && (!found || drawn.place.x > found->x)) {
            found = drawn.place;
        }
    }
    REQUIRE_MESSAGE(found.has_value(), std::string(text), " is not in: ", this->text());
    return found.value_or(views::Rect{});
}

void Student::point(views::Point place) {
    toolkit::move_mouse({place.x * screen_.scale(), place.y * screen_.scale()});
    look();
}

void Student::click(views::Point place) {
    point(place);
    for (const bool down : {true, false}) {
        toolkit::set_mouse_button(down);
        frame();
    }
    point({-1, -1});
}

void Student::drag(views::Point from, views::Point to) {
    point(from);
    toolkit::set_mouse_button(true);
    frame();
    point(to);
    toolkit::set_mouse_button(false);
    look();
}

void Student::turn_wheel(float notches) {
    toolkit::turn_wheel(notches);
    look();
}

std::string Student::text() const {
    std::string all;
    for (const gui::DrawnText& drawn : screen_.canvas().texts()) {
        all += trim(drawn.text);
        all += ' ';
    }
    return all;
}

std::vector<std::string> Student::blemishes() const {
    std::vector<std::string> found;
    std::vector<const gui::DrawnText*> texts;
    for (const gui::DrawnText& drawn : screen_.canvas().texts()) {
        texts.push_back(&drawn);
    }
    // From the top down, so that each is compared with its neighbours only.
    std::ranges::sort(texts, {}, [](const gui::DrawnText* drawn) { return drawn->place.y; });
    const float right = static_cast<float>(size_.width) / screen_.scale();
    for (auto at = texts.begin(); at != texts.end(); ++at) {
        const gui::DrawnText* one = *at;
        if (one->shortened || one->place.x < 0 || one->place.right() > right) {
            found.push_back("cut: " + one->text);
        }
        if (one->text.starts_with("gui.")) {
            found.push_back("no message: " + one->text);
        }
        const views::Rect ink = one->place.inset(0.6F, 2);
        for (auto other = at + 1; other != texts.end() && (*other)->place.y < ink.bottom();
             ++other) {
            if (ink.height > 0 && (*other)->place.overlaps(ink)) {
                found.push_back(fmt::format("overlap: {} and {}", one->text, (*other)->text));
            }
        }
    }
    return found;
}

} // namespace rdmalab::test
