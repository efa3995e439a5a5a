// The theme, the text size, the language, and the commands that have no button elsewhere.

#include "gui/dialogs/dialogs.hpp"
#include "gui/panels/presenter.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

/// A heading, and buttons beside it that go on in the next row when one is full.
class MenuSection {
public:
    MenuSection(Frame& frame, Rect& page, std::string_view id) : frame_(frame), page_(page) {
        page.cut_top(6);
        frame.canvas.text(next_row(), frame.say(id), {Face::Strong});
    }

    void add(const Button& own, std::function<void(Session&)> wish) {
        if (button_width(frame_.canvas, own) > row_.width) {
            next_row();
        }
        if (button_at_left(frame_.canvas, row_, own)) {
            frame_.later(std::move(wish));
        }
    }

    template <class T>
    void add_choice(std::string label, T Arrangement::* setting, T value) {
        const bool chosen = frame_.session.arrangement().*setting == value;
        add({.label = std::move(label),
             .icon = chosen ? std::optional(Icon::Tick) : std::nullopt,
             .look = chosen ? Button::Look::Primary : Button::Look::Plain},
            [setting, value](Session& session) { session.arrangement().*setting = value; });
    }

    void remark(std::string_view words) {
        next_row();
        frame_.canvas.text(row_, words, {Face::Small, colour::faint_ink});
    }

private:
    /// Returns the room for a heading.
    Rect next_row() {
        row_ = page_.cut_top(28, 6);
        return row_.cut_left(100);
    }

    Frame& frame_;
    Rect& page_;
    Rect row_{};
};

void draw_appearance(Frame& frame, Rect& page) {
    const Arrangement& arrangement = frame.session.arrangement();
    MenuSection themes(frame, page, "menu.theme");
    for (const auto& [theme, name] : names(Theme{})) {
        themes.add_choice(frame.say(fmt::format("theme.{}", name)), &Arrangement::theme, theme);
    }
    MenuSection languages(frame, page, "menu.language");
    for (const auto& [language, code] : names(Language{})) {
        if (language != Language::Chinese || arrangement.has_chinese) {
            languages.add_choice(std::string(views::text("gui.own-language", language)),
                                 &Arrangement::language, language);
        }
    }
    if (frame.language == Language::Chinese) {
        languages.remark(frame.say("model-written"));
    }
    MenuSection sizes(frame, page, "menu.text-size");
    sizes.add_choice(frame.say("text-size.auto"), &Arrangement::text_size, {});
    for (const unsigned size : views::text_sizes) {
        sizes.add_choice(fmt::format("{}%", size), &Arrangement::text_size, std::optional(size));
    }
    if (arrangement.text_size > arrangement.shown_text_size) {
        sizes.remark(frame.say("text-size.capped", {{"size", arrangement.shown_text_size}}));
    }
}

void draw_menu_commands(Frame& frame, Rect& page) {
    const auto keys = frame.session.comparison() != nullptr ? comparison_bindings() : bindings();
    MenuSection section(frame, page, "menu.go");
    for (const auto& [command, id] : {std::pair{Command::Glossary, "glossary"},
                                      {Command::RunUntil, "until"},
                                      {Command::Lessons, "lessons"},
                                      {Command::Compare, "compare"},
                                      {Command::Export, "export"},
                                      {Command::Workbench, "workbench"},
                                      {Command::Keys, "keys"}}) {
        if (const auto key = std::ranges::find(keys, command, &Binding::command);
            key != keys.end()) {
            section.add(frame.button_for(*key, frame.say(id), {}),
                        [wanted = command](Session& session) {
                            session.arrangement().overlay = Overlay::None;
                            perform(wanted, session);
                        });
        }
    }
}

void draw_views_to_present(Frame& frame, Rect& page) {
    MenuSection section(frame, page, "present");
    const bool presenting = frame.session.arrangement().presenting;
    section.add(
        frame.button_for(Command::Present, frame.say(presenting ? "present.end" : "present.begin")),
        [](Session& session) { perform(Command::Present, session); });
    if (frame.session.comparison() != nullptr || frame.session.walkthrough() == nullptr) {
        return;
    }
    for (const View& view : views_of(*frame.session.walkthrough())) {
        section.add({title_of(frame, view)}, [view](Session& session) {
            show_view(view, session);
            session.arrangement().presenting = true;
            session.arrangement().overlay = Overlay::None;
        });
    }
}

} // namespace

void draw_menu(Frame& frame, Rect screen) {
    constexpr float width = 700;
    const auto sections = [&](Rect& page) {
        draw_appearance(frame, page);
        draw_views_to_present(frame, page);
        draw_menu_commands(frame, page);
    };
    const Rect box =
        dialog(frame, screen, {width, height_of(width - 2 * dialog_margin, sections) + 70}, "menu");
    frame.canvas.scroll("menu", box, dialog_margin, sections);
}

} // namespace rdmalab::gui
