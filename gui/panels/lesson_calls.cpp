// A step's calls as libibverbs code.

#include "gui/panels/panels.hpp"
#include "views/calls/calls.hpp"
#include "views/findings.hpp"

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

} // namespace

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
