// The list of lessons and the list of keys.

#include "gui/dialogs/dialogs.hpp"
#include "gui/workbench/parts.hpp"
#include "views/panels/tally_text.hpp"

namespace rdmalab::gui {
namespace {

void draw_lesson_entry(Frame& frame, Rect& page, std::size_t index) {
    Canvas& canvas = frame.canvas;
    const lessons::Lesson& lesson = frame.session.course()[index];
    const bool chosen = frame.session.arrangement().choice == index;
    const lessons::Tally tally = frame.session.tally(lesson);
    const auto contents = [&](Rect& inner) {
        Rect words = inner;
        const Rect number = words.cut_left(28, 10).cut_top(28);
        const bool open = frame.session.place_in_course() == index;
        canvas.fill(number, open ? strong(Tone::Accent) : colour::rule, 14);
        canvas.text(number, std::to_string(lesson.number),
                    {Face::Label, open ? colour::paper : colour::ink, Align::Centre});
        Rect title = words.cut_top(line_height(Face::Strong));
        for (auto backend = lesson.backends.rbegin(); backend != lesson.backends.rend();
             ++backend) {
            const Chip runs_on{frame.say("backend." + to_text(*backend)),
                               *backend == trace::BackendKind::Hardware ? Tone::Busy
                                                                        : Tone::Accent};
            chip(canvas, title.cut_right(chip_width(canvas, runs_on), 4), runs_on);
        }
        if (tally.reached != 0) {
            const Chip done{views::progress_in_words(tally, frame.language),
                            tally.reached == tally.steps ? Tone::Good : Tone::Plain};
            chip(canvas, title.cut_right(chip_width(canvas, done), 4), done);
        }
        canvas.text(title, lesson.title.in(frame.language), {Face::Strong});
        markdown(canvas, words, lesson.summary.in(frame.language), colour::faint_ink);
        inner.cut_top(words.y - inner.y);
    };
    const Rect box = boxed(canvas, page, colour::shade, contents);
    if (chosen || canvas.hovered(box)) {
        canvas.outline(box, chosen ? strong(Tone::Accent) : colour::wire, 6);
    }
    if (chosen) {
        canvas.reveal(box, index);
    }
    if (canvas.pressed(box)) {
        frame.later([index](Session& session) { session.open_lesson(index); });
    }
    if (tally.reached != 0 && frame.session.place_in_course() == index) {
        Rect row = page.cut_top(24, 8);
        if (button_at_right(
                canvas, row,
                {.label = frame.say("progress.reset"), .hint = frame.say("progress.reset.hint")})) {
            frame.later([index](Session& session) { session.forget_progress(index); });
        }
    }
}

std::vector<KeyLine> keys_in_use(Session& session) {
    const bool compares = session.comparison() != nullptr;
    const Workbench* bench = session.workbench();
    std::vector<KeyLine> lines = bench != nullptr ? keys_of(*bench) : std::vector<KeyLine>{};
    for (const Binding& binding : compares ? comparison_bindings() : bindings()) {
        if (bench != nullptr && !works_in(*bench, binding.command)) {
            continue;
        }
        if (binding.command == Command::Edit) {
            lines.push_back(compares ? KeyLine{"1–6", "compare.experiment"}
                                     : KeyLine{"1–9", "answer"});
        }
        lines.push_back({binding.cap, binding.name});
    }
    lines.insert(lines.end(), {{"Tab", "tab"}, {"F6", "panel"}, {"Enter", "enter"}});
    return lines;
}

void draw_keys(Frame& frame, Rect& page) {
    constexpr float line_pitch = 23;
    const std::vector<KeyLine> lines = keys_in_use(frame.session);
    const std::size_t rows = (lines.size() + 1) / 2;
    const Rect all = page.cut_top(line_pitch * as_length(rows));
    for (std::size_t at = 0; at < lines.size(); ++at) {
        const auto& [cap, name] = lines[at];
        Rect row{all.x + (at < rows ? 0 : all.width / 2), all.y + line_pitch * as_length(at % rows),
                 all.width / 2 - 10, line_pitch};
        key_cap(frame.canvas, row.cut_left(54, 10).cut_right(key_width(frame.canvas, cap)), cap,
                colour::ink);
        frame.canvas.text(row, frame.say(fmt::format("key.{}", name)), {});
    }
}

} // namespace

void draw_lesson_list(Frame& frame, Rect screen) {
    const Rect box = dialog(frame, screen, {820, screen.height - 60}, "lessons");
    frame.canvas.scroll("lessons", box, dialog_margin, [&](Rect& page) {
        for (std::size_t index = 0; index < frame.session.course().size(); ++index) {
            draw_lesson_entry(frame, page, index);
        }
    });
}

void draw_key_list(Frame& frame, Rect screen) {
    const auto keys = [&](Rect& page) { draw_keys(frame, page); };
    const Rect box = dialog(frame, screen, {860, height_of(820, keys) + 70}, "keys");
    frame.scroll_by_pages("keys", box, dialog_margin, keys);
}

} // namespace rdmalab::gui
