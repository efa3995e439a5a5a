#include "views/panels/map/map_marks.hpp"

#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/fabric/sweep_view.hpp"

namespace rdmalab::views {
namespace {

void mark_loads(const Walkthrough& walk, TimeSpan span, MapMarks& marks) {
    for (const PortLoad& load : walk.traffic().all_loads(walk.fabric(), span)) {
        marks.links[load.link.value].loads[load.end] = load;
    }
    marks.has_gaps = walk.traffic().has_gaps(span);
}

void mark_deadlock(const Walkthrough& walk, TimeSpan span, MapMarks& marks) {
    const FabricState state = walk.fabric();
    for (const fabric::PortRef port : walk.traffic().deadlock(state, span)) {
        if (const Plug* plug = walk.cabling().plug(port)) {
            marks.links[plug->link.value].in_deadlock = port;
            marks.any.in_deadlock = true;
        }
    }
}

void mark_sweeps(const FabricState& state, MapMarks& marks) {
    for (const SweepView& sweep : sweeps(state)) {
        for (std::size_t hops = 0; hops < sweep.rings.size(); ++hops) {
            for (const NodeId node : sweep.rings[hops]) {
                NodeMark& mark = marks.nodes[node.value];
                mark.hops = hops;
                marks.furthest = std::max(marks.furthest.value_or(0), hops);
                mark.on_frontier =
                    sweep.phase == trace::SweepPhase::Discover && hops + 1 == sweep.rings.size();
            }
        }
    }
}

/// The route that the step's ibtracert has printed.
void mark_traced_route(const Walkthrough& walk, MapMarks& marks) {
    const lessons::Table& table = walk.result().table;
    if (table.empty() || table[0].size() < 2 || table[0][0] != "hop" || table[0][1] != "from" ||
        !walk.player().at_end_of_step()) {
        return;
    }
    for (std::size_t link = 0; link < marks.links.size(); ++link) {
        const fabric::Link& cable = walk.cabling()[id_at<LinkId>(link)];
        for (const fabric::PortRef end : {cable.a, cable.b}) {
            const std::string name = walk.cabling().name(end);
            if (std::ranges::any_of(table, [&](const auto& row) { return row[1] == name; })) {
                marks.links[link].on_route = end;
                marks.any.on_route = true;
            }
        }
    }
}

void mark_selection(const Walkthrough& walk, const Explorer& explorer, MapMarks& marks) {
    const Cabling& cabling = walk.cabling();
    const MapSelection& selection = explorer.selection();
    const auto pick = [&](LinkId link) {
        marks.links[link.value].stands_out = true;
        marks.nodes[cabling[link].a.node.value].stands_out = true;
        marks.nodes[cabling[link].b.node.value].stands_out = true;
    };
    if (selection.link) {
        pick(*selection.link);
    }
    if (!selection.node) {
        return;
    }
    marks.nodes[selection.node->value].stands_out = true;
    if (const auto route = explorer.route(walk)) {
        for (const fabric::PortRef exit : route->exits) {
            pick(cabling.plug(exit)->link);
            marks.links[cabling.plug(exit)->link.value].on_route = exit;
            marks.any.on_route = true;
        }
    }
    if (selection.destination) {
        return;
    }
    const auto host = cabling.fabric()[*selection.node].host;
    const std::vector<NodeId> alone{*selection.node};
    for (const NodeId node : host ? cabling.fabric()[*host].adapters : alone) {
        for (const Plug& plug : cabling.plugs(node)) {
            pick(plug.link);
        }
    }
}

} // namespace

MapMarks mark_map(const Walkthrough& walk, const Explorer& explorer) {
    const FabricState state = walk.fabric();
    const Workspace workspace = explorer.workspace();
    MapMarks marks{std::vector<LinkMark>(state.trace().fabric.links.size()),
                   std::vector<NodeMark>(state.trace().fabric.nodes.size())};
    for (std::size_t link = 0; link < marks.links.size(); ++link) {
        const LinkStatus& status = marks.links[link].status = state.link(id_at<LinkId>(link));
        marks.any.down |= !status.up();
        marks.any.waking |= status.up() && status.state != PortState::Active;
        marks.any.degraded |= status.degraded_from.has_value();
    }
    for (const ManagerStatus& manager : state.managers()) {
        auto& rank = marks.nodes.at(manager.port.node.value).manager;
        if (manager.state != ManagerState::NotActive) {
            rank = std::max(rank.value_or(manager.state), manager.state);
        }
    }
    if (shows_traffic(workspace)) {
        mark_loads(walk, explorer.span(walk), marks);
    }
    mark_deadlock(walk, explorer.span(walk), marks);
    if (workspace == Workspace::Sweep) {
        mark_sweeps(state, marks);
    }
    if (!explorer.route(walk)) {
        mark_traced_route(walk, marks);
    }
    mark_selection(walk, explorer, marks);
    for (const NodeId match : explorer.matches()) {
        marks.nodes[match.value].matches_search = true;
    }
    const auto rates = count_rates(state);
    for (const auto& [rate, count] : rates) {
        constexpr std::size_t few = 8;
        if (count <= few && rate != rates.front().first) {
            marks.rare_rates.push_back(rate);
        }
    }
    // Where colour carries the message, nothing may pale.
    marks.focused = explorer.selection().node &&
                    (workspace == Workspace::Map || workspace == Workspace::Tables);
    return marks;
}

} // namespace rdmalab::views
