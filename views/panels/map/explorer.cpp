#include "views/panels/map/explorer.hpp"

#include "core/base/errors.hpp"
#include "views/panels/map/node_names.hpp"
#include "views/panels/traffic/table_plot.hpp"

#include <utility>

namespace rdmalab::views {
namespace {

Workspace workspace_for(lessons::ViewKind kind) {
    switch (kind) {
    case lessons::ViewKind::Tables: return Workspace::Tables;
    case lessons::ViewKind::Sweep: return Workspace::Sweep;
    case lessons::ViewKind::Credits: return Workspace::Credits;
    case lessons::ViewKind::Load: return Workspace::Load;
    case lessons::ViewKind::Plot: return Workspace::Plots;
    case lessons::ViewKind::Headers: return Workspace::Headers;
    case lessons::ViewKind::Fabric: break;
    }
    return Workspace::Map;
}

/// A step in which nothing happens, such as a question, is about what the one before it showed.
std::optional<std::size_t> step_with_view(const Walkthrough& walk) {
    for (std::size_t index = walk.player().step().index + 1; index-- > 0;) {
        const lessons::StepResult& result = walk.scenario_run().steps[index];
        if (walk.scenario().steps[index].view || !result.deliveries.empty()) {
            return index;
        }
        if (result.begin != result.end || !result.table.empty()) {
            break;
        }
    }
    return std::nullopt;
}

/// A step that names none has deliveries to plot.
lessons::View view_of_step(const Walkthrough& walk, std::size_t index) {
    return walk.scenario().steps[index].view.value_or(lessons::View{lessons::ViewKind::Plot});
}

/// Another fabric than the scenario's own may lack the node.
std::optional<NodeId> node_named(const fabric::Fabric& fabric, const std::string& name) {
    try {
        return name.empty() ? std::nullopt : std::optional(fabric.find_node(name));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::optional<NodeId> first_leaf(const Structure& structure) {
    return structure.tiers.empty() ? std::nullopt : std::optional(structure.tiers[0][0][0]);
}

} // namespace

std::vector<Workspace> workspaces_of(const Walkthrough& walk) {
    using enum Workspace;
    const auto index = step_with_view(walk);
    if (index && view_of_step(walk, *index).kind == lessons::ViewKind::Headers) {
        return {Hosts, Headers};
    }
    if (walk.trace().backend == trace::BackendKind::Hardware) {
        const bool plots = index && !view_of_step(walk, *index).columns.empty();
        return plots ? std::vector{Hosts, Plots} : std::vector{Hosts};
    }
    std::vector all{Hosts, Map, Sweep, Tables, Load, Credits, Plots};
    if (walk.hosts().empty()) {
        std::erase(all, Hosts);
    }
    if (!walk.fabric().has(LinkLayer::InfiniBand)) {
        std::erase(all, Sweep);
    }
    if (walk.structure().tiers.empty()) {
        std::erase(all, Tables);
    }
    return all;
}

std::optional<Plot> measured_plot(const Walkthrough& walk, Language language) {
    const auto index = step_with_view(walk);
    if (!index || (*index == walk.player().step().index && !walk.player().at_end_of_step())) {
        return std::nullopt;
    }
    const lessons::StepResult& result = walk.scenario_run().steps[*index];
    if (!result.deliveries.empty() && view_of_step(walk, *index).columns.empty()) {
        return plot_deliveries(result.deliveries, walk.run().lesson, language);
    }
    return plot_table(result.table, view_of_step(walk, *index).columns, walk.run().lesson,
                      language);
}

void Explorer::follow(const Walkthrough& walk) {
    const fabric::Fabric& fabric = walk.trace().fabric;
    decltype(subject_) subject{walk.run().lesson.name, walk.scenario().name, fabric.name,
                               fabric.nodes.size(), fabric.links.size()};
    if (subject != subject_) {
        const auto kept = std::get<0>(subject) == std::get<0>(subject_) ? chosen_ : std::nullopt;
        *this = {};
        subject_ = std::move(subject);
        chosen_ = kept;
    }
    if (const std::size_t step = walk.player().stop().step; std::exchange(step_, step) != step) {
        enter_step(walk);
    }
    const std::vector<Workspace> possible = workspaces_of(walk);
    if (std::ranges::count(possible, chosen_) == 0) {
        chosen_.reset();
    }
    if (std::ranges::count(possible, wanted_) == 0) {
        wanted_ = possible.front();
    }
}

void Explorer::enter_step(const Walkthrough& walk) {
    sums_up_.reset();
    plots_traffic_ = false;
    const auto index = step_with_view(walk);
    if (!index) {
        // Before many hosts have done anything, there is only their fabric to ask about.
        constexpr std::size_t most_side_by_side = 3;
        const bool is_of_fabric = walk.step().kind == lessons::StepKind::Tool ||
                                  (walk.step().question && walk.player().step().index == 0 &&
                                   walk.hosts().size() > most_side_by_side);
        wanted_ = is_of_fabric ? Workspace::Map : Workspace::Hosts;
        return;
    }
    const lessons::View view = view_of_step(walk, *index);
    wanted_ = workspace_for(view.kind);
    if (chosen_ && !walk.step().view) {
        return;
    }
    chosen_.reset();
    selection_ = {.node = node_named(walk.trace().fabric, view.node), .port = view.port};
    if (!selection_.node && wanted_ == Workspace::Tables) {
        selection_.node = first_leaf(walk.structure());
    } else if (selection_.node) {
        camera_.go_to(*selection_.node);
        const Plug* plug =
            view.port ? walk.cabling().plug({*selection_.node, *view.port}) : nullptr;
        if (plug != nullptr && wanted_ != Workspace::Tables && wanted_ != Workspace::Credits) {
            selection_ = {.link = plug->link};
        }
    }
}

void Explorer::show(Workspace workspace, const Walkthrough& walk) {
    chosen_ = workspace;
    selection_.tab.reset();
    if (workspace == Workspace::Sweep) {
        selection_ = {};
    } else if (workspace == Workspace::Tables &&
               !(selection_.node && walk.cabling().is_switch(*selection_.node))) {
        const Tray* tray = selection_.node ? walk.structure().tray_with(*selection_.node) : nullptr;
        selection_ = {.node = tray != nullptr ? tray->leaf : first_leaf(walk.structure())};
    }
}

void Explorer::click(NodeId node, const Walkthrough& walk) {
    if (camera_.is_open(node) && selection_.node == node) {
        camera_.fold(node);
    } else if (std::ranges::count(walk.structure().trays, node, &Tray::leaf) > 0) {
        camera_.open(node);
    }
    selection_ = {.node = node, .tab = selection_.tab};
}

void Explorer::go_to(NodeId node) {
    selection_ = {.node = node, .tab = selection_.tab};
    camera_.go_to(node);
}

std::vector<NodeTab> Explorer::tabs(const Walkthrough& walk) const {
    if (!walk.cabling().is_switch(*selection_.node) &&
        walk.fabric().is_ethernet(*selection_.node)) {
        return {NodeTab::Ports, NodeTab::Buffers}; // Its route is a matter of each flow's hash.
    }
    return {walk.cabling().is_switch(*selection_.node) ? NodeTab::Table : NodeTab::Route,
            NodeTab::Ports, NodeTab::Buffers};
}

NodeTab Explorer::tab(const Walkthrough& walk) const {
    const std::vector<NodeTab> all = tabs(walk);
    if (std::ranges::count(all, selection_.tab) > 0) {
        return *selection_.tab;
    }
    switch (workspace()) {
    case Workspace::Load:
    case Workspace::Credits:
    case Workspace::Plots: return NodeTab::Buffers;
    default: return all.front() == NodeTab::Route && !route(walk) ? NodeTab::Ports : all.front();
    }
}

void Explorer::search(std::string_view text, const Walkthrough& walk) {
    query_ = trim(text);
    matches_ = search_nodes(walk.fabric(), query_);
    if (!matches_.empty()) {
        go_to(matches_.front());
    }
}

void Explorer::go_to_next_match() {
    const auto here = std::ranges::find(matches_, selection_.node);
    go_to(here == matches_.end() || here + 1 == matches_.end() ? matches_.at(0) : *(here + 1));
}

std::optional<NodeId> Explorer::origin(const Walkthrough& walk) const {
    const fabric::Fabric& fabric = walk.trace().fabric;
    if (origin_ || fabric.hosts.empty()) {
        return origin_;
    }
    const auto& adapters = fabric[walk.hosts().empty() ? HostId{} : walk.hosts().front()].adapters;
    return adapters.empty() ? std::nullopt : std::optional(adapters.front());
}

std::optional<FollowedRoute> Explorer::route(const Walkthrough& walk) const {
    if (!selection_.node) {
        return std::nullopt;
    }
    const FabricState state = walk.fabric();
    if (selection_.destination) {
        return follow_route(state, {*selection_.node, 0}, *selection_.destination);
    }
    const auto start = origin(walk);
    if (!start || start == selection_.node || walk.cabling().is_switch(*selection_.node)) {
        return std::nullopt;
    }
    // Of several ports, a pair that share a subnet.
    std::optional<FollowedRoute> first;
    for (const Plug& target : walk.cabling().plugs(*selection_.node)) {
        const fabric::PortRef goal{*selection_.node, target.port};
        const Lid lid = state.port(goal).lid;
        for (const Plug& source : walk.cabling().plugs(*start)) {
            if (lid == Lid{}) {
                break;
            }
            FollowedRoute found = follow_route(state, {*start, source.port}, lid);
            if (found.end == FollowedRoute::End::Arrived) {
                if (found.last == goal) {
                    return found;
                }
                found.end = FollowedRoute::End::WrongPort;
            }
            first = first ? first : found;
        }
    }
    return first;
}

bool Explorer::sums_up_step(const Walkthrough& walk) const {
    return sums_up_.value_or(walk.player().at_end_of_step());
}

TimeSpan Explorer::span(const Walkthrough& walk) const {
    const Time now = walk.fabric().time();
    if (!sums_up_step(walk)) {
        return walk.traffic().moment(now);
    }
    const TimeSpan busy = walk.busy_span();
    return {std::min(busy.from, now), std::min(busy.to, now)};
}

} // namespace rdmalab::views
