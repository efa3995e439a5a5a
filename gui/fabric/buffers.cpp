// Queues, and credits or pauses, by port and lane.

#include "gui/fabric/map_style.hpp"
#include "views/panels/fabric/fabric_words.hpp"

#include <utility>

namespace rdmalab::gui {
namespace {

constexpr std::uint32_t credit_bytes = 64;

struct BufferColumns {
    explicit BufferColumns(Rect row)
        : lane(row.cut_left(34)), queue(row.cut_left(row.width / 2 - 4, 8)), credits(row) {}

    Rect lane;
    Rect queue;
    Rect credits;
};

/// With ticks where ECN marks begin, and where they become certain.
void draw_ecn_ticks(Frame& frame, Rect bar, const trace::PrioritySample& priority,
                    std::uint32_t fullest) {
    for (const std::uint32_t threshold : {priority.kmin, priority.kmax}) {
        if (threshold > 0 && threshold <= fullest) {
            const float x = bar.x + bar.width * as_length(threshold) / as_length(fullest);
            frame.canvas.fill(Rect::around({x, bar.centre().y}, 1.5F, 12), colour::ink);
        }
    }
    if (priority.kmin > 0) {
        frame.canvas.hint(bar,
                          frame.say("buffers.ecn", {{"kmin", views::size_text(priority.kmin)},
                                                    {"kmax", views::size_text(priority.kmax)}}));
    }
}

/// What the peer holds, against the threshold at which it pauses this port.
void draw_held(Frame& frame, Rect box, const std::optional<views::PeerIntake>& intake, bool worst) {
    Canvas& canvas = frame.canvas;
    if (!intake || intake->xoff == 0) {
        canvas.text(box, intake ? frame.say("buffers.lossy") : "–",
                    {Face::Small, colour::faint_ink, Align::Right});
        return;
    }
    const std::uint32_t held = worst ? intake->most_held : intake->held;
    const std::uint32_t xoff = intake->xoff;
    const double share = std::min(static_cast<double>(held) / xoff, 1.0);
    const bool is_near = share > 0.75;
    canvas.hint(box, frame.say("buffers.held.of", {{"held", views::size_text(held)},
                                                   {"xoff", views::size_text(xoff)}}));
    canvas.text(box.cut_right(50, 3), views::size_text(held),
                {Face::Small, is_near ? strong(Tone::Bad) : colour::ink, Align::Right});
    gauge(canvas, box, share, strong(is_near ? Tone::Bad : Tone::Good));
}

void draw_buffer_headings(Frame& frame, Rect row, bool worst, bool is_ethernet) {
    Canvas& canvas = frame.canvas;
    const BufferColumns headings(row);
    canvas.text(headings.queue, frame.say(worst ? "buffers.queue.most" : "buffers.queue"),
                faint_pen);
    canvas.hint(headings.queue, frame.say("buffers.queue.hint"));
    const std::string id = is_ethernet ? "buffers.held" : "buffers.credits";
    const std::string extreme = is_ethernet ? ".most" : ".fewest";
    canvas.text(headings.credits, frame.say(worst ? id + extreme : id), faint_pen);
    canvas.hint(headings.credits, frame.say(id + ".hint"));
}

/// `fullest` is the queue that fills its gauge.
void draw_lane(Frame& frame, Rect row, const views::LaneBuffers& lane, bool worst,
               std::uint32_t fullest) {
    Canvas& canvas = frame.canvas;
    const std::uint32_t queued = worst ? lane.most_queued : lane.now.queued;
    const std::uint32_t credits = worst ? lane.fewest_credits : lane.now.credits;
    const double left = static_cast<double>(credits) / std::max(lane.now.capacity, 1U);
    const bool is_short = left < 0.25;
    BufferColumns at(row);
    canvas.text(at.lane, fmt::format("{}{}", lane.now.ethernet ? "P" : "VL", lane.now.lane),
                faint_pen);
    canvas.text(at.queue.cut_right(50, 3), views::size_text(queued),
                {Face::Small, colour::ink, Align::Right});
    gauge(canvas, at.queue, static_cast<double>(queued) / fullest, colour::amber);
    if (const auto& priority = lane.now.ethernet) {
        draw_ecn_ticks(frame, at.queue, *priority, fullest);
        return;
    }
    canvas.hint(at.credits, frame.say("buffers.credits.of",
                                      {{"credits", credits}, {"capacity", lane.now.capacity}}));
    canvas.text(at.credits.cut_right(32, 3), std::to_string(credits),
                {Face::Small, is_short ? strong(Tone::Bad) : colour::ink, Align::Right});
    gauge(canvas, at.credits, left, strong(is_short ? Tone::Bad : Tone::Good));
}

} // namespace

void draw_buffers(Frame& frame, Walkthrough& walk, Rect& page,
                  std::span<const fabric::PortRef> ports) {
    Canvas& canvas = frame.canvas;
    const views::Cabling& cabling = walk.cabling();
    const views::TimeSpan span = frame.session.explorer().span(walk);
    const bool worst = frame.session.explorer().sums_up_step(walk);
    std::vector<std::pair<fabric::PortRef, std::vector<views::LaneBuffers>>> used;
    std::uint32_t fullest = 1;
    for (const fabric::PortRef port : ports) {
        auto lanes = walk.traffic().lanes(port, span);
        for (const views::LaneBuffers& lane : lanes) {
            fullest = std::max({fullest, lane.most_queued, lane.now.capacity * credit_bytes});
        }
        if (!lanes.empty()) {
            used.emplace_back(port, std::move(lanes));
        }
    }
    page.cut_top(4);
    if (used.empty()) {
        const bool is_known = walk.traffic().has_samples(span) ||
                              (span.length() == Duration{} && !walk.traffic().has_gaps(span));
        paragraph(canvas, page, frame.say(is_known ? "traffic.none" : "buffers.unsampled"),
                  faint_pen);
        return;
    }
    if (const auto shared = walk.traffic().shared_buffer(used.front().first, span)) {
        paragraph(canvas, page,
                  frame.say("buffers.shared", {{"switch", cabling.name(used.front().first.node)},
                                               {"used", views::size_text(shared->used)},
                                               {"size", views::size_text(shared->size)}}),
                  {Face::Small});
    }
    std::optional<bool> headed;
    for (const auto& [port, lanes] : used) {
        const bool is_ethernet = lanes.front().now.ethernet.has_value();
        if (std::exchange(headed, is_ethernet) != is_ethernet) {
            draw_buffer_headings(frame, page.cut_top(list_pitch), worst, is_ethernet);
        }
        const views::Plug& plug = *cabling.plug(port);
        canvas.fill(page.cut_top(1, 1), colour::rule);
        Rect title = page.cut_top(list_pitch - 2);
        if (list_row(canvas, title, frame.session.explorer().selection().port == port.port)) {
            frame.select(plug.link);
        }
        if (const double stalled = walk.traffic().load(walk.fabric(), port, span).stalled;
            stalled > 0) {
            title.cut_right(
                canvas.text(title,
                            frame.say(is_ethernet ? "buffers.paused" : "buffers.stalled",
                                      {{"share", views::percent_text(stalled)}}),
                            {Face::Small, strong(Tone::Bad), Align::Right}),
                6);
        }
        const std::string both = cabling.name(port) + " → " + cabling.name(plug.peer.node);
        const bool fits = canvas.width_of(both, Face::Label) <= title.width;
        canvas.text(title, fits ? both : cabling.name(port), {Face::Label});
        for (const views::LaneBuffers& lane : lanes) {
            const Rect row = page.cut_top(list_pitch - 3);
            draw_lane(frame, row, lane, worst, fullest);
            if (is_ethernet) {
                draw_held(frame, BufferColumns(row).credits,
                          walk.traffic().intake_of_peer(port, lane.now.lane, span), worst);
            }
        }
        page.cut_top(3);
    }
}

} // namespace rdmalab::gui
