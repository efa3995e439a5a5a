// The panel of a comparison's workload and parameters.

#include "gui/compare/parts.hpp"
#include "views/compare/words.hpp"
#include "views/translation.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::gui {
namespace {

void draw_contender_choice(Frame& frame, const Comparison& comparison, Rect& page) {
    const auto chosen = comparison.contenders();
    Rect row{};
    for (const compare::Contender contender : contenders_of(comparison.experiment())) {
        const std::string name = views::name_of(contender, frame.language);
        const float width = frame.canvas.width_of(name, Face::Small) + 19;
        if (width > row.width) {
            row = page.cut_top(22);
        }
        Rect own = row.cut_left(width, 12);
        if (frame.canvas.clicked(own)) {
            change_later(frame, [contender](Comparison& shown) { shown.toggle(contender); });
        }
        const Rect tick = Rect::around(own.cut_left(14, 4).centre(), 14, 14);
        if (std::ranges::count(chosen, contender) > 0) {
            frame.canvas.fill(tick, colour_of(contender), 3);
            icon(frame.canvas, tick.centre(), Icon::Tick, colour::paper);
        } else {
            frame.canvas.outline(tick, colour::wire, 3);
        }
        frame.canvas.text(own, name, {Face::Small});
    }
}

void draw_setting(Frame& frame, const Comparison& comparison, Rect& page, const std::string& name,
                  const std::string& usual, bool take_focus) {
    Canvas& canvas = frame.canvas;
    const auto given = comparison.values().find(name);
    const bool changed = given != comparison.values().end();
    Rect row = page.cut_top(24, 4);
    canvas.hint(row, frame.say("compare.hint." + name));
    canvas.text(row.cut_left(88), frame.say("compare.parameter." + name), {Face::Small});
    const Tone tone = comparison.failure().starts_with("--" + name) ? Tone::Bad : Tone::Busy;
    canvas.fill(row, changed ? tint(tone) : colour::paper, 5);
    canvas.outline(row, changed ? strong(tone) : colour::wire, 5);
    if (const auto typed = canvas.field("compare " + to_text(comparison.experiment()) + name, row,
                                        changed ? given->second : usual, take_focus)) {
        change_later(frame, [name, value = *typed](Comparison& shown) { shown.set(name, value); });
    }
}

/// With each parameter called what this panel calls it, and not by its option.
std::string failure_in_words(const Frame& frame, const Comparison& comparison) {
    std::string words = views::translated(comparison.failure(), frame.language);
    for (const auto& [name, usual] : parameters_of(comparison.experiment())) {
        const std::string id = "compare.parameter." + name;
        if (const auto at = words.find("--" + name);
            at != std::string::npos && views::has_text("gui." + id)) {
            words.replace(at, name.size() + 2, frame.say(id));
        }
    }
    return words;
}

void draw_setup_page(Frame& frame, const Comparison& comparison, Rect& page) {
    Canvas& canvas = frame.canvas;
    paragraph(canvas, page, views::title_of(comparison.experiment(), frame.language),
              {Face::Title});
    page.cut_top(4);
    if (!comparison.failure().empty()) {
        notice(canvas, page, Tone::Bad, frame.say("compare.failed"),
               failure_in_words(frame, comparison));
    } else if (const compare::Report* report = comparison.report()) {
        paragraph(canvas, page,
                  views::workload_text(report->plan, comparison.step(), frame.language),
                  {Face::Small});
        // The results have them too.
        if (comparison.tab != ComparisonTab::Results) {
            page.cut_top(8);
            paragraph(canvas, page, frame.say("compare.why"), {Face::Label, colour::faint_ink});
            for (const auto& reason : views::reasons(*report, comparison.step(), frame.language)) {
                page.cut_top(4);
                paragraph(canvas, page, reason, {Face::Small});
            }
        }
    }
}

void draw_settings(Frame& frame, const Comparison& comparison, Rect& page) {
    Rect title = page.cut_top(24, 4);
    if (!comparison.values().empty()) {
        frame.offer_at_right(title, Command::Undo,
                             comparison_button(frame, Command::Undo, frame.say("changes.undo")));
    }
    frame.canvas.text(title, frame.say("compare.parameters"), {Face::Label, colour::faint_ink});
    bool take_focus = frame.session.arrangement().focus_field;
    for (const auto& [name, usual] : parameters_of(comparison.experiment(), comparison.values())) {
        if (name == "only") {
            draw_contender_choice(frame, comparison, page);
        } else {
            draw_setting(frame, comparison, page, name, usual, std::exchange(take_focus, false));
        }
    }
}

} // namespace

void change_later(Frame& frame, std::function<void(Comparison&)> wish) {
    frame.later([kept = std::move(wish)](Session& session) {
        // An earlier wish of the same frame may have closed it.
        if (Comparison* comparison = session.comparison()) {
            kept(*comparison);
        }
    });
}

Button comparison_button(const Frame& frame, Command command, std::string label,
                         std::optional<Icon> sign) {
    return frame.button_for(*std::ranges::find(comparison_bindings(), command, &Binding::command),
                            std::move(label), sign);
}

void draw_setup(Frame& frame, const Comparison& comparison, Rect box) {
    card(frame.canvas, box);
    box = box.inset(0, 10);
    // At the bottom, so that no field moves when the text above it changes.
    const float rows = as_length(parameters_of(comparison.experiment()).size());
    Rect page = box.cut_bottom(28 * rows + 66, 6).inset(card_margin, 0);
    frame.canvas.fill({box.x, page.y - 4, box.width, 1}, colour::rule);
    draw_settings(frame, comparison, page);
    frame.canvas.scroll("compare setup", box, card_margin,
                        [&](Rect& room) { draw_setup_page(frame, comparison, room); });
}

} // namespace rdmalab::gui
