// What surrounds a comparison's tabs: the experiments above, and the clock below.

#include "gui/compare/parts.hpp"
#include "views/compare/words.hpp"
#include "views/panels/layout.hpp"

namespace rdmalab::gui {
namespace {

void draw_comparison_clock(Frame& frame, const Comparison& comparison, Rect box) {
    Canvas& canvas = frame.canvas;
    const views::Playhead& playhead = comparison.playhead;
    canvas.fill(box, colour::paper);
    canvas.fill(box.cut_top(1), colour::rule);
    Rect row = box.inset(card_margin, 7);
    Button play =
        comparison_button(frame, Command::Play, "", playhead.playing() ? Icon::Pause : Icon::Play);
    play.look = Button::Look::Primary;
    frame.offer_at_left(row, Command::Play, play);
    frame.offer_at_left(row, Command::Replay,
                        comparison_button(frame, Command::Replay, frame.say("replay")));
    for (const auto& [command, sign] :
         {std::pair{Command::PreviousEvent, Icon::Back}, {Command::NextEvent, Icon::Forward}}) {
        frame.offer_at_left(row, command, comparison_button(frame, command, "", sign));
    }
    draw_speed(frame, row, playhead.speed());
    if (comparison.report() == nullptr) {
        return;
    }
    const views::SharedClock& clock = comparison.clock();
    canvas.text(row.cut_left(116), to_text(clock.time_at(playhead.place())),
                {Face::Title, colour::ink, Align::Right});

    const Rect track = row.inset(22, 0);
    const float knob = track.x + track.width * static_cast<float>(playhead.place());
    Rect bar = Rect::around(track.centre(), track.width, 6);
    canvas.fill(bar, colour::rule, 2);
    canvas.fill(bar.cut_left(knob - track.x), strong(Tone::Accent), 2);
    slider_knob(canvas, {knob, track.centre().y});
    if (const auto held = canvas.dragged(track.inset(-8, 0))) {
        change_later(frame, [place = (held->x - track.x) / track.width](Comparison& shown) {
            shown.playhead.seek(place);
        });
    }
}

void draw_step_choice(Frame& frame, const Comparison& comparison, Rect& row) {
    const compare::Plan& plan = comparison.report()->plan;
    const auto offer = [&](Command command, Icon sign, bool enabled) {
        Button turn = comparison_button(frame, command, "", sign);
        turn.key.clear();
        turn.enabled = enabled;
        frame.offer_at_right(row, command, turn);
    };
    offer(Command::NextStep, Icon::Forward, comparison.step() + 1 < plan.steps.size());
    frame.canvas.text(row.cut_right(64, 6), views::step_text(plan, comparison.step()),
                      {Face::Strong, colour::ink, Align::Centre});
    offer(Command::PreviousStep, Icon::Back, comparison.step() > 0);
    const bool is_loss = plan.experiment == compare::Experiment::Loss;
    row.cut_right(frame.canvas.text(row,
                                    views::text(is_loss ? "compare.step.loss" : "compare.step.size",
                                                frame.language),
                                    {Face::Label, colour::faint_ink, Align::Right}),
                  12);
}

void draw_comparison_tabs(Frame& frame, const Comparison& comparison, Rect row) {
    std::vector<Chip> all;
    for (const auto& named : names(ComparisonTab{})) {
        all.push_back({frame.say(fmt::format("compare.tab.{}", named.text))});
    }
    if (const auto chosen = tabs(frame.canvas, row, all, number_of(comparison.tab), Face::Strong)) {
        change_later(frame, [wanted = names(ComparisonTab{}).at(*chosen).value](Comparison& shown) {
            shown.tab = wanted;
        });
    }
    row = row.inset(0, 4);
    const bool enlarged = frame.session.arrangement().comparison_enlarged;
    if (!frame.session.arrangement().presenting) {
        frame.offer_at_right(
            row, Command::Enlarge,
            comparison_button(frame, Command::Enlarge,
                              frame.say(enlarged ? "compare.shrink" : "compare.enlarge")));
    }
    if (comparison.report() == nullptr) {
        return;
    }
    if (comparison.tab == ComparisonTab::Chart) {
        frame.offer_at_right(row, Command::Export,
                             comparison_button(frame, Command::Export, frame.say("export")));
    } else if (comparison.report()->plan.steps.size() > 1 &&
               comparison.tab != ComparisonTab::Assumptions) {
        draw_step_choice(frame, comparison, row);
    }
    if (comparison.running()) {
        const Chip busy{frame.say("compare.running"), Tone::Busy};
        chip(frame.canvas, row.cut_left(chip_width(frame.canvas, busy, Face::Label)), busy,
             Face::Label);
    }
}

void draw_comparison_tab(Frame& frame, const Comparison& comparison, Rect box) {
    Canvas& canvas = frame.canvas;
    if (comparison.report() == nullptr) {
        if (const auto seconds = comparison.running()) {
            canvas.text(box, frame.say("run.sim", {{"seconds", static_cast<int>(*seconds)}}),
                        {Face::Body, colour::faint_ink, Align::Centre});
        }
        return;
    }
    const auto scrolled = [&](void (*draw)(Frame&, const Comparison&, Rect&)) {
        const std::string page = to_text(comparison.experiment()) + to_text(comparison.tab);
        frame.scroll_by_pages(page, box.inset(0, 4), card_margin,
                              [&](Rect& room) { draw(frame, comparison, room); });
    };
    const Rect inner = box.inset(card_margin, 4);
    switch (comparison.tab) {
    case ComparisonTab::Lanes: draw_lanes(frame, comparison, inner); break;
    case ComparisonTab::Headers: draw_headers(frame, comparison, inner); break;
    case ComparisonTab::Results: scrolled(draw_results); break;
    case ComparisonTab::Chart: draw_chart(frame, comparison, inner); break;
    case ComparisonTab::Assumptions: scrolled(draw_assumptions); break;
    }
}

} // namespace

void draw_experiments(Frame& frame, const Comparison& comparison, Rect row) {
    Button leave = comparison_button(frame, Command::Compare, frame.say("compare.leave"));
    leave.look = Button::Look::OnNight;
    frame.offer_at_right(row, Command::Compare, leave);
    row.cut_left(10);
    for (const auto& named : names(compare::Experiment{})) {
        const compare::Experiment experiment = named.value;
        const bool is_open = experiment == comparison.experiment();
        if (button_at_left(frame.canvas, row,
                           {.label = frame.say(fmt::format("compare.experiment.{}", named.text)),
                            .hint = std::string(views::text(
                                "compare.question." + to_text(experiment), frame.language)),
                            .look = is_open ? Button::Look::Primary : Button::Look::OnNight})) {
            change_later(frame, [experiment](Comparison& shown) { shown.open(experiment); });
        }
    }
}

void draw_comparison(Frame& frame, const Comparison& comparison, Rect box) {
    constexpr float setup_width = 272;
    draw_comparison_clock(frame, comparison, box.cut_bottom(45));
    box = box.inset(views::panel_gap, views::panel_gap);
    // What went wrong is told in that panel.
    const Arrangement& arrangement = frame.session.arrangement();
    if (!(arrangement.comparison_enlarged || arrangement.presenting) ||
        !comparison.failure().empty()) {
        draw_setup(frame, comparison, box.cut_left(setup_width, views::panel_gap));
    }
    card(frame.canvas, box);
    draw_comparison_tabs(frame, comparison, box.cut_top(32).inset(card_margin, 0));
    frame.canvas.fill(box.cut_top(1), colour::rule);
    draw_comparison_tab(frame, comparison, box);
}

} // namespace rdmalab::gui
