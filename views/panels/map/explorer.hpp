#pragma once

#include "views/drawing/plot.hpp"
#include "views/panels/fabric/forwarding.hpp"
#include "views/panels/map/camera.hpp"
#include "views/panels/walkthrough.hpp"

namespace rdmalab::views {

/// What the middle of the window shows. Its name for users is the message "gui.view.NAME".
enum class Workspace : std::uint8_t { Hosts, Map, Sweep, Tables, Load, Credits, Plots, Headers };
constexpr auto names(Workspace /*tag*/) {
    using enum Workspace;
    return std::to_array<Name<Workspace>>({{Hosts, "hosts"},
                                           {Map, "map"},
                                           {Sweep, "sweep"},
                                           {Tables, "tables"},
                                           {Load, "load"},
                                           {Credits, "credits"},
                                           {Plots, "plots"},
                                           {Headers, "headers"}});
}

/// Whether the colour of a link tells of its traffic.
constexpr bool shows_traffic(Workspace workspace) {
    return workspace == Workspace::Load || workspace == Workspace::Credits;
}

enum class NodeTab : std::uint8_t { Table, Route, Ports, Buffers };
constexpr auto names(NodeTab /*tag*/) {
    using enum NodeTab;
    return std::to_array<Name<NodeTab>>(
        {{Table, "table"}, {Route, "route"}, {Ports, "ports"}, {Buffers, "buffers"}});
}

/// What the student has picked out on the map: a node, a link, or neither.
struct MapSelection {
    std::optional<NodeId> node{};
    std::optional<LinkId> link{};
    /// The row of the node's forwarding table, or the port of it that a step names.
    std::optional<Lid> destination{};
    std::optional<PortNumber> port{};
    std::optional<NodeTab> tab{};
};

/// Those that have something to show of this run. Hardware reveals no fabric.
std::vector<Workspace> workspaces_of(const Walkthrough& walk);

/// What the step has measured, once it is over, if it asks for a plot of that or has deliveries.
std::optional<Plot> measured_plot(const Walkthrough& walk, Language language);

/// How a student is looking at a fabric. It outlasts a run, and is renewed with the fabric.
class Explorer {
public:
    /// Before each look. Entering a step that names a view goes to that view.
    void follow(const Walkthrough& walk);

    Workspace workspace() const { return chosen_.value_or(wanted_); }
    void show(Workspace workspace, const Walkthrough& walk);
    Camera& camera() { return camera_; }

    const MapSelection& selection() const { return selection_; }
    MapSelection& selection() { return selection_; }
    /// Also opens a leaf that is folded, and folds one that is open and selected already.
    void click(NodeId node, const Walkthrough& walk);
    /// Selects the node, and brings it into view.
    void go_to(NodeId node);
    /// The tabs that the selected node has, and the one that is open.
    std::vector<NodeTab> tabs(const Walkthrough& walk) const;
    NodeTab tab(const Walkthrough& walk) const;

    /// Goes to the best match.
    void search(std::string_view text, const Walkthrough& walk);
    void go_to_next_match();
    const std::string& query() const { return query_; }
    const std::vector<NodeId>& matches() const { return matches_; }

    /// The adapter at which the routes to other adapters start.
    std::optional<NodeId> origin(const Walkthrough& walk) const;
    void start_routes_at(NodeId adapter) { origin_ = adapter; }
    /// To the selected adapter, or from the selected switch to the selected LID.
    std::optional<FollowedRoute> route(const Walkthrough& walk) const;

    /// Whether loads are means, and buffers the worst, of the step so far. That is so at the end of
    /// a step, when its traffic is over, unless the student chooses otherwise.
    bool sums_up_step(const Walkthrough& walk) const;
    void sum_up_step(bool wanted) { sums_up_ = wanted; }
    TimeSpan span(const Walkthrough& walk) const;

    /// Whether a step that has a plot of its own shows traffic against time instead.
    bool plots_traffic() const { return plots_traffic_; }
    void plot_traffic(bool wanted) { plots_traffic_ = wanted; }

private:
    void enter_step(const Walkthrough& walk);

    /// The lesson, the scenario, and enough of the fabric to know that its ids still hold.
    std::tuple<std::string, std::string, std::string, std::size_t, std::size_t> subject_;
    std::optional<std::size_t> step_;
    Workspace wanted_ = Workspace::Hosts;
    std::optional<Workspace> chosen_;
    Camera camera_;
    MapSelection selection_;
    std::string query_;
    std::vector<NodeId> matches_;
    std::optional<NodeId> origin_;
    std::optional<bool> sums_up_;
    bool plots_traffic_ = false;
};

} // namespace rdmalab::views
