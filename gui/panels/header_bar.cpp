#include "gui/workbench/parts.hpp"
#include "views/panels/layout.hpp"
#include "views/story/extent.hpp"
#include "views/translation.hpp"

namespace rdmalab::gui {
namespace {

using trace::BackendKind;

Button on_night(Button button) {
    button.look = Button::Look::OnNight;
    return button;
}

/// Two queues that face each other.
void draw_mark(Canvas& canvas, Rect box) {
    const Point middle = box.centre();
    arrow(canvas, middle + Point{-9, -4}, middle + Point{10, -4}, colour::night_accent, 2);
    arrow(canvas, middle + Point{9, 4}, middle + Point{-10, 4}, colour::night_good, 2);
}

std::string backend_label(Frame& frame, BackendKind backend) {
    std::string label = frame.say("backend." + to_text(backend));
    if (backend == BackendKind::Hardware && frame.session.backend() == backend) {
        const auto& nodes = frame.session.walkthrough()->trace().fabric.nodes;
        if (!nodes.empty()) {
            const std::string& device = nodes.front().device;
            label += " · " + (device.starts_with("rxe") ? "SoftRoCE" : device);
        }
    }
    return label;
}

/// The lit half is the backend that made what is on screen, whatever has been asked for since.
void draw_backend_switch(Frame& frame, Rect& row) {
    Canvas& canvas = frame.canvas;
    constexpr std::array backends{BackendKind::Simulator, BackendKind::Hardware};
    const auto width_of = [&](BackendKind backend) {
        return canvas.width_of(backend_label(frame, backend), Face::Label) + 24;
    };
    Rect box = row.cut_right(width_of(backends[0]) + width_of(backends[1]) + 31, 12);
    canvas.fill(box, colour::dusk, 6);
    box = box.inset(2, 2);
    for (const BackendKind backend : backends) {
        const Rect half = box.cut_left(width_of(backend));
        const bool in_use = frame.session.backend() == backend;
        const bool possible = frame.session.can_run_on(backend);
        const auto progress = frame.session.progress();
        Colour ink = possible ? colour::night_ink : colour::night_ink.faded(0x60);
        if (in_use) {
            canvas.fill(
                half, backend == BackendKind::Hardware ? colour::night_busy : colour::night_accent,
                5);
            ink = colour::night;
        } else if (progress && progress->backend == backend) {
            canvas.outline(half, colour::faint_night_ink, 5);
        }
        canvas.text(half, backend_label(frame, backend), {Face::Label, ink, Align::Centre});
        const std::string name = "backend." + to_text(backend);
        canvas.hint(half, frame.say(in_use || possible ? name + ".hint" : "backend.impossible"));
        if ((possible || in_use) && canvas.clicked(half)) {
            frame.later([backend](Session& session) { session.use_backend(backend); });
        }
    }
    key_cap(canvas, box.inset(5, 0), binding_of(Command::Backend).cap, colour::night_ink);
}

/// In the header, because that alone stays in view however the window is arranged.
void draw_extent(Frame& frame, Rect& row, const trace::Trace& trace) {
    const char* if_capped = trace.filter.is_set() ? "extent.both" : "extent.capped";
    const Chip extent{frame.say(trace.capped || trace.cut_short ? if_capped : "extent.filtered"),
                      Tone::Busy, join(views::describe_extent(trace, frame.language), "\n")};
    chip(frame.canvas, row.cut_right(chip_width(frame.canvas, extent, Face::Label) + 8, 12), extent,
         Face::Label);
}

/// The lesson's panel tells them only at the first step, where a window may not open.
void draw_warning_mark(Frame& frame, Rect& row, const std::vector<std::string>& warnings) {
    constexpr std::size_t most_told = 5;
    const std::string all =
        join({warnings.begin(),
              warnings.begin() + static_cast<std::ptrdiff_t>(std::min(warnings.size(), most_told))},
             "\n");
    const Chip mark{frame.say("warnings", {{"count", warnings.size()}}), Tone::Busy,
                    views::translated(all, frame.language) +
                        (warnings.size() > most_told ? "\n…" : "")};
    chip(frame.canvas, row.cut_right(chip_width(frame.canvas, mark, Face::Label) + 8, 12), mark,
         Face::Label);
}

} // namespace

void draw_header(Frame& frame, Rect box) {
    Canvas& canvas = frame.canvas;
    canvas.fill(box, colour::night);
    Rect row = box.inset(12, 8);
    draw_mark(canvas, row.cut_left(22, 8));
    const bool has_room = !frame.session.arrangement().one_pane;
    if (has_room) {
        row.cut_left(canvas.text(row, "rdmalab", {Face::Title, colour::night_ink}), 18);
    }
    frame.offer_at_left(
        row, Command::Lessons,
        on_night(frame.button_for(Command::Lessons, frame.say("lessons"), Icon::Menu)));

    frame.offer_at_right(row, Command::Menu,
                         on_night(frame.button_for(Command::Menu, frame.say("menu"))));
    if (has_room && frame.session.arrangement().has_chinese) {
        frame.offer_at_right(
            row, Command::Language,
            on_night(frame.button_for(Command::Language, frame.say("other-language"))));
    }
    row.cut_right(6);
    if (const Comparison* comparison = frame.session.comparison()) {
        draw_experiments(frame, *comparison, row);
        return;
    }
    if (const Workbench* bench = frame.session.workbench()) {
        draw_workbench_title(frame, *bench, row);
        return;
    }
    draw_backend_switch(frame, row);
    if (const views::Walkthrough* walk = frame.session.walkthrough()) {
        if (walk->trace().is_partial()) {
            draw_extent(frame, row, walk->trace());
        }
        if (!walk->run().warnings.empty()) {
            draw_warning_mark(frame, row, walk->run().warnings);
        }
    }

    const lessons::Lesson& lesson = frame.session.lesson();
    row.cut_left(10);
    if (lesson.number > 0) {
        row.cut_left(canvas.text(row, frame.say("lesson.number", {{"number", lesson.number}}),
                                 {Face::Body, colour::faint_night_ink}),
                     10);
    }
    row.cut_left(
        canvas.text(row, lesson.title.in(frame.language), {Face::Strong, colour::night_ink}), 10);
    // The menu has these too.
    for (const auto& [command, id] :
         {std::pair{Command::Compare, "compare"}, {Command::Workbench, "workbench"}}) {
        const Button other = on_night(frame.button_for(command, frame.say(id)));
        if (button_width(canvas, other) <= row.width) {
            frame.offer_at_right(row, command, other);
        }
    }
}

} // namespace rdmalab::gui
