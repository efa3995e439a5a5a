// A run that is on its way, or that has failed.

#include "gui/panels/panels.hpp"
#include "views/translation.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using trace::BackendKind;

void draw_progress(Frame& frame, Rect& page, const Progress& progress) {
    constexpr double usual_vm_seconds = 15;
    std::string id = progress.backend == BackendKind::Hardware ? "run.hw" : "run.sim";
    paragraph(frame.canvas, page,
              frame.say(progress.in_vm ? "run.vm" : id,
                        {{"seconds", static_cast<int>(progress.seconds)}}),
              {Face::Small});
    page.cut_top(6);
    Rect bar = page.cut_top(4);
    frame.canvas.fill(bar, colour::rule, 2);
    bar.width *= static_cast<float>(1 - std::exp(-2 * progress.seconds / usual_vm_seconds));
    frame.canvas.fill(bar, strong(Tone::Accent), 2);
}

} // namespace

void draw_run_status(Frame& frame, Rect& box) {
    constexpr double too_quick_to_mention = 0.4;
    const auto progress = frame.session.progress();
    const auto& failure = frame.session.failure();
    const bool failed = failure && failure->parameter.empty();
    const bool slow = progress && (progress->backend == BackendKind::Hardware ||
                                   progress->seconds > too_quick_to_mention);
    if (!failed && !slow) {
        return;
    }
    const auto contents = [&](Rect& page) {
        Rect row = page.cut_top(24, 4);
        if (frame.session.walkthrough() != nullptr) {
            frame.offer_at_right(
                row, Command::Dismiss,
                frame.button_for(Command::Dismiss, frame.say(failed ? "close" : "cancel")));
        }
        if (failed) {
            frame.canvas.text(row,
                              frame.say(failure->of_reload
                                            ? "reload.failed"
                                            : "run.failed." + to_text(failure->backend)),
                              {Face::Strong, strong(Tone::Bad)});
            paragraph(frame.canvas, page, views::translated(failure->message, frame.language),
                      {Face::Small});
        } else {
            frame.canvas.text(row, frame.say("run.title"), {Face::Strong});
            draw_progress(frame, page, *progress);
        }
    };
    const float height = height_of(box.width - 2 * card_margin, contents) + 20;
    const Rect own = box.cut_top(std::min(height, box.height - 40), views::panel_gap);
    card(frame.canvas, own);
    frame.canvas.outline(own, strong(failed ? Tone::Bad : Tone::Accent), 8);
    frame.canvas.scroll("status", own.inset(0, 10), card_margin, contents);
}

} // namespace rdmalab::gui
