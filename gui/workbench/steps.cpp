// The scenario's steps, and what came of the one at the cursor.

#include "gui/workbench/parts.hpp"
#include "views/translation.hpp"

namespace rdmalab::gui {
namespace {

using lessons::Verdict;

/// Bad if it could not be done, and Busy if it brought a warning or an error.
Tone tone_of_step(const lessons::ScenarioRun& run, std::size_t number) {
    const lessons::StepResult& result = run.steps.at(number);
    if (result.verdict != Verdict::Done) {
        return Tone::Bad;
    }
    const bool troubled = std::ranges::any_of(run.trace.findings, [&](const trace::Finding& found) {
        return found.severity != trace::Severity::Note && found.event &&
               found.event->value >= result.begin && found.event->value < result.end;
    });
    return troubled ? Tone::Busy : Tone::Good;
}

/// `walk` is null while the scenario's run has yet to come.
void draw_step_row(Frame& frame, const Workbench& bench, const views::Walkthrough* walk, Rect row,
                   std::size_t number) {
    Canvas& canvas = frame.canvas;
    const std::vector<json::Value>& steps = bench.scenario().steps;
    const bool selected = walk != nullptr && walk->player().stop().step == number;
    if (list_row(canvas, row, selected) && walk != nullptr) {
        frame.later(
            [number](Session& session) { session.walkthrough()->player().go_to_step(number); });
    }
    if (selected) {
        canvas.reveal(row, number);
    }
    canvas.text(row.cut_left(canvas.width_of("000", Face::Small) * 0.8F, 8),
                std::to_string(number + 1), {Face::Small, colour::faint_ink, Align::Right});
    const Rect mark = row.cut_right(14, 6);
    if (const Tone tone =
            walk != nullptr ? tone_of_step(walk->scenario_run(), number) : Tone::Plain;
        tone == Tone::Busy) {
        canvas.text(mark, "!", {Face::Strong, strong(tone), Align::Centre});
        canvas.hint(mark, words(frame, "step-troubled"));
    } else if (tone != Tone::Plain) {
        icon(canvas, mark.centre(), tone == Tone::Good ? Icon::Tick : Icon::Cross, strong(tone));
    }
    if (number == 0 || number > steps.size()) {
        canvas.text(row, words(frame, number == 0 ? "form.up" : "form.afterwards"),
                    {Face::Body, colour::faint_ink});
        return;
    }
    const json::Value& step = steps[number - 1];
    row.cut_left(canvas.text(row, workbench::title_of(step, frame.language), {Face::Body}), 8);
    const std::string actors = workbench::actors_of(step);
    if (canvas.width_of(actors, Face::Small) <= row.width) {
        canvas.text(row, actors, {Face::Small, colour::faint_ink, Align::Right});
    } else {
        canvas.hint(row, actors);
    }
}

void draw_step_tools(Frame& frame, const Workbench& bench, Rect row,
                     std::optional<std::size_t> step) {
    Canvas& canvas = frame.canvas;
    if (button_at_left(canvas, row, labelled(frame, "add-step", "A", Button::Look::Primary))) {
        wish(frame, [](Workbench& own) { own.dialog = Dialog::Steps; });
    }
    const std::size_t at = step.value_or(0);
    const auto offer = [&](Button tool, bool enabled, std::function<void(Workbench&)> action) {
        tool.enabled = enabled && step;
        if (button_at_right(canvas, row, tool)) {
            wish(frame, std::move(action));
        }
    };
    offer({.icon = Icon::Cross, .hint = words(frame, "delete-step")}, true,
          [at](Workbench& own) { own.remove_step(at); });
    offer({.label = "↓", .hint = words(frame, "step-later")},
          at + 1 < bench.scenario().steps.size(),
          [at](Workbench& own) { own.move_step(at, true); });
    offer({.label = "↑", .hint = words(frame, "step-earlier")}, at > 0,
          [at](Workbench& own) { own.move_step(at, false); });
    offer(labelled(frame, "edit-step"), true, [at](Workbench& own) { own.edit_step(at); });
}

void draw_outcome(Frame& frame, const Workbench& bench, views::Walkthrough& walk, Rect& page) {
    Canvas& canvas = frame.canvas;
    const lessons::StepResult& result = walk.result();
    const std::size_t number = walk.player().stop().step;
    const std::vector<json::Value>& steps = bench.scenario().steps;
    page.cut_top(8);
    draw_warnings(frame, walk, page);
    if (result.verdict != Verdict::Done) {
        notice(canvas, page, Tone::Bad, words(frame, "step-refused"),
               result.verdict == Verdict::Failed
                   ? views::translated(result.found, frame.language)
                   : frame.say("verdict.blocked.why",
                               {{"found", views::translated(result.found, frame.language)}}));
        paragraph(canvas, page, words(frame, "step-remedy"), {Face::Small});
        page.cut_top(8);
    }
    if (walk.player().at_end_of_step() && !result.table.empty()) {
        draw_table(frame, page, lessons::in_words(result.table, walk.run().lesson, frame.language));
    }
    const std::string about = number == 0             ? "up"
                              : number > steps.size() ? "afterwards"
                                                      : workbench::form_of(steps[number - 1])->name;
    paragraph(canvas, page, words(frame, "help." + about), {Face::Small, colour::faint_ink});
    page.cut_top(8);
    if (steps.empty()) {
        notice(canvas, page, Tone::Accent, "", words(frame, "no-steps"));
        Rect row = page.cut_top(control_height, 8);
        if (button_at_left(canvas, row, labelled(frame, "form.pair"))) {
            wish(frame, [](Workbench& own) { own.begin_step(workbench::form_named("pair")); });
        }
    }
    result.commands.empty() ? draw_calls(frame, walk, page) : draw_commands(frame, walk, page);
}

} // namespace

void draw_steps(Frame& frame, const Workbench& bench, Rect box) {
    constexpr float pitch = line_height(Face::Body) + 3;
    Canvas& canvas = frame.canvas;
    views::Walkthrough* walk = bench.is_current() ? frame.session.walkthrough() : nullptr;
    const std::size_t own = bench.scenario().steps.size();
    const std::size_t rows = walk != nullptr ? walk->player().steps().size() : own + 1;
    draw_changes(frame, box);
    box.cut_top(4);
    const Rect list = box.cut_top(std::min(pitch * as_length(rows), box.height * 0.42F));
    canvas.scroll("steps", list, card_margin, [&](Rect& page) {
        for (std::size_t number = 0; number < rows; ++number) {
            draw_step_row(frame, bench, walk, page.cut_top(pitch), number);
        }
    });
    const std::size_t shown = walk != nullptr ? std::min(walk->player().stop().step, own) : 0;
    draw_step_tools(frame, bench, box.cut_top(control_height + 14).inset(card_margin, 7),
                    shown > 0 ? std::optional(shown - 1) : std::nullopt);
    canvas.fill(box.cut_top(1), colour::rule);
    box.cut_bottom(2);
    if (walk != nullptr) {
        const std::string name = fmt::format("outcome {}", walk->player().stop().step);
        frame.scroll_by_pages(name, box, card_margin,
                              [&](Rect& page) { draw_outcome(frame, bench, *walk, page); });
    } else if (!frame.session.progress() && !bench.wants_run()) {
        box = box.inset(card_margin, 8);
        notice(canvas, box, Tone::Busy, "", words(frame, "stale"));
    }
}

} // namespace rdmalab::gui
