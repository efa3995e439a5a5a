// The tabs under the ladder: the step's events, the inspector and the findings.

#include "gui/panels/panels.hpp"
#include "views/findings.hpp"
#include "views/story/narration.hpp"

namespace rdmalab::gui {
namespace {

using views::Walkthrough;

Tone tone_of(trace::Severity severity) {
    switch (severity) {
    case trace::Severity::Note: return Tone::Accent;
    case trace::Severity::Warning: return Tone::Busy;
    case trace::Severity::Error: break;
    }
    return Tone::Bad;
}

void draw_tabs(Frame& frame, Walkthrough& walk, Rect& box, DetailsTab open) {
    Canvas& canvas = frame.canvas;
    Rect row = box.cut_top(30).inset(card_margin, 0);
    canvas.fill(box.cut_top(1), colour::rule);
    key_cap(canvas, row.cut_right(17), binding_of(Command::NextTab).cap, colour::ink);
    const auto [findings, left_out] = walk.findings();
    for (const auto& [tab, name] : {std::pair{DetailsTab::Events, "events"},
                                    {DetailsTab::Packet, "packet"},
                                    {DetailsTab::Findings, "findings"}}) {
        Rect own = row;
        own.width = canvas.text(row, frame.say(name),
                                {Face::Strong, tab == open ? colour::ink : colour::faint_ink});
        if (tab == DetailsTab::Findings && !findings.empty()) {
            trace::Severity worst{};
            for (const trace::FindingId id : findings) {
                worst = std::max(worst, walk.trace()[id].severity);
            }
            const std::string count = std::to_string(findings.size() + left_out);
            const Rect badge{own.right() + 5, own.y + 7, canvas.width_of(count, Face::Label) + 10,
                             17};
            canvas.fill(badge, strong(tone_of(worst)), 8);
            canvas.text(badge, count, {Face::Label, colour::paper, Align::Centre});
            own.width = badge.right() - own.x;
        }
        if (tab == open) {
            canvas.fill({own.x, own.bottom() - 2, own.width, 3}, strong(Tone::Accent));
        }
        if (canvas.clicked(own.inset(-6, 0))) {
            frame.later([chosen = tab](Session& session) { session.selection().tab = chosen; });
        }
        row.cut_left(own.width, 16);
    }
}

void draw_events(Frame& frame, Walkthrough& walk, Rect& page) {
    constexpr std::size_t most_listed = 40;
    Canvas& canvas = frame.canvas;
    const views::Player& player = walk.player();
    const std::size_t last = player.stop_number();
    const std::size_t first =
        std::max(player.step().first_stop, last - std::min(last, most_listed - 1));
    if (!player.stop().event || first > player.step().first_stop) {
        const char* none = walk.trace().is_partial() ? "events.unrecorded" : "events.none";
        page.cut_top(10);
        paragraph(canvas, page,
                  frame.say(player.stop().event ? "events.earlier" : none,
                            {{"count", first - player.step().first_stop}}),
                  {Face::Small, colour::faint_ink});
    }
    for (std::size_t stop = first; stop <= last && player.stop().event; ++stop) {
        const trace::EventId event = *player.stops()[stop].event;
        const views::Narration told = views::narrate(walk.index(), event, frame.language);
        const Time now = walk.trace()[event].time;
        std::string gap = to_text(now);
        if (stop > player.step().first_stop) {
            const Duration since = now - walk.trace()[*player.stops()[stop - 1].event].time;
            gap = since > Duration{} ? "+" + to_text(since) : "";
        }
        const auto contents = [&](Rect& room) {
            Rect title = room.cut_top(line_height(Face::Label));
            title.cut_right(
                canvas.text(title, gap, {Face::Small, colour::faint_ink, Align::Right}));
            canvas.text(title, views::text("category." + to_text(told.category), frame.language),
                        {Face::Label, strong(views::tone_of(told))});
            paragraph(canvas, room, told.sentence, {Face::Small});
        };
        const Rect box =
            page.cut_top(height_of(page.width, contents) + 10).inset(1 - card_margin, 0);
        if (stop == last) {
            spotlight(canvas, box);
            canvas.reveal(box, stop);
        } else if (canvas.hovered(box)) {
            canvas.fill(box, colour::shade);
        }
        if (Rect room = box.inset(card_margin - 1, 5); box.overlaps(canvas.view())) {
            contents(room);
        }
        if (canvas.clicked(box)) {
            frame.later([stop](Session& session) {
                session.walkthrough()->player().go_to_stop(stop);
                session.selection().tab = DetailsTab::Events;
            });
        }
    }
}

/// A heading with a button that goes to the event behind the finding.
void draw_finding_title(Frame& frame, Rect& page, trace::FindingId id, std::string_view title,
                        Tone tone) {
    const float top = page.y;
    Rect words = page;
    const bool shown = frame.session.selection().finding == id;
    const Button show{.label = frame.say("finding.show"),
                      .hint = frame.button_for(Command::NextFinding).hint,
                      .look = shown ? Button::Look::Primary : Button::Look::Plain};
    if (button(frame.canvas, words.cut_right(button_width(frame.canvas, show), 6).cut_top(21),
               show)) {
        frame.later([id](Session& session) { session.show_finding(id); });
    }
    words.cut_top(2);
    paragraph(frame.canvas, words, title, {Face::Label, strong(tone)});
    page.cut_top(words.y - top + 4);
}

void draw_finding(Frame& frame, Walkthrough& walk, Rect& page, trace::FindingId id) {
    Canvas& canvas = frame.canvas;
    const views::FindingAccount account = views::account_of(walk.trace(), id, frame.language);
    const auto chain = walk.with_causes(id);
    const float top = page.y;
    page.cut_top(8);
    draw_finding_title(frame, page, id, account.heading, tone_of(account.severity));
    paragraph(canvas, page, account.message, {Face::Small});
    for (const std::string& consequence : account.consequences) {
        paragraph(canvas, page, consequence, {Face::Small, colour::faint_ink});
    }
    for (std::size_t cause = 0; cause < account.because.size() && cause + 1 < chain.size();
         ++cause) {
        page.cut_top(6);
        draw_finding_title(frame, page, chain[cause + 1], frame.say("finding.because"),
                           Tone::Plain);
        paragraph(canvas, page, account.because[cause], {Face::Small});
    }
    page.cut_top(8);
    if (!account.remedy.empty()) {
        notice(canvas, page, Tone::Good, frame.say("finding.remedy"), account.remedy);
    }
    canvas.fill(page.cut_top(1), colour::rule);
    const trace::FindingId focus =
        frame.session.selection().finding.value_or(walk.finding_in_focus());
    if (std::ranges::find(chain, focus) != chain.end()) {
        canvas.reveal({page.x, top, page.width, page.y - top}, id.value);
    }
}

void draw_findings(Frame& frame, Walkthrough& walk, Rect& page) {
    const auto [listed, left_out] = walk.findings();
    for (const trace::FindingId id : listed) {
        draw_finding(frame, walk, page, id);
    }
    if (listed.empty() || left_out > 0) {
        page.cut_top(10);
        paragraph(
            frame.canvas, page,
            frame.say(listed.empty() ? "findings.none" : "findings.more", {{"count", left_out}}),
            {Face::Small, colour::faint_ink});
        page.cut_top(10);
    }
}

} // namespace

void draw_details(Frame& frame, Walkthrough& walk, Rect box) {
    card(frame.canvas, box);
    const DetailsTab tab = frame.session.tab();
    draw_tabs(frame, walk, box, tab);
    box.cut_bottom(3);
    switch (tab) {
    case DetailsTab::Packet: draw_inspector(frame, walk, box); break;
    case DetailsTab::Events:
        frame.canvas.scroll("events", box, card_margin,
                            [&](Rect& page) { draw_events(frame, walk, page); });
        break;
    case DetailsTab::Findings:
        frame.canvas.scroll("findings " + walk.scenario().name, box, card_margin,
                            [&](Rect& page) { draw_findings(frame, walk, page); });
        break;
    }
}

} // namespace rdmalab::gui
