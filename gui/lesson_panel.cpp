#include "gui/panels.hpp"
#include "views/calls.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rdmalab::gui {
namespace {

using lessons::Verdict;
using views::Walkthrough;

constexpr float gap = 10;

void heading(Frame& frame, Rect& page, std::string_view id) {
    frame.canvas.text(page.cut_top(line_height(Face::Label), 3), frame.say(id),
                      {Face::Label, colour::faint_ink});
}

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
    page.cut_top(gap);
    if (walk.answer()) {
        frame.canvas.reveal({page.x, top, page.width, page.y - top}, 0);
    }
}

std::string value_in(const std::map<std::string, std::string>& values, const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() ? "" : found->second;
}

std::string label_of(const Frame& frame, const std::string& name) {
    const auto& parameters = frame.session.lesson().parameters;
    const auto found = std::ranges::find(parameters, name, &lessons::Parameter::name);
    return found == parameters.end() ? name : found->label.in(frame.language);
}

void set_later(Frame& frame, const std::string& name, const std::string& value) {
    frame.later([name, value](Session& session) { session.set_parameter(name, value); });
}

/// With the keyboard, each press of the key for editing takes the next choice.
void draw_choices(Frame& frame, Rect& page, const lessons::Parameter& parameter,
                  const std::string& value, bool take_next) {
    Rect row{};
    for (const std::string& choice : parameter.choices) {
        const Button option{.label = choice,
                            .look = equal_ignoring_case(choice, value) ? Button::Look::Primary
                                                                       : Button::Look::Plain};
        if (button_width(frame.canvas, option) > row.width) {
            row = page.cut_top(26, 4);
        }
        if (button_at_left(frame.canvas, row, option)) {
            set_later(frame, parameter.name, choice);
        }
    }
    if (take_next) {
        const auto at = std::ranges::find(parameter.choices, value) - parameter.choices.begin();
        set_later(frame, parameter.name, parameter.choices[(at + 1) % parameter.choices.size()]);
    }
}

void draw_parameter(Frame& frame, Walkthrough& walk, Rect& page,
                    const lessons::Parameter& parameter, bool take_focus) {
    Canvas& canvas = frame.canvas;
    const std::string& name = parameter.name;
    const auto& failure = frame.session.failure();
    const bool refused = failure && failure->parameter == name;
    const bool changed = frame.session.settings().parameters.contains(name);
    const std::string usual = value_in(walk.scenario_run().usual_values, name);
    std::string value = changed ? frame.session.settings().parameters.at(name) : usual;
    value = refused ? failure->typed : value;

    const float top = page.y;
    if (!parameter.choices.empty()) {
        paragraph(canvas, page, label_of(frame, name), {Face::Small});
        page.cut_top(2);
        draw_choices(frame, page, parameter, value, take_focus);
    } else {
        Rect row = page.cut_top(0);
        row.height = 26;
        const Rect box = row.cut_right(128, 8);
        const auto label = [&](Rect& room) {
            paragraph(canvas, room, label_of(frame, name), {Face::Small});
        };
        const float height = height_of(row.width, label);
        row.cut_top(std::max(0.0F, (26 - height) / 2));
        label(row);
        page.cut_top(std::max(height, 26.0F), 4);
        const Tone tone = refused ? Tone::Bad : Tone::Busy;
        canvas.fill(box, refused || changed ? tint(tone) : colour::paper, 5);
        canvas.outline(box, refused || changed ? strong(tone) : colour::wire, 5);
        const std::string field = fmt::format("{} {}", name, walk.player().stop().step);
        if (const auto typed = canvas.field(field, box, value, take_focus)) {
            set_later(frame, name, *typed);
        }
    }
    if (refused) {
        paragraph(canvas, page, failure->message, {Face::Small, strong(Tone::Bad)});
        page.cut_top(4);
    }
    if (refused || changed) {
        Rect row = page.cut_top(22, 6);
        if (button_at_right(canvas, row, {frame.say("parameter.restore", {{"value", usual}})})) {
            set_later(frame, name, "");
        }
    }
    if (refused || take_focus) {
        canvas.reveal({page.x, top, page.width, page.y - top},
                      std::hash<std::string>{}(value) + (refused ? 1 : 0));
    }
}

void draw_parameters(Frame& frame, Walkthrough& walk, Rect& page) {
    if (walk.step().parameters.empty() || !frame.session.can_run_on(walk.trace().backend)) {
        return;
    }
    Rect title = page.cut_top(line_height(Face::Label), 5);
    title.cut_left(
        frame.canvas.text(title, frame.say("parameter.title"), {Face::Label, colour::faint_ink}),
        6);
    key_cap(frame.canvas, title.cut_left(17), binding_of(Command::Edit).cap, colour::ink);
    bool take_focus = frame.session.arrangement().focus_field;
    for (const lessons::Parameter& parameter : frame.session.lesson().parameters) {
        if (std::ranges::find(walk.step().parameters, parameter.name) !=
            walk.step().parameters.end()) {
            draw_parameter(frame, walk, page, parameter, std::exchange(take_focus, false));
        }
    }
    page.cut_top(gap - 4);
}

/// Code that is too long for a line goes on in the next, and a comment stays a comment there.
void draw_code_line(Canvas& canvas, Rect& page, std::string_view line, bool refused) {
    const auto comment = std::min(line.find("//"), line.size());
    const Pen remark{Face::SmallCode, refused ? Colour{0xffa08f} : Colour{0x8fd9b9}};
    const bool is_call =
        line.find("ibv_") != std::string_view::npos && line.find('(') != std::string_view::npos;
    const Pen code{Face::SmallCode, is_call ? colour::night_accent : colour::night_ink};
    if (canvas.width_of(line, code.face) <= page.width) {
        Rect row = page.cut_top(line_height(code.face));
        row.cut_left(canvas.text(row, line.substr(0, comment), code));
        canvas.text(row, line.substr(comment), remark);
        return;
    }
    if (!trim(line.substr(0, comment)).empty()) {
        paragraph(canvas, page, line.substr(0, comment), code);
    }
    paragraph(canvas, page, line.substr(comment), remark);
}

/// Whether a call enters the kernel, as on the adapters that the simulator models. On hardware
/// that depends on the driver.
std::optional<Chip> path_of(const Frame& frame, const trace::Trace& trace,
                            const trace::Event& call) {
    const auto* destroyed = call.as<trace::Destroyed>();
    const bool of_address_handle = call.as<trace::AhCreated>() != nullptr ||
                                   (destroyed != nullptr && destroyed->kind == ObjectKind::Ah);
    if (trace.backend == trace::BackendKind::Hardware || of_address_handle) {
        return std::nullopt;
    }
    const bool bypasses =
        call.as<trace::SendPosted>() != nullptr || call.as<trace::ReceivePosted>() != nullptr ||
        call.as<trace::CompletionPolled>() != nullptr || call.as<trace::PollEmpty>() != nullptr ||
        call.as<trace::CqArmed>() != nullptr;
    const std::string id = bypasses ? "call.bypass" : "call.kernel";
    return Chip{frame.say(id), bypasses ? Tone::Good : Tone::Control, frame.say(id + ".hint")};
}

void draw_call(Frame& frame, Walkthrough& walk, Rect& page, trace::EventId call) {
    Canvas& canvas = frame.canvas;
    const trace::Event& event = walk.trace()[call];
    Rect title = page.cut_top(chip_height, 4);
    if (const auto path = path_of(frame, walk.trace(), event)) {
        chip(canvas, title.cut_right(chip_width(canvas, *path), 6), *path);
    }
    canvas.text(title,
                frame.say("call.title",
                          {{"host", walk.index().place(event)}, {"verb", views::verb_of(event)}}),
                {Face::Label, colour::faint_ink});
    const auto code = views::call_code(walk.index(), call);
    Rect wider = page.inset(-3, 0);
    boxed(canvas, wider, colour::night, [&](Rect& inner) {
        inner = inner.inset(-5, 0);
        for (const std::string& line : code) {
            draw_code_line(canvas, inner, line, event.error != Errno::Ok);
        }
    });
    page.cut_top(wider.y - page.y);
}

/// A call's code holds its result, so it waits until the call has been made.
void draw_calls(Frame& frame, Walkthrough& walk, Rect& page) {
    constexpr std::size_t most_in_full = 4;
    const views::Player& player = walk.player();
    const auto is_made = [&](trace::Cause call) {
        return call && call->value < player.stop().cursor &&
               !views::verb_of(walk.trace()[*call]).empty();
    };
    if (walk.result().calls.size() <= most_in_full && !walk.result().calls.empty()) {
        for (const trace::EventId call : walk.result().calls) {
            if (is_made(call)) {
                draw_call(frame, walk, page, call);
            }
        }
        return;
    }
    for (std::size_t stop = player.stop_number() + 1; stop-- > player.step().first_stop;) {
        if (const trace::Cause call = player.stops()[stop].event; is_made(call)) {
            paragraph(frame.canvas, page, frame.say("call.latest"),
                      {Face::Small, colour::faint_ink});
            page.cut_top(4);
            draw_call(frame, walk, page, *call);
            return;
        }
    }
}

/// Each column gets the width of its longest word, and a share of the rest by its longest cell.
std::vector<float> column_widths(Canvas& canvas, const lessons::Table& table, float width) {
    constexpr float padding = 9;
    std::vector<float> least(table.front().size());
    std::vector<float> most(least.size());
    for (const auto& row : table) {
        for (std::size_t column = 0; column < std::min(row.size(), least.size()); ++column) {
            const bool may_wrap = column == 0 || &row == &table.front();
            const float whole = canvas.width_of(row[column], Face::Label) + padding;
            most[column] = std::max(most[column], whole);
            for (const std::string_view word : split(row[column], ' ')) {
                const float wrapped = std::min(canvas.width_of(word, Face::Label), 72.0F) + padding;
                least[column] = std::max(least[column], may_wrap ? wrapped : whole);
            }
        }
    }
    const float needed = std::accumulate(least.begin(), least.end(), 0.0F);
    const float wanted = std::accumulate(most.begin(), most.end(), 0.0F);
    for (std::size_t column = 0; column < least.size(); ++column) {
        if (wanted <= width) {
            least[column] = most[column] * width / wanted;
        } else if (needed >= width) {
            least[column] *= width / needed;
        } else {
            least[column] += (most[column] - least[column]) * (width - needed) / (wanted - needed);
        }
    }
    return least;
}

void draw_table(Frame& frame, Rect& page, const lessons::Table& table) {
    Canvas& canvas = frame.canvas;
    heading(frame, page, "table.title");
    const std::vector<float> widths = column_widths(canvas, table, page.width);
    for (const auto& row : table) {
        const bool is_heading = &row == &table.front();
        page.cut_top(3);
        Rect rest = page;
        float bottom = page.y;
        for (std::size_t column = 0; column < std::min(row.size(), widths.size()); ++column) {
            Rect cell = rest.cut_left(widths[column]);
            column == 0 ? cell.cut_right(8) : cell.cut_left(8);
            paragraph(canvas, cell, row[column],
                      {is_heading ? Face::Label : Face::Small, colour::ink,
                       column == 0 ? Align::Left : Align::Right});
            bottom = std::max(bottom, cell.y);
        }
        page.cut_top(bottom - page.y + 3);
        canvas.fill(page.cut_top(1), is_heading ? colour::wire : colour::rule);
    }
    page.cut_top(gap);
}

/// Told above the prose, which speaks of the run that the lesson expects.
void draw_surprise(Frame& frame, Walkthrough& walk, Rect& page) {
    const lessons::StepResult& result = walk.result();
    const views::Details details{{"expected", result.expected}, {"found", result.found}};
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
    page.cut_top(gap);
    paragraph(canvas, page, step.title.in(frame.language), {Face::Title});
    page.cut_top(6);
    if (walk.player().stop().step == 0) {
        for (const std::string& warning : walk.run().warnings) {
            notice(canvas, page, Tone::Busy, frame.say("warning"), warning);
        }
    }
    if (walk.trace().capped) {
        notice(canvas, page, Tone::Busy, frame.say("warning"), frame.say("capped"));
    }
    draw_surprise(frame, walk, page);
    markdown(canvas, page, step.prose.in(frame.language));
    page.cut_top(gap);
    if (step.question) {
        draw_question(frame, walk, page);
    }
    const bool finished = walk.player().at_end_of_step();
    if (finished && !walk.result().table.empty()) {
        draw_table(frame, page,
                   lessons::in_words(walk.result().table, walk.run().lesson, frame.language));
    }
    draw_parameters(frame, walk, page);
    draw_calls(frame, walk, page);
    if (finished && walk.result().verdict == Verdict::Passed) {
        Rect row = page.cut_top(line_height(Face::Small), gap);
        canvas.hint(row, walk.result().expected);
        icon(canvas, row.cut_left(12, 6).centre(), Icon::Tick, strong(Tone::Good));
        canvas.text(row, frame.say("verdict.passed"), {Face::Small, strong(Tone::Good)});
    }
}

/// Always in view, so that no change is forgotten on the way to its consequence.
void draw_changes(Frame& frame, Rect& box) {
    if (!frame.session.has_changes()) {
        return;
    }
    std::vector<std::string> changes;
    for (const auto& [name, value] : frame.session.settings().parameters) {
        changes.push_back(fmt::format("{} = {}", name, value));
    }
    for (const auto& [scenario, faults] : frame.session.settings().faults) {
        for (const std::string& fault : faults) {
            const auto packet = dropped_by(fault);
            changes.push_back(packet ? frame.say("changes.drop", {{"packet", *packet}}) : fault);
        }
    }
    Rect row = box.cut_bottom(42).inset(6, 6);
    frame.canvas.fill(row, tint(Tone::Busy), 6);
    row = row.inset(3, 3);
    row.cut_left(7);
    if (!frame.session.lesson().files.empty()) {
        frame.offer_at_right(row, Command::Undo,
                             frame.button_for(Command::Undo, frame.say("changes.undo")));
    }
    row.cut_left(frame.canvas.text(row, frame.say("changes"), {Face::Label, strong(Tone::Busy)}),
                 6);
    frame.canvas.text(row, join(changes, ", "), {Face::Small});
}

} // namespace

void draw_lesson(Frame& frame, Walkthrough& walk, Rect box) {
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
