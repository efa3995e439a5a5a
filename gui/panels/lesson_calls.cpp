// A step's calls as libibverbs code.

#include "gui/panels/panels.hpp"
#include "views/calls/calls.hpp"
#include "views/findings.hpp"
#include "views/text/unicode.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

using views::Walkthrough;

/// Code that is too long for a line goes on in the next, and a comment stays a comment there.
void draw_code_line(Canvas& canvas, Rect& page, std::string_view line, bool refused) {
    const auto comment = std::min(line.find("//"), line.size());
    const Pen remark{Face::SmallCode, refused ? colour::night_bad : colour::night_good};
    const bool is_call =
        (line.find("ibv_") != std::string_view::npos || line.starts_with("rdma_")) &&
        line.find('(') != std::string_view::npos;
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
    if (event.caller) {
        paragraph(canvas, page, views::describe_caller(walk.trace()[*event.caller], frame.language),
                  {Face::Small});
        page.cut_top(4);
    }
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

/// With a quarter of each run of spaces, so that fewer lines are broken in a narrow panel.
std::string squeezed(std::string_view line) {
    std::string text;
    std::size_t spaces = 0;
    for (const char letter : line) {
        spaces = letter == ' ' ? spaces + 1 : 0;
        if (spaces == 0 || spaces % 4 == 1) {
            text += letter;
        }
    }
    return text;
}

} // namespace

void draw_terminal_line(Canvas& canvas, Rect& page, std::string_view line, Colour ink) {
    const std::string shown = views::printable(line);
    std::string_view rest = shown;
    do {
        std::string_view after = rest;
        const auto row = [&](std::string_view beyond) {
            return rest.substr(0, rest.size() - beyond.size());
        };
        if (canvas.width_of(rest, Face::SmallCode) <= page.width) {
            after = {};
        }
        for (std::string_view next = after; !next.empty(); after = next) {
            views::pop_character(next);
            if (after.size() < rest.size() &&
                canvas.width_of(row(next), Face::SmallCode) > page.width) {
                break;
            }
        }
        canvas.text(page.cut_top(line_height(Face::SmallCode)), row(after), {Face::SmallCode, ink});
        rest = after;
    } while (!rest.empty());
}

void draw_commands(Frame& frame, Walkthrough& walk, Rect& page) {
    const lessons::StepResult& result = walk.result();
    const bool is_real = walk.step().kind == lessons::StepKind::Command || result.commands.empty();
    frame.canvas.text(page.cut_top(chip_height, 4),
                      frame.say(is_real ? "terminal.title" : "commands.title"),
                      {Face::Label, colour::faint_ink});
    Rect wider = page.inset(-3, 0);
    boxed(frame.canvas, wider, colour::night, [&](Rect& inner) {
        for (const std::string& command : result.commands) {
            paragraph(frame.canvas, inner, command,
                      {Face::SmallCode, is_real ? colour::night_accent : colour::night_ink});
        }
        const bool is_cramped = std::ranges::any_of(result.output, [&](const std::string& line) {
            return frame.canvas.width_of(line, Face::SmallCode) > inner.width;
        });
        for (const std::string& line : result.output) {
            draw_terminal_line(frame.canvas, inner, is_cramped ? squeezed(line) : line,
                               colour::night_ink);
        }
    });
    page.cut_top(wider.y - page.y);
}

bool has_terminal_panel(Session& session) {
    const Walkthrough& walk = *session.walkthrough();
    return !walk.result().output.empty() && walk.player().at_end_of_step() &&
           session.emphasis() == views::Emphasis::Hosts && !session.arrangement().one_pane;
}

void draw_terminal_panel(Frame& frame, Walkthrough& walk, Rect box) {
    card(frame.canvas, box);
    frame.canvas.scroll(fmt::format("terminal {}", walk.player().stop().step), box.inset(0, 8),
                        card_margin, [&](Rect& page) { draw_commands(frame, walk, page); });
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
    if (const trace::Cause call = walk.latest_call()) {
        paragraph(frame.canvas, page, frame.say("call.latest"), {Face::Small, colour::faint_ink});
        page.cut_top(4);
        draw_call(frame, walk, page, *call);
    }
}

} // namespace rdmalab::gui
