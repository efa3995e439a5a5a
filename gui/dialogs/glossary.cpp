#include "gui/dialogs/dialogs.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

void draw_entry(Frame& frame, Rect& page, const views::Term& term) {
    Canvas& canvas = frame.canvas;
    const bool is_english = frame.language == Language::English;
    const std::string_view title = term.title(frame.language);
    const std::string_view other = term.title(is_english ? Language::Chinese : Language::English);
    paragraph(canvas, page, title, {Face::Title});
    if (frame.session.arrangement().has_chinese && other != title) {
        paragraph(canvas, page, other, {Face::Body, colour::faint_ink});
    }
    page.cut_top(10);
    prose(canvas, page, term.meaning(frame.language));
    page.cut_top(12);

    std::vector<std::string> numbers;
    for (const lessons::Lesson& lesson : frame.session.course()) {
        if (frame.session.terms_of(lesson).contains(&term)) {
            numbers.push_back(std::to_string(lesson.number));
        }
    }
    if (!numbers.empty()) {
        paragraph(canvas, page,
                  frame.say("glossary.lessons",
                            {{"count", numbers.size()}, {"numbers", join(numbers, ", ")}}),
                  {Face::Small, colour::faint_ink});
    }
}

} // namespace

void open_glossary_at(const views::Term& term, Session& session) {
    Arrangement& arrangement = session.arrangement();
    arrangement.overlay = Overlay::Glossary;
    arrangement.filter.clear();
    arrangement.choice = &term - views::glossary().data();
}

void draw_glossary(Frame& frame, Rect screen) {
    Canvas& canvas = frame.canvas;
    const Arrangement& arrangement = frame.session.arrangement();
    const auto found = views::search_glossary(arrangement.filter, frame.language);
    Rect box = dialog(frame, screen, {820, 500}, "glossary");
    Rect list = box.cut_left(290);
    draw_filter(frame, list, frame.say("glossary.search"));
    canvas.scroll("terms", list, dialog_margin, [&](Rect& page) {
        for (std::size_t at = 0; at < found.size(); ++at) {
            const Rect row = page.cut_top(24);
            if (choice_row(frame, row, at)) {
                frame.later([at](Session& session) { session.arrangement().choice = at; });
            }
            if (row.overlaps(canvas.view())) {
                canvas.text(row.inset(4, 0), found[at]->names(frame.language).front(), {});
            }
        }
    });
    canvas.fill(box.cut_left(1), colour::rule);
    canvas.scroll("entry", box, dialog_margin, [&](Rect& page) {
        if (found.empty()) {
            paragraph(canvas, page, frame.say("glossary.none"), {Face::Body, colour::faint_ink});
        } else {
            draw_entry(frame, page, *found[std::min(arrangement.choice, found.size() - 1)]);
        }
    });
}

} // namespace rdmalab::gui
