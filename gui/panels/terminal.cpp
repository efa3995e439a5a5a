// Commands, and what real programs printed.

#include "gui/panels/panels.hpp"
#include "views/text/unicode.hpp"

namespace rdmalab::gui {
namespace {

using views::Walkthrough;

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

} // namespace rdmalab::gui
