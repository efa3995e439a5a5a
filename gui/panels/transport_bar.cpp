#include "gui/panels/panels.hpp"
#include "views/story/narration.hpp"

namespace rdmalab::gui {
namespace {

using views::Player;
using views::Walkthrough;

void draw_narration(Frame& frame, Walkthrough& walk, Rect row) {
    Canvas& canvas = frame.canvas;
    const Player& player = walk.player();
    const auto event = player.stop().event;
    const bool waits = player.step().asks && !walk.may_show_answer();
    if (!event || waits) {
        const char* quiet = walk.result().table.empty() ? "events.none" : "events.untraced";
        quiet = walk.step().kind == lessons::StepKind::Command ? "events.command" : quiet;
        quiet = walk.trace().is_partial() ? "events.unrecorded" : quiet;
        canvas.text(row, frame.say(waits ? "narration.question" : quiet),
                    {Face::Body, colour::faint_ink});
        return;
    }
    const Rect clock = row.cut_right(210, 10);
    canvas.text(clock,
                frame.say("narration.place",
                          {{"number", player.stop_number() - player.step().first_stop + 1},
                           {"count", player.step().last_stop - player.step().first_stop + 1},
                           {"time", to_text(walk.trace()[*event].time)}}),
                {Face::Small, colour::faint_ink, Align::Right});
    canvas.hint(clock, frame.say("narration.clock." + to_text(walk.trace().backend)));
    const views::Narration told = views::narrate(walk.index(), *event, frame.language);
    const Chip kind{std::string(views::text("category." + to_text(told.category), frame.language)),
                    views::tone_of(told)};
    chip(canvas, row.cut_left(std::max(chip_width(canvas, kind, Face::Label), 64.0F), 10), kind,
         Face::Label);
    const auto small = [&](Rect& page) { paragraph(canvas, page, told.sentence, {Face::Small}); };
    if (const float height = height_of(row.width, small);
        canvas.width_of(told.sentence, Face::Body) > row.width && height <= row.height) {
        Rect page = Rect::around(row.centre(), row.width, height);
        small(page);
    } else {
        canvas.text(row, told.sentence, {});
    }
}

/// A bar for each step, and a wider gap between scenarios.
void draw_scrubber(Frame& frame, Walkthrough& walk, Rect box) {
    Canvas& canvas = frame.canvas;
    const Player& player = walk.player();
    const auto& steps = player.steps();
    const float share = box.width / as_length(steps.size());
    const float knob = box.x + box.width * static_cast<float>(player.scrubber()) - 1;
    for (std::size_t step = 0; step < steps.size(); ++step) {
        const Rect own{box.x + share * as_length(step), box.y, share, box.height};
        Rect bar = Rect::around(own.centre(), share, steps[step].asks ? 12 : 6);
        bar.cut_left(step > 0 && steps[step].index == 0 ? 6 : 0);
        bar.cut_right(2);
        const Tone tone = steps[step].asks ? Tone::Control : Tone::Accent;
        canvas.fill(bar, steps[step].asks ? strong(tone).faded(0x58) : colour::rule, 2);
        if (knob > bar.x) {
            canvas.fill(bar.cut_left(std::min(knob - bar.x, bar.width)), strong(tone), 2);
        }
        if (canvas.hovered(own)) {
            // A later step's title may well answer this step's question.
            canvas.hint(own, frame.say("step", {{"number", step + 1}, {"count", steps.size()}}));
            canvas.hint(own,
                        walk.has_reached(step) ? walk.step_at(step).title.in(frame.language) : "");
        }
    }
    slider_knob(canvas, {knob, box.centre().y});
    if (const auto held = canvas.dragged(box.inset(-6, 0))) {
        frame.later([fraction = (held->x - box.x) / box.width](Session& session) {
            session.walkthrough()->player().scrub_to(fraction);
        });
    }
}

void draw_controls(Frame& frame, Walkthrough& walk, Rect row) {
    const Player& player = walk.player();
    const bool on_last_step = player.stop().step + 1 == player.steps().size();
    Button back = frame.button_for(Command::PreviousStep, frame.say("back"));
    back.enabled = player.stop().step > 0;
    frame.offer_at_left(row, Command::PreviousStep, back);

    const Command onward =
        on_last_step && frame.session.next_lesson() ? Command::NextLesson : Command::NextStep;
    Button next =
        frame.button_for(onward, frame.say(onward == Command::NextLesson ? "next-lesson" : "next"));
    next.look = Button::Look::Primary;
    next.enabled = !on_last_step || onward == Command::NextLesson;
    if (button(frame.canvas, row.cut_left(128, 16), next)) {
        frame.later(onward);
    }

    const Button play =
        frame.button_for(Command::Play, "", player.moving() ? Icon::Pause : Icon::Play);
    frame.offer_at_left(row, Command::Play, play);
    frame.offer_at_left(row, Command::Replay,
                        frame.button_for(Command::Replay, frame.say("replay")));
    const bool has_room = !frame.session.arrangement().one_pane;
    if (has_room) {
        row.cut_left(10);
        row.cut_left(frame.canvas.text(row, frame.say("event"), {Face::Label, colour::faint_ink}),
                     6);
    }
    for (const auto& [command, sign] :
         {std::pair{Command::PreviousEvent, Icon::Back}, {Command::NextEvent, Icon::Forward}}) {
        frame.offer_at_left(row, command, frame.button_for(command, "", sign));
    }
    if (has_room) {
        frame.offer_at_left(row, Command::RunUntil,
                            frame.button_for(Command::RunUntil, frame.say("until.short")));
    }

    draw_speed(frame, row, player.speed());
    draw_scrubber(frame, walk, row.inset(18, 0));
}

} // namespace

void draw_speed(Frame& frame, Rect& row, double speed) {
    const auto speed_button = [&](Command command, Icon sign) {
        Button plain = frame.button_for(command, "", sign);
        plain.key.clear();
        frame.offer_at_right(row, command, plain);
    };
    speed_button(Command::Faster, Icon::Plus);
    frame.canvas.text(row.cut_right(38, 6), fmt::format("{:g}×", speed),
                      {Face::Label, colour::ink, Align::Centre});
    speed_button(Command::Slower, Icon::Minus);
    row.cut_right(
        frame.canvas.text(row, frame.say("speed"), {Face::Label, colour::faint_ink, Align::Right}));
}

void draw_transport(Frame& frame, Walkthrough& walk, Rect box) {
    frame.canvas.begin_panel();
    frame.canvas.fill(box, colour::paper);
    frame.canvas.fill(box.cut_top(1, 3), colour::rule);
    box = box.inset(card_margin, 0);
    draw_narration(frame, walk, box.cut_top(35, 2));
    if (!frame.session.arrangement().presenting) {
        draw_controls(frame, walk, box.cut_top(30));
    }
}

} // namespace rdmalab::gui
