// What stands beside the map while nothing on it is selected.

#include "gui/fabric/map_style.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/fabric/sweep_view.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

constexpr std::size_t most_in_overview = 24;

void draw_subheading(Frame& frame, Rect& page, std::string_view id) {
    page.cut_top(8);
    frame.canvas.text(page.cut_top(list_pitch), frame.say(id), {Face::Label});
}

/// Says whether it was clicked.
bool draw_pair_row(Canvas& canvas, Rect& page, const std::string& left, const std::string& right,
                   Tone tone) {
    Rect row = page.cut_top(list_pitch);
    const bool clicked = list_row(canvas, row);
    row.cut_right(canvas.text(row, right, {Face::Small, strong(tone), Align::Right}), 6);
    canvas.text(row, left, {Face::Small});
    return clicked;
}

void draw_manager_list(Frame& frame, const Walkthrough& walk, Rect& page) {
    const auto managers = walk.fabric().managers();
    // The real opensm leaves no events of its own, only LIDs.
    const auto has_lid = [&](const fabric::Link& link) {
        return walk.fabric().port(link.a).lid != Lid{} || walk.fabric().port(link.b).lid != Lid{};
    };
    if (managers.empty() &&
        (!walk.trace().fabric.managers.empty() || !walk.fabric().has(LinkLayer::InfiniBand) ||
         std::ranges::any_of(walk.trace().fabric.links, has_lid))) {
        return; // The trace does not tell, or there is nothing to manage.
    }
    draw_subheading(frame, page, "overview.managers");
    if (managers.empty()) {
        paragraph(frame.canvas, page, frame.say("overview.no-manager"), faint_pen);
    }
    for (const views::ManagerStatus& manager : managers) {
        if (draw_pair_row(frame.canvas, page, walk.cabling().name(manager.port),
                          frame.say("overview.manager",
                                    {{"role", frame.say("role." + to_text(manager.state))},
                                     {"priority", manager.priority}}),
                          manager.state == ManagerState::Master ? Tone::Control : Tone::Muted)) {
            frame.explore([node = manager.port.node](Explorer& explorer, const Walkthrough&) {
                explorer.go_to(node);
            });
        }
    }
}

void draw_troubled_links(Frame& frame, const Walkthrough& walk, Rect& page) {
    const views::Cabling& cabling = walk.cabling();
    const views::FabricState state = walk.fabric();
    const std::size_t links = cabling.fabric().links.size();
    std::size_t count = 0;
    for (std::size_t at = 0; at < links && count < most_in_overview; ++at) {
        const auto link = id_at<LinkId>(at);
        const views::LinkStatus& status = state.link(link);
        if (status.up() && !status.degraded_from) {
            continue;
        }
        if (count++ == 0) {
            draw_subheading(frame, page, "overview.troubled");
        }
        if (draw_pair_row(frame.canvas, page,
                          cabling.name(cabling[link].a) + " – " + cabling.name(cabling[link].b),
                          views::link_label(status, frame.language),
                          status.up() ? Tone::Busy : Tone::Bad)) {
            frame.select(link);
        }
    }
}

void draw_census(Frame& frame, Walkthrough& walk, Rect& page) {
    for (const std::string& line : views::describe_fabric(walk.fabric(), frame.language)) {
        paragraph(frame.canvas, page, line, {Face::Small});
    }
    draw_manager_list(frame, walk, page);
    draw_troubled_links(frame, walk, page);
    page.cut_top(10);
    paragraph(frame.canvas, page,
              frame.say(walk.structure().folds ? "overview.how.folded"
                                               : views::term_for(walk.fabric(), "overview.how")),
              faint_pen);
    page.cut_top(10);
    if (frame.session.emphasis() == views::Emphasis::FabricAlone) {
        draw_warnings(frame, walk, page);
    }
}

/// Its phases, each with how long it took.
void draw_phases(Frame& frame, Rect& page, const views::SweepView& sweep) {
    using enum trace::SweepPhase;
    Canvas& canvas = frame.canvas;
    for (const trace::SweepPhase phase : {Discover, AssignLids, Route, Activate}) {
        const auto begun = std::ranges::find_if(
            sweep.phases, [&](const auto& entry) { return entry.first == phase; });
        const bool has_begun = begun != sweep.phases.end();
        Rect row = page.cut_top(list_pitch);
        if (has_begun && begun + 1 == sweep.phases.end()) {
            spotlight(canvas, row.inset(1 - card_margin, 0));
        }
        const Point mark = row.cut_left(12, 6).centre();
        if (has_begun && begun + 1 != sweep.phases.end()) {
            icon(canvas, mark, Icon::Tick, strong(Tone::Good));
            const Duration took = (begun + 1)->second - begun->second;
            row.cut_right(canvas.text(row,
                                      took > Duration{} ? to_text(took) : frame.say("phase.idle"),
                                      {Face::Small, colour::faint_ink, Align::Right}));
        }
        canvas.text(row, frame.say("phase." + to_text(phase)),
                    {Face::Small, has_begun ? colour::ink : colour::wire});
        canvas.hint(row, frame.say("phase." + to_text(phase) + ".hint"));
    }
}

void draw_rings(Frame& frame, const Walkthrough& walk, Rect& page, const views::SweepView& sweep) {
    Canvas& canvas = frame.canvas;
    for (std::size_t hops = 0; hops < sweep.rings.size(); ++hops) {
        Rect row = page.cut_top(list_pitch);
        const Rect cell = row.cut_left(20, 6).inset(0, 2);
        canvas.fill(cell, ring_colour(hops), 3);
        canvas.text(cell, std::to_string(hops),
                    {Face::Small, hops < 3 ? colour::paper : colour::ink, Align::Centre});
        constexpr std::size_t most_named = 8;
        const std::vector<NodeId>& ring = sweep.rings[hops];
        std::vector<std::string> found;
        for (const NodeId node : std::span(ring).first(std::min(ring.size(), most_named))) {
            found.push_back(walk.cabling().name(node));
        }
        const std::string named = join(found, ", ");
        const bool fits =
            ring.size() <= most_named && canvas.width_of(named, Face::Small) < row.width;
        canvas.text(row, fits ? named : frame.say("sweep.nodes", {{"count", ring.size()}}),
                    {Face::Small});
    }
}

void draw_sweeps(Frame& frame, Walkthrough& walk, Rect& page) {
    std::vector<views::SweepView> all = views::sweeps(walk.fabric());
    std::ranges::sort(all, std::greater{}, &views::SweepView::latest);
    for (const views::SweepView& sweep : all) {
        paragraph(frame.canvas, page,
                  frame.say("sweep.of", {{"manager", walk.cabling().name(sweep.manager)}}),
                  {Face::Label, strong(Tone::Control)});
        draw_phases(frame, page, sweep);
        paragraph(frame.canvas, page, frame.say("sweep.found"), faint_pen);
        draw_rings(frame, walk, page, sweep);
        page.cut_top(6);
    }
    if (all.empty()) {
        paragraph(frame.canvas, page, frame.say("sweep.none"), faint_pen);
    }
    draw_manager_list(frame, walk, page);
}

/// Ports below this share send little but acknowledgements, unless those are all there are.
double least_telling_share(std::span<const views::PortLoad> fullest_first) {
    return fullest_first.empty() ? 0 : fullest_first.front().share / 50;
}

void draw_deadlock_notice(Frame& frame, const Walkthrough& walk, Rect& page) {
    std::vector<std::string> cycle;
    for (const fabric::PortRef port :
         walk.traffic().deadlock(walk.fabric(), frame.session.explorer().span(walk))) {
        cycle.push_back(walk.cabling().name(port));
    }
    if (!cycle.empty()) {
        notice(frame.canvas, page, Tone::Bad, frame.say("deadlock"),
               frame.say(views::term_for(walk.fabric(), "deadlock.cycle"),
                         {{"cycle", join(cycle, " → ") + " → " + cycle.front()}}));
    }
}

void draw_busiest(Frame& frame, Walkthrough& walk, Rect& page) {
    Canvas& canvas = frame.canvas;
    draw_deadlock_notice(frame, walk, page);
    const views::TimeSpan span = frame.session.explorer().span(walk);
    auto loads = walk.traffic().loads(walk.fabric(), span, most_in_overview);
    std::erase_if(loads, [least = least_telling_share(loads)](const views::PortLoad& load) {
        return load.share < least && load.stalled == 0;
    });
    if (loads.empty()) {
        paragraph(canvas, page,
                  frame.say(walk.traffic().has_gaps(span) ? "traffic.unrecorded" : "traffic.none"),
                  faint_pen);
    }
    for (const views::PortLoad& load : loads) {
        const views::Plug& plug = *walk.cabling().plug(load.port);
        constexpr float figures_width = 136;
        const std::string from = walk.cabling().name(load.port);
        const std::string to = "→ " + walk.cabling().name(plug.peer.node);
        const bool fits =
            canvas.width_of(from + " " + to, Face::Small) < page.width - figures_width;
        Rect rows = page.cut_top(fits ? list_pitch : 2 * list_pitch - 4);
        if (list_row(canvas, rows)) {
            frame.select(plug.link);
        }
        Rect first = rows.cut_top(list_pitch);
        canvas.text(first.cut_right(68, 2), fmt::format("{:.1f} Gb/s", load.gbps),
                    {Face::Small, colour::ink, Align::Right});
        gauge(canvas, (fits ? first : rows).cut_right(60, 6), load.share, heat(load.share));
        canvas.text(first, fits ? from + " " + to : from, {Face::Small});
        canvas.text(rows, fits ? "" : to, faint_pen);
    }
}

void draw_longest_queues(Frame& frame, Walkthrough& walk, Rect& page) {
    draw_deadlock_notice(frame, walk, page);
    // The longest queue is at the root of the congestion, and the stalls follow upstream of it.
    const views::Traffic& traffic = walk.traffic();
    const views::TimeSpan span = frame.session.explorer().span(walk);
    const double least = least_telling_share(traffic.loads(walk.fabric(), span, 1));
    draw_buffers(frame, walk, page,
                 traffic.longest_queues(walk.fabric(), span, least, most_in_overview));
}

} // namespace

void draw_overview(Frame& frame, Walkthrough& walk, Rect box) {
    const auto fill = [&](const std::string& id, void (*draw)(Frame&, Walkthrough&, Rect&)) {
        card_title(frame.canvas, box, frame.say(id));
        frame.canvas.scroll(id, box, card_margin, [&](Rect& page) {
            page.cut_top(6);
            draw(frame, walk, page);
            page.cut_top(6);
        });
    };
    const Explorer& explorer = frame.session.explorer();
    if (explorer.workspace() == Workspace::Sweep) {
        fill("overview.sweep", draw_sweeps);
    } else if (explorer.workspace() == Workspace::Credits) {
        fill(views::term_for(walk.fabric(), "overview.credits"), draw_longest_queues);
    } else if (explorer.workspace() == Workspace::Load ||
               explorer.workspace() == Workspace::Plots) {
        fill("overview.load", draw_busiest);
    } else {
        fill("fabric", draw_census);
    }
}

} // namespace rdmalab::gui
