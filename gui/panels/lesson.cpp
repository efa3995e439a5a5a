#include "gui/workbench/parts.hpp"
#include "views/story/extent.hpp"
#include "views/translation.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

using lessons::Verdict;
using views::Walkthrough;

constexpr float gap_between_parts = 10;

void draw_choice(Frame& frame, Walkthrough& walk, Rect& page, std::size_t index) {
    Canvas& canvas = frame.canvas;
    const lessons::Question& question = *walk.step().question;
    const bool settled = walk.may_show_answer();
    Tone tone = Tone::Plain;
    if (settled && index == question.answer) {
        tone = Tone::Good;
    } else if (walk.answer() == index) {
        tone = Tone::Bad;
    }
    const Rect box = boxed(canvas, page, tint(tone), [&](Rect& inner) {
        Rect words = inner;
        const Rect mark = words.cut_left(17, 8).cut_top(line_height(Face::Body));
        if (tone == Tone::Plain) {
            key_cap(canvas, mark, std::to_string(index + 1), colour::ink);
        } else {
            icon(canvas, mark.centre(), tone == Tone::Good ? Icon::Tick : Icon::Cross,
                 strong(tone));
        }
        markdown(canvas, words, question.choices[index].in(frame.language));
        inner.cut_top(words.y - inner.y);
    });
    page.cut_top(-3);
    if (!settled && canvas.hovered(box)) {
        canvas.outline(box, strong(Tone::Accent), 6);
    }
    if (!settled && canvas.clicked(box)) {
        frame.later([index](Session& session) { session.walkthrough()->answer(index); });
    }
}

void draw_question(Frame& frame, Walkthrough& walk, Rect& page) {
    const lessons::Question& question = *walk.step().question;
    for (std::size_t index = 0; index < question.choices.size(); ++index) {
        draw_choice(frame, walk, page, index);
    }
    page.cut_top(5);
    if (!walk.may_show_answer()) {
        paragraph(frame.canvas, page, frame.say("question.how"), {Face::Small, colour::faint_ink});
        return;
    }
    const float top = page.y;
    if (const auto answer = walk.answer()) {
        const bool right = answer == question.answer;
        paragraph(frame.canvas, page, frame.say(right ? "question.right" : "question.wrong"),
                  {Face::Strong, strong(right ? Tone::Good : Tone::Bad)});
    }
    markdown(frame.canvas, page, question.explanation.in(frame.language));
    page.cut_top(gap_between_parts);
    if (walk.answer()) {
        frame.canvas.reveal({page.x, top, page.width, page.y - top}, 0);
    }
}

/// Told above the prose, which speaks of the run that the lesson expects.
void draw_surprise(Frame& frame, Walkthrough& walk, Rect& page) {
    const lessons::StepResult& result = walk.result();
    const views::Details details{{"expected", result.expected},
                                 {"found", result.verdict == Verdict::Blocked
                                               ? views::translated(result.found, frame.language)
                                               : result.found}};
    if (result.verdict == Verdict::Skipped) {
        notice(frame.canvas, page, Tone::Busy,
               frame.say("verdict.skipped." + to_text(walk.trace().backend)),
               walk.step().skip_reason.in(frame.language));
    } else if (result.verdict == Verdict::Blocked) {
        notice(frame.canvas, page, Tone::Bad, frame.say("verdict.blocked"),
               frame.say("verdict.blocked.why", details));
    } else if (result.verdict == Verdict::Failed && walk.player().at_end_of_step()) {
        notice(frame.canvas, page, Tone::Bad, frame.say("verdict.failed"),
               frame.say("verdict.failed.why", details));
    }
}

void draw_step(Frame& frame, Walkthrough& walk, Rect& page) {
    Canvas& canvas = frame.canvas;
    const lessons::Step& step = walk.step();
    page.cut_top(gap_between_parts);
    paragraph(canvas, page, step.title.in(frame.language), {Face::Title});
    page.cut_top(6);
    if (walk.player().stop().step == 0) {
        draw_warnings(frame, walk, page);
    }
    if (walk.trace().is_partial()) {
        notice(canvas, page, Tone::Busy, frame.say("extent"),
               join(views::describe_extent(walk.trace(), frame.language), " "));
    }
    draw_surprise(frame, walk, page);
    markdown(canvas, page, step.prose.in(frame.language));
    page.cut_top(gap_between_parts);
    if (experiment_mentioned_in(step.prose.in(frame.language))) {
        Rect row = page.cut_top(28, gap_between_parts);
        frame.offer_at_left(row, Command::Compare,
                            frame.button_for(Command::Compare, frame.say("compare.open")));
    }
    if (step.question) {
        draw_question(frame, walk, page);
    }
    const bool finished = walk.player().at_end_of_step();
    if (finished && !walk.result().table.empty()) {
        draw_table(frame, page,
                   lessons::in_words(walk.result().table, walk.run().lesson, frame.language));
    }
    draw_parameters(frame, walk, page);
    if ((!walk.result().commands.empty() || !walk.result().output.empty()) &&
        !has_terminal_panel(frame.session)) {
        draw_commands(frame, walk, page);
    }
    if (walk.result().commands.empty() &&
        (!step.view || step.kind != lessons::StepKind::Workload)) {
        draw_calls(frame, walk, page);
    }
    if (finished && walk.result().verdict == Verdict::Passed) {
        Rect row = page.cut_top(line_height(Face::Small), gap_between_parts);
        canvas.hint(row, walk.result().expected);
        icon(canvas, row.cut_left(12, 6).centre(), Icon::Tick, strong(Tone::Good));
        canvas.text(row, frame.say("verdict.passed"), {Face::Small, strong(Tone::Good)});
    }
}

} // namespace

void draw_warnings(Frame& frame, const Walkthrough& walk, Rect& page) {
    for (const std::string& warning : walk.run().warnings) {
        notice(frame.canvas, page, Tone::Busy, frame.say("warning"),
               views::translated(warning, frame.language));
    }
}

void draw_lesson(Frame& frame, Walkthrough& walk, Rect box) {
    if (frame.session.workbench() != nullptr) {
        draw_workbench_panel(frame, box);
        return;
    }
    Canvas& canvas = frame.canvas;
    const std::size_t number = walk.player().stop().step;
    card(canvas, box);
    const Rect rest = card_title(
        canvas, box,
        frame.say("step", {{"number", number + 1}, {"count", walk.player().steps().size()}}));
    canvas.text(rest, walk.scenario().title.in(frame.language),
                {Face::Small, colour::faint_ink, Align::Right});
    draw_changes(frame, box);
    box.cut_bottom(2);
    const std::string page = fmt::format("lesson {} {}", walk.run().lesson.name, number);
    frame.scroll_by_pages(page, box, card_margin,
                          [&](Rect& room) { draw_step(frame, walk, room); });
}

} // namespace rdmalab::gui
