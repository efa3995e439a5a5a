// The cards round the map: its tabs and tools, and beside it the selection.

#include "gui/fabric/map_style.hpp"
#include "views/panels/fabric/fabric_words.hpp"

namespace rdmalab::gui {
namespace {

void draw_search(Frame& frame, Rect& row) {
    Canvas& canvas = frame.canvas;
    const Explorer& explorer = frame.session.explorer();
    Rect box = row.cut_left(std::min(row.width * 0.55F, 230.0F), 6);
    canvas.outline(box, colour::wire, 5);
    canvas.hint(box, frame.say("search.hint"));
    if (const auto typed = canvas.field("search", box, explorer.query(),
                                        frame.session.arrangement().focus_search)) {
        frame.explore(
            [typed](Explorer& own, const Walkthrough& walk) { own.search(*typed, walk); });
    }
    if (explorer.query().empty() && !canvas.typing()) {
        box = box.inset(8, 0);
        key_cap(canvas, box.cut_right(17), binding_of(Command::Search).cap, colour::ink);
        canvas.text(box, frame.say("search"), faint_pen);
    }
    const std::vector<NodeId>& matches = explorer.matches();
    if (matches.size() > 1) {
        const auto here = std::ranges::find(matches, explorer.selection().node);
        const auto number = here == matches.end() ? 0 : here - matches.begin() + 1;
        if (button_at_left(canvas, row,
                           {.label = fmt::format("{}/{}", number, matches.size()),
                            .icon = Icon::Forward,
                            .hint = frame.say("search.next")})) {
            frame.explore([](Explorer& own, const Walkthrough&) { own.go_to_next_match(); });
        }
    } else if (matches.empty() && !explorer.query().empty()) {
        canvas.text(row, frame.say("search.none"), {Face::Small, strong(Tone::Bad)});
    }
}

void draw_span_choice(Frame& frame, const Walkthrough& walk, Rect& row) {
    for (const bool whole : {true, false}) {
        const std::string id = whole ? "span.step" : "span.now";
        const bool chosen = frame.session.explorer().sums_up_step(walk) == whole;
        if (button_at_right(
                frame.canvas, row,
                {.label = frame.say(id),
                 .hint = frame.say(id + ".hint", {{"time", to_text(walk.traffic().resolution())}}),
                 .look = chosen ? Button::Look::Primary : Button::Look::Plain})) {
            frame.explore([whole](Explorer& own, const Walkthrough&) { own.sum_up_step(whole); });
        }
    }
    row.cut_right(6);
}

void draw_map_tools(Frame& frame, const Walkthrough& walk, Rect row) {
    const auto offer = [&](Command command, std::string label, std::optional<Icon> sign) {
        Button plain = frame.button_for(command, std::move(label), sign);
        plain.key.clear();
        frame.offer_at_right(row, command, plain);
    };
    offer(Command::Fit, frame.say("map.fit"), std::nullopt);
    offer(Command::ZoomIn, "", Icon::Plus);
    offer(Command::ZoomOut, "", Icon::Minus);
    row.cut_right(6);
    if (shows_traffic(frame.session.explorer().workspace())) {
        draw_span_choice(frame, walk, row);
    }
    draw_search(frame, row);
}

} // namespace

void draw_workspace_tabs(Frame& frame, Walkthrough& walk, Rect& row) {
    const std::vector<Workspace> all = views::workspaces_of(walk);
    if (all.size() == 1) {
        row.cut_left(frame.canvas.text(row, frame.say("fabric"), {Face::Strong}), 12);
        return;
    }
    std::vector<Chip> labels;
    for (const Workspace each : all) {
        const std::string id = views::term_for(walk.fabric(), "view." + to_text(each));
        labels.push_back(
            {frame.say(id), Tone::Plain,
             fmt::format("{} ({})", frame.say(id + ".hint"), binding_of(Command::NextView).cap)});
    }
    const std::size_t open =
        std::ranges::find(all, frame.session.explorer().workspace()) - all.begin();
    if (const auto chosen = tabs(frame.canvas, row, labels, open, Face::Strong)) {
        frame.explore([wanted = all[*chosen]](Explorer& explorer, const Walkthrough& shown) {
            explorer.show(wanted, shown);
        });
    }
}

void draw_workspace(Frame& frame, Walkthrough& walk, Rect box) {
    Canvas& canvas = frame.canvas;
    card(canvas, box);
    Rect title = box.cut_top(30).inset(card_margin, 0);
    canvas.fill(box.cut_top(1), colour::rule);
    Rect corner = title.inset(-7, 4);
    const bool enlarged = frame.session.arrangement().fabric_enlarged;
    if (!frame.session.arrangement().presenting) {
        frame.offer_at_right(
            corner, Command::Enlarge,
            frame.button_for(Command::Enlarge, frame.say(enlarged ? "map.shrink" : "map.enlarge")));
    }
    title.width = corner.right() - title.x;
    draw_workspace_tabs(frame, walk, title);
    if (frame.session.explorer().workspace() == Workspace::Plots) {
        draw_plots(frame, walk, box.inset(card_margin, 8));
        return;
    }
    if (frame.session.explorer().workspace() == Workspace::Headers) {
        canvas.scroll("headers", box, card_margin,
                      [&](Rect& page) { draw_aligned_headers(frame, walk, page); });
        return;
    }
    draw_map_tools(frame, walk, box.cut_top(36).inset(card_margin, 6));
    const views::MapMarks marks = views::mark_map(walk, frame.session.explorer());
    const auto legend = [&](Rect& page) { draw_legend(frame, marks, page); };
    const float height = height_of(box.width - 2 * card_margin, legend);
    Rect foot = box.cut_bottom(height + 8).inset(card_margin, 4);
    canvas.fill(box.cut_bottom(1), colour::rule);
    legend(foot);
    draw_map(frame, walk, marks, box.inset(1, 0));
}

void draw_selection_title(Frame& frame, Rect& box, std::string_view title) {
    Rect row = box.cut_top(30).inset(card_margin, 0);
    frame.canvas.fill(box.cut_top(1), colour::rule);
    const Rect close = row.cut_right(16, 4);
    icon(frame.canvas, close.centre(), Icon::Cross,
         frame.canvas.hovered(close) ? colour::ink : colour::faint_ink);
    frame.canvas.hint(close, frame.say("selection.close"));
    if (frame.canvas.clicked(close)) {
        frame.explore([](Explorer& explorer, const Walkthrough&) { explorer.selection() = {}; });
    }
    frame.canvas.text(row, title, {Face::Strong});
}

void draw_selection(Frame& frame, Walkthrough& walk, Rect box) {
    if (walk.trace().backend == trace::BackendKind::Hardware ||
        frame.session.explorer().workspace() == Workspace::Headers) {
        draw_ladder(frame, walk, box);
        return;
    }
    card(frame.canvas, box);
    if (frame.session.emphasis() == views::Emphasis::FabricAlone) {
        draw_changes(frame, box);
    }
    box.cut_bottom(3);
    const views::MapSelection& selection = frame.session.explorer().selection();
    if (selection.link) {
        draw_link_panel(frame, walk, *selection.link, box);
    } else if (selection.node) {
        draw_node_panel(frame, walk, *selection.node, box);
    } else {
        draw_overview(frame, walk, box);
    }
}

std::string node_hint(const Frame& frame, const Walkthrough& walk, NodeId node) {
    return walk.trace().fabric[node].name + "\n" +
           join(views::describe_node(walk.fabric(), node, frame.language), "\n");
}

std::string link_hint(const Frame& frame, const Walkthrough& walk, LinkId link) {
    std::vector<std::string> lines = views::describe_link(
        walk.fabric(), walk.traffic(), link, frame.session.explorer().span(walk), frame.language);
    lines.insert(lines.begin(), views::describe_ends(walk.cabling(), link, frame.language));
    if (frame.session.can_change_links()) {
        lines.push_back(frame.say("link.click"));
    }
    return join(lines, "\n");
}

} // namespace rdmalab::gui
