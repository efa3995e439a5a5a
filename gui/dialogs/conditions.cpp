// "Run until": the list of what lies ahead.

#include "gui/dialogs/dialogs.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

std::string words_for(const views::Condition& condition, Language language) {
    const std::string id = "gui.until." + to_text(condition.kind);
    return views::text(condition.detail.empty() ? id : id + ".of", language,
                       {{"detail", condition.detail}});
}

std::vector<views::Condition> listed_conditions(const Arrangement& arrangement) {
    std::vector<views::Condition> listed = arrangement.conditions;
    std::erase_if(listed, [&](const views::Condition& condition) {
        return lower_case(words_for(condition, arrangement.language))
                   .find(trim(arrangement.filter)) == std::string::npos;
    });
    return listed;
}

} // namespace

bool press_in_conditions(Key key, Session& session) {
    Arrangement& arrangement = session.arrangement();
    const auto listed = listed_conditions(arrangement);
    if (key == Key::Enter && arrangement.choice < listed.size()) {
        session.run_until(listed[arrangement.choice]);
        return true;
    }
    return press_in_list(key, arrangement, listed.size());
}

void draw_conditions(Frame& frame, Rect screen) {
    Canvas& canvas = frame.canvas;
    const auto listed = listed_conditions(frame.session.arrangement());
    Rect box = dialog(frame, screen, {660, 500}, "until");
    draw_filter(frame, box, frame.say("until.search"));
    canvas.scroll("conditions", box, dialog_margin, [&](Rect& page) {
        for (std::size_t at = 0; at < listed.size(); ++at) {
            const views::Condition& condition = listed[at];
            Rect row = page.cut_top(25);
            if (choice_row(frame, row, at)) {
                frame.later([condition](Session& session) { session.run_until(condition); });
            }
            row = row.inset(4, 0);
            const bool comes = condition.count > 0;
            const std::string count =
                frame.say(comes ? "until.count" : "until.never", {{"count", condition.count}});
            row.cut_right(canvas.text(row, count, {Face::Small, colour::faint_ink, Align::Right}),
                          8);
            canvas.text(row, words_for(condition, frame.language),
                        {Face::Body, comes ? colour::ink : colour::faint_ink});
        }
        if (listed.empty()) {
            paragraph(canvas, page, frame.say("until.none"), {Face::Body, colour::faint_ink});
        }
    });
}

} // namespace rdmalab::gui
