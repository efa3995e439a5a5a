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

/// The width of a column's longest word, or of a value that must not wrap; and of its longest cell.
struct ColumnRoom {
    std::size_t column = 0;
    float least = 0;
    float most = 0;
};

ColumnRoom room_of_column(Canvas& canvas, const lessons::Table& table, std::size_t column) {
    constexpr float padding = 9;
    ColumnRoom room{column};
    for (const auto& row : table) {
        const bool is_heading = &row == &table.front();
        const Face face = is_heading ? Face::Label : Face::Small;
        const std::string_view cell = column < row.size() ? row[column] : std::string_view();
        const float whole = canvas.width_of(cell, face) + padding;
        room.most = std::max(room.most, whole);
        for (const std::string_view word : split(cell, ' ')) {
            const float wrapped = std::min(canvas.width_of(word, face), 72.0F) + padding;
            room.least = std::max(room.least, column == 0 || is_heading ? wrapped : whole);
        }
    }
    return room;
}

/// Each column gets its least width, and a share of the rest by its longest cell.
std::vector<float> column_widths(std::span<const ColumnRoom> columns, float width) {
    float needed = 0;
    float wanted = 0;
    for (const ColumnRoom& room : columns) {
        needed += room.least;
        wanted += room.most;
    }
    std::vector<float> widths;
    for (const auto& [column, least, most] : columns) {
        if (wanted <= width) {
            widths.push_back(most * width / wanted);
        } else if (needed >= width) {
            widths.push_back(least * width / needed);
        } else {
            widths.push_back(least + (most - least) * (width - needed) / (wanted - needed));
        }
    }
    return widths;
}

void draw_columns(Canvas& canvas, Rect& page, const lessons::Table& table,
                  std::span<const ColumnRoom> columns) {
    const std::vector<float> widths = column_widths(columns, page.width);
    for (const auto& row : table) {
        const bool is_heading = &row == &table.front();
        page.cut_top(3);
        Rect rest = page;
        float bottom = page.y;
        for (std::size_t at = 0; at < columns.size() && columns[at].column < row.size(); ++at) {
            Rect cell = rest.cut_left(widths[at]);
            at == 0 ? cell.cut_right(8) : cell.cut_left(8);
            paragraph(canvas, cell, row[columns[at].column],
                      {is_heading ? Face::Label : Face::Small, colour::ink,
                       at == 0 ? Align::Left : Align::Right});
            bottom = std::max(bottom, cell.y);
        }
        page.cut_top(bottom - page.y + 3);
        canvas.fill(page.cut_top(1), is_heading ? colour::wire : colour::rule);
    }
    page.cut_top(gap_between_parts);
}

} // namespace

/// The columns that do not fit go on below, beside the first one again.
void draw_table(Frame& frame, Rect& page, const lessons::Table& table) {
    Canvas& canvas = frame.canvas;
    canvas.text(page.cut_top(line_height(Face::Label), 3), frame.say("table.title"),
                {Face::Label, colour::faint_ink});
    std::vector<ColumnRoom> columns{room_of_column(canvas, table, 0)};
    float needed = columns.front().least;
    for (std::size_t column = 1; column < table.front().size(); ++column) {
        const ColumnRoom room = room_of_column(canvas, table, column);
        if (columns.size() > 1 && needed + room.least > page.width) {
            draw_columns(canvas, page, table, columns);
            columns.resize(1);
            needed = columns.front().least;
        }
        columns.push_back(room);
        needed += room.least;
    }
    draw_columns(canvas, page, table, columns);
}

namespace {

/// Told above the prose, which speaks of the run that the lesson expects.
void draw_surprise(Frame& frame, Walkthrough& walk, Rect& page) {
    const lessons::StepResult& result = walk.result();
    const views::Details details{{"expected", result.expected},
                                 {"found", views::translated(result.found, frame.language)}};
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
    canvas.scroll_by(page, 0.8F * box.height *
                               static_cast<float>(frame.session.arrangement().pages_to_turn));
    canvas.scroll(page, box, card_margin, [&](Rect& room) { draw_step(frame, walk, room); });
}

} // namespace rdmalab::gui
