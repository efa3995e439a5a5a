#include "gui/dialogs/dialogs.hpp"

#include "gui/export/exporting.hpp"
#include "views/text/unicode.hpp"

#include <algorithm>

namespace rdmalab::gui {

Rect dialog(Frame& frame, Rect screen, Point size, const std::string& id) {
    Canvas& canvas = frame.canvas;
    const Rect whole = veiled_card(canvas, screen, size);
    if (!canvas.hovered(whole) && canvas.pressed(screen)) {
        frame.later(Command::Dismiss);
    }
    Rect box = whole.inset(0, 14);
    Rect title = box.cut_top(28, 12).inset(dialog_margin, 0);
    frame.offer_at_right(title, Command::Dismiss,
                         frame.button_for(Command::Dismiss, frame.say("close")));
    if (id == "lessons" && frame.session.comparison() == nullptr) {
        frame.offer_at_right(title, Command::Compare,
                             frame.button_for(Command::Compare, frame.say("compare.networks")));
    }
    title.cut_left(canvas.text(title, frame.say(id), {Face::Title}), 16);
    canvas.text(title, frame.say(id + ".how"), {Face::Small, colour::faint_ink});
    return box;
}

void draw_filter(Frame& frame, Rect& page, std::string_view prompt) {
    const std::string& typed = frame.session.arrangement().filter;
    Rect box = page.cut_top(28, 8).inset(dialog_margin - 4, 0);
    frame.canvas.outline(box, strong(Tone::Accent), 5, 2);
    box = box.inset(9, 5);
    box.cut_left(frame.canvas.text(box, typed, {}), 1);
    frame.canvas.fill(box.cut_left(1, 3), colour::ink);
    frame.canvas.text(box, typed.empty() ? prompt : "", {Face::Body, colour::faint_ink});
}

bool choice_row(Frame& frame, Rect row, std::size_t index) {
    Canvas& canvas = frame.canvas;
    row = row.inset(-4, 0);
    if (index == frame.session.arrangement().choice) {
        canvas.fill(row, tint(Tone::Accent), 4);
        canvas.outline(row, strong(Tone::Accent), 4);
        canvas.reveal(row, index);
    } else if (canvas.hovered(row)) {
        canvas.fill(row, colour::shade, 4);
    }
    return canvas.pressed(row);
}

bool press_in_list(Key key, Arrangement& arrangement, std::size_t length) {
    constexpr std::size_t page = 10;
    constexpr std::size_t longest_filter = 40;
    const std::size_t count = std::max<std::size_t>(length, 1);
    std::size_t& choice = arrangement.choice;
    switch (key) {
    case Key::Down: choice = (choice + 1) % count; break;
    case Key::Up: choice = (choice + count - 1) % count; break;
    case Key::PageDown: choice = std::min(choice + page, count - 1); break;
    case Key::PageUp: choice -= std::min(choice, page); break;
    case Key::Home: choice = 0; break;
    case Key::End: choice = count - 1; break;
    case Key::Backspace:
        views::erase_last_character(arrangement.filter);
        choice = 0;
        break;
    default:
        if (is_character(key) && arrangement.filter.size() < longest_filter) {
            arrangement.filter += views::in_utf8(number_of(key));
            choice = 0;
        }
        return is_character(key);
    }
    return true;
}

void toggle_overlay(Overlay which, Session& session) {
    Arrangement& arrangement = session.arrangement();
    arrangement.overlay = arrangement.overlay == which ? Overlay::None : which;
    arrangement.filter.clear();
    arrangement.choice = 0;
}

bool press_in_overlay(Key key, Session& session) {
    Arrangement& arrangement = session.arrangement();
    switch (arrangement.overlay) {
    case Overlay::Glossary:
        return press_in_list(
            key, arrangement,
            views::search_glossary(arrangement.filter, arrangement.language).size());
    case Overlay::Export: return press_in_export_menu(key, session);
    case Overlay::Conditions: return press_in_conditions(key, session);
    case Overlay::Lessons:
        if (key == Key::Enter) {
            session.open_lesson(arrangement.choice);
            return true;
        }
        key = key == Key::Left ? Key::Up : key;
        return !is_character(key) && key != Key::Backspace &&
               press_in_list(key == Key::Right ? Key::Down : key, arrangement,
                             session.course().size());
    case Overlay::Agreement:
        if (key == Key{'y'} || key == Key{'Y'}) {
            session.agree();
            return true;
        }
        [[fallthrough]];
    case Overlay::Keys:
        arrangement.pages_to_turn += key == Key::Down || key == Key::PageDown ? 1 : 0;
        arrangement.pages_to_turn -= key == Key::Up || key == Key::PageUp ? 1 : 0;
        return false;
    default: return false;
    }
}

void draw_overlay(Frame& frame, Rect screen) {
    switch (frame.session.arrangement().overlay) {
    case Overlay::None: break;
    case Overlay::Agreement: draw_agreement(frame, screen); break;
    case Overlay::Lessons: draw_lesson_list(frame, screen); break;
    case Overlay::Keys: draw_key_list(frame, screen); break;
    case Overlay::Menu: draw_menu(frame, screen); break;
    case Overlay::Glossary: draw_glossary(frame, screen); break;
    case Overlay::Export: draw_export_menu(frame, screen); break;
    case Overlay::Conditions: draw_conditions(frame, screen); break;
    }
}

} // namespace rdmalab::gui
