// The selected node: its forwarding table or the route to it, its ports, and its buffers.

#include "gui/fabric/parts.hpp"
#include "views/panels/fabric/fabric_words.hpp"

namespace rdmalab::gui {
namespace {

using views::NodeTab;

struct ForwardingColumns {
    explicit ForwardingColumns(Rect row)
        : lid(row.cut_left(36, 4)), next(row.cut_right(row.width * 0.35F, 4)),
          port(row.cut_right(50, 2)), destination(row) {}

    Rect lid;
    Rect next;
    Rect port;
    Rect destination;
};

void draw_forwarding_row(Frame& frame, const Walkthrough& walk, Rect row, NodeId node,
                         const views::ForwardingRow& entry, bool is_news) {
    Canvas& canvas = frame.canvas;
    const views::Cabling& cabling = walk.cabling();
    const bool selected = frame.session.explorer().selection().destination == entry.lid;
    if (is_news) {
        spotlight(canvas, row.inset(1 - card_margin, 0));
    }
    if (list_row(canvas, row, selected)) {
        frame.explore([lid = selected ? std::nullopt : std::optional(entry.lid)](
                          Explorer& explorer, const Walkthrough&) {
            explorer.selection().destination = lid;
        });
    }
    const auto port_text = [](std::optional<PortNumber> port) {
        return port ? std::to_string(*port) : "–";
    };
    const ForwardingColumns at(row);
    const auto destination = views::destination_from(walk.fabric(), node, entry.lid);
    canvas.text(at.lid, std::to_string(entry.lid.value), {Face::Label});
    canvas.text(at.destination, destination ? cabling.name(*destination) : "–", {Face::Small});
    canvas.text(at.port, (is_news ? port_text(entry.before) + " → " : "") + port_text(entry.port),
                {Face::Label, is_news ? strong(Tone::Busy) : colour::ink});
    if (entry.port == 0) {
        canvas.text(at.next, frame.say("forwarding.itself"), faint_pen);
    } else if (const views::Plug* plug = entry.port ? cabling.plug({node, *entry.port}) : nullptr) {
        const bool up = walk.fabric().link(plug->link).up();
        canvas.text(at.next, up ? cabling.name(plug->peer.node) : frame.say("fabric.down"),
                    {Face::Small, up ? colour::faint_ink : strong(Tone::Bad)});
    }
}

void draw_forwarding_table(Frame& frame, const Walkthrough& walk, Rect box, NodeId node) {
    Canvas& canvas = frame.canvas;
    const auto rows = views::forwarding_table(walk.fabric(), node, walk.eventful_step().begin);
    if (rows.empty()) {
        Rect page = box.inset(card_margin, 8);
        paragraph(canvas, page, frame.say("forwarding.empty"), faint_pen);
        return;
    }
    const ForwardingColumns headings(box.cut_top(list_pitch + 2).inset(card_margin, 0));
    canvas.text(headings.lid, "LID", faint_pen);
    canvas.text(headings.destination, frame.say("forwarding.destination"), faint_pen);
    canvas.text(headings.port, frame.say("forwarding.port"), faint_pen);
    canvas.text(headings.next, frame.say("forwarding.next"), faint_pen);
    // In a table that is all new, no entry is news.
    const bool is_old =
        std::ranges::any_of(rows, [](const auto& row) { return row.before.has_value(); });
    const auto first_change = std::ranges::find(rows, true, &views::ForwardingRow::changed);
    canvas.scroll(fmt::format("table {}", node.value), box, card_margin, [&](Rect& page) {
        for (auto entry = rows.begin(); entry != rows.end(); ++entry) {
            const Rect row = page.cut_top(list_pitch - 1);
            if (is_old && entry == first_change) {
                canvas.reveal({row.x, row.y, row.width, 4 * row.height},
                              walk.eventful_step().begin);
            }
            if (row.overlaps(canvas.view())) {
                draw_forwarding_row(frame, walk, row, node, *entry, is_old && entry->changed);
            }
        }
    });
}

void draw_ethernet_table(Frame& frame, const Walkthrough& walk, Rect& page, NodeId node) {
    Canvas& canvas = frame.canvas;
    const auto draw = [&](const std::string& address, const std::string& ports,
                          const std::string& owner, Pen pen) {
        Rect row = page.cut_top(list_pitch - 1);
        if (row.overlaps(canvas.view())) {
            canvas.text(row.cut_left(122, 4), address, pen);
            canvas.text(row.cut_left(48, 4), ports, pen);
            canvas.text(row, owner, pen);
        }
    };
    draw(frame.say("forwarding.address"), frame.say("forwarding.port"),
         frame.say("forwarding.destination"), faint_pen);
    for (const views::EthernetRow& entry : views::ethernet_table(walk.fabric(), node)) {
        draw(entry.address, views::ports_text(entry.ports),
             entry.owner ? walk.cabling().name(*entry.owner) : "", {Face::Small});
    }
    const fabric::AddressPlan* plan = walk.fabric().addresses();
    page.cut_top(6);
    paragraph(canvas, page,
              frame.say(plan != nullptr && plan->routes(node) ? "forwarding.router"
                                                              : "forwarding.bridge"),
              faint_pen);
}

/// A line that selects the link in a port.
void draw_port_row(Frame& frame, const Walkthrough& walk, Rect row, const views::Plug& plug,
                   const std::string& words) {
    Canvas& canvas = frame.canvas;
    if (list_row(canvas, row)) {
        frame.select(plug.link);
    }
    const views::LinkStatus status = walk.fabric().link(plug.link);
    const Tone tone = status.degraded_from ? Tone::Busy : Tone::Muted;
    row.cut_right(canvas.text(row, views::link_label(status, frame.language),
                              {Face::Small, strong(status.up() ? tone : Tone::Bad), Align::Right}),
                  6);
    canvas.text(row, words, {Face::Small});
}

void draw_ports(Frame& frame, const Walkthrough& walk, Rect& page, NodeId node) {
    for (const views::Plug& plug : walk.cabling().plugs(node)) {
        draw_port_row(frame, walk, page.cut_top(list_pitch), plug,
                      fmt::format("{} → {}", plug.port, walk.cabling().name(plug.peer)));
    }
}

void draw_route(Frame& frame, const Walkthrough& walk, Rect& page, NodeId node) {
    constexpr std::array endings{"route.arrived", "route.no-entry", "route.link-down", "route.loop",
                                 "route.wrong-port"};
    const views::Cabling& cabling = walk.cabling();
    const Explorer& explorer = frame.session.explorer();
    const bool is_origin = explorer.origin(walk) == node;
    if (const auto route = explorer.route(walk)) {
        for (const fabric::PortRef exit : route->exits) {
            const views::Plug& plug = *cabling.plug(exit);
            draw_port_row(frame, walk, page.cut_top(list_pitch), plug,
                          fmt::format("{} → {}", cabling.name(exit), cabling.name(plug.peer.node)));
        }
        page.cut_top(4);
        notice(
            frame.canvas, page,
            route->end == views::FollowedRoute::End::Arrived ? Tone::Good : Tone::Bad, "",
            frame.say(endings.at(number_of(route->end)),
                      {{"count", route->exits.size()}, {"node", cabling.name(route->last.node)}}));
    } else {
        paragraph(frame.canvas, page, frame.say(is_origin ? "route.origin" : "route.no-lid"),
                  faint_pen);
        page.cut_top(6);
    }
    Rect row = page.cut_top(24, 6);
    if (!is_origin && button_at_left(frame.canvas, row, {frame.say("route.start")})) {
        frame.explore([node](Explorer& own, const Walkthrough&) { own.start_routes_at(node); });
    }
}

void draw_node_tabs(Frame& frame, const Walkthrough& walk, Rect& box) {
    const Explorer& explorer = frame.session.explorer();
    const std::vector<NodeTab> all = explorer.tabs(walk);
    std::vector<Chip> labels;
    for (const NodeTab tab : all) {
        const std::string id = "node.tab." + to_text(tab);
        labels.push_back(
            {frame.say(id), Tone::Plain, frame.say(views::term_for(walk.fabric(), id + ".hint"))});
    }
    Rect row = box.cut_top(26).inset(card_margin, 0);
    frame.canvas.fill(box.cut_top(1), colour::rule);
    const std::size_t open = std::ranges::find(all, explorer.tab(walk)) - all.begin();
    if (const auto chosen = tabs(frame.canvas, row, labels, open, Face::Label)) {
        frame.explore(
            [tab = all[*chosen]](Explorer& own, const Walkthrough&) { own.selection().tab = tab; });
    }
}

} // namespace

void draw_node_panel(Frame& frame, Walkthrough& walk, NodeId node, Rect box) {
    draw_selection_title(frame, box, walk.cabling().name(node));
    Rect facts = box.inset(card_margin, 5);
    for (const std::string& line : views::describe_node(walk.fabric(), node, frame.language)) {
        paragraph(frame.canvas, facts, line, faint_pen);
    }
    box.cut_top(facts.y - box.y);
    draw_node_tabs(frame, walk, box);
    const NodeTab tab = frame.session.explorer().tab(walk);
    if (tab == NodeTab::Table && !walk.fabric().is_ethernet(node)) {
        draw_forwarding_table(frame, walk, box, node);
        return;
    }
    const std::string name = fmt::format("{} {}", to_text(tab), node.value);
    frame.canvas.scroll(name, box, card_margin, [&](Rect& page) {
        page.cut_top(4);
        if (tab == NodeTab::Table) {
            draw_ethernet_table(frame, walk, page, node);
        } else if (tab == NodeTab::Route) {
            draw_route(frame, walk, page, node);
        } else if (tab == NodeTab::Ports) {
            draw_ports(frame, walk, page, node);
        } else {
            std::vector<fabric::PortRef> ports;
            for (const views::Plug& plug : walk.cabling().plugs(node)) {
                ports.push_back({node, plug.port});
            }
            draw_buffers(frame, walk, page, ports);
        }
    });
}

} // namespace rdmalab::gui
