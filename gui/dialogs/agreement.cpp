// The commands of someone else's lesson, before any of them runs.

#include "gui/dialogs/dialogs.hpp"
#include "lessons/runner/commands.hpp"

namespace rdmalab::gui {

void draw_agreement(Frame& frame, Rect screen) {
    Canvas& canvas = frame.canvas;
    const std::vector<lessons::ShellCommand> commands = frame.session.commands_to_agree();
    const Rect box = dialog(frame, screen, {820, 520}, "agreement");
    frame.scroll_by_pages("agreement", box, dialog_margin, [&](Rect& page) {
        paragraph(canvas, page,
                  views::text("agreement.warning", frame.language, {{"count", commands.size()}}),
                  {Face::Body});
        page.cut_top(10);
        boxed(canvas, page, colour::night, [&](Rect& inner) {
            for (const lessons::ShellCommand& command : commands) {
                draw_terminal_line(canvas, inner, as_typed(command), colour::night_accent);
                for (const auto& [name, text] : command.files) {
                    paragraph(canvas, inner,
                              views::text("agreement.file", frame.language, {{"name", name}}),
                              {Face::Small, colour::night_ink});
                }
            }
        });
        // After the last of them.
        Rect row = page.cut_top(28, 8);
        if (button_at_left(
                canvas, row,
                {.label = frame.say("agreement.run"), .key = "Y", .look = Button::Look::Danger})) {
            frame.later([](Session& session) { session.agree(); });
        }
        frame.offer_at_left(row, Command::Dismiss,
                            frame.button_for(Command::Dismiss, frame.say("agreement.refuse")));
    });
}

} // namespace rdmalab::gui
