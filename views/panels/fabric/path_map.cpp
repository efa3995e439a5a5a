#include "views/panels/fabric/path_map.hpp"

#include "views/story/packet_kinds.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::views {
namespace {

constexpr std::size_t most_nodes_shown_whole = 5;

using Neighbours = std::map<NodeId, std::vector<NodeId>>;

Neighbours neighbours_in(const fabric::Fabric& fabric) {
    Neighbours neighbours;
    for (const fabric::Link& link : fabric.links) {
        neighbours[link.a.node].push_back(link.b.node);
        neighbours[link.b.node].push_back(link.a.node);
    }
    return neighbours;
}

/// For each node that can be reached from `start`, the one before it on a shortest path.
std::map<NodeId, NodeId> paths_from(NodeId start, Neighbours& neighbours) {
    std::map<NodeId, NodeId> before{{start, start}};
    std::vector<NodeId> queue{start};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const NodeId from = queue[next];
        for (const NodeId node : neighbours[from]) {
            if (before.emplace(node, from).second) {
                queue.push_back(node);
            }
        }
    }
    return before;
}

/// The adapters that programs opened, or that carried their sockets' packets; in a run without
/// programs, the first. The fabric of a hardware run holds no others.
std::vector<NodeId> adapters_in_use(const trace::Trace& trace) {
    std::vector<NodeId> adapters;
    std::set<std::optional<HostId>> socket_users;
    for (const trace::Event& event : trace.events) {
        if (is_any<trace::SocketCalled>(event)) {
            socket_users.insert(event.host);
        }
        const auto* sent = event.as<trace::PacketSent>();
        const bool is_in_use =
            is_any<trace::DeviceOpened>(event) ||
            (sent != nullptr && !sent->management && socket_users.contains(event.host));
        if (is_in_use && event.node && std::ranges::find(adapters, *event.node) == adapters.end()) {
            adapters.push_back(*event.node);
        }
    }
    if (trace.backend == trace::BackendKind::Hardware) {
        adapters.clear();
        for (std::size_t node = 0; node < trace.fabric.nodes.size(); ++node) {
            adapters.push_back(id_at<NodeId>(node));
        }
    } else if (adapters.empty() && !trace.fabric.nodes.empty()) {
        adapters.push_back(NodeId{0});
    }
    std::ranges::sort(adapters, {},
                      [&](NodeId node) { return std::pair(trace.fabric[node].host, node); });
    return adapters;
}

std::set<NodeId> nodes_passed(const trace::Trace& trace, std::size_t begin) {
    std::vector<bool> is_passed(trace.fabric.nodes.size());
    std::set<PacketId> preliminary;
    for (const trace::Event& event : std::span(trace.events).subspan(begin)) {
        if (const auto* sent = event.as<trace::PacketSent>();
            sent != nullptr && is_preliminary(*sent)) {
            preliminary.insert(sent->packet);
        } else if (const auto* hop = event.as<trace::PacketHop>();
                   hop != nullptr && !preliminary.contains(hop->packet)) {
            is_passed[hop->from.node.value] = true;
            is_passed[hop->to.node.value] = true;
        } else if (is_any<trace::LinkChanged>(event) && event.node &&
                   !trace.fabric[*event.node].host) {
            is_passed[event.node->value] = true; // A route may have led there until then.
        }
    }
    std::set<NodeId> passed;
    for (std::size_t node = 0; node < is_passed.size(); ++node) {
        if (is_passed[node]) {
            passed.insert(id_at<NodeId>(node));
        }
    }
    return passed;
}

std::set<NodeId> nodes_to_show(const trace::Trace& trace, std::size_t begin,
                               const std::vector<NodeId>& adapters, Neighbours& neighbours) {
    std::set<NodeId> shown = nodes_passed(trace, begin);
    if (trace.fabric.nodes.size() <= most_nodes_shown_whole) {
        for (std::size_t node = 0; node < trace.fabric.nodes.size(); ++node) {
            shown.insert(id_at<NodeId>(node));
        }
    }
    // An adapter that no packet reached is joined to the picture by a shortest path.
    const auto before = paths_from(adapters.front(), neighbours);
    for (NodeId node : adapters) {
        while (shown.insert(node).second && before.contains(node)) {
            node = before.at(node);
        }
    }
    return shown;
}

} // namespace

PathMap::PathMap(const trace::Trace& trace, std::size_t begin) {
    begin = std::min(begin, trace.events.size());
    const std::vector<NodeId> adapters = adapters_in_use(trace);
    if (adapters.empty()) {
        return;
    }
    Neighbours neighbours = neighbours_in(trace.fabric);
    if (trace.backend == trace::BackendKind::Hardware) {
        neighbours[adapters.front()].assign(adapters.begin() + 1, adapters.end());
    }
    std::set<NodeId> left = nodes_to_show(trace, begin, adapters, neighbours);

    std::vector<NodeId> column{adapters.front()};
    left.erase(adapters.front());
    while (!column.empty()) {
        add_column(column);
        std::vector<NodeId> next;
        for (const NodeId node : column) {
            std::ranges::copy_if(neighbours[node], std::back_inserter(next),
                                 [&](NodeId neighbour) { return left.erase(neighbour) > 0; });
        }
        if (next.empty()) { // Whatever is cabled to none of these.
            next.assign(left.begin(), left.end());
            left.clear();
        }
        column = std::move(next);
    }

    for (std::size_t at = 0; at < trace.fabric.links.size(); ++at) {
        const fabric::Link& link = trace.fabric.links[at];
        add_link(link.a.node, link.b.node, id_at<LinkId>(at));
    }
    if (trace.backend == trace::BackendKind::Hardware) {
        for (const NodeId adapter : adapters) {
            add_link(adapters.front(), adapter, std::nullopt);
        }
    }
    for (std::size_t node = 0; node < trace.fabric.nodes.size(); ++node) {
        if (!find(id_at<NodeId>(node))) {
            const bool is_switch = trace.fabric.nodes[node].kind == fabric::NodeKind::Switch;
            ++(is_switch ? hidden_switches_ : hidden_adapters_);
        }
    }
}

void PathMap::add_column(const std::vector<NodeId>& members) {
    const std::size_t rows = std::min(members.size(), most_rows);
    for (std::size_t row = 0; row < members.size(); ++row) {
        if (row < rows) {
            nodes_.push_back({.column = columns_, .row = row, .rows = rows});
        }
        nodes_.back().nodes.push_back(members[row]);
        numbers_[members[row]] = nodes_.size() - 1;
    }
    ++columns_;
    rows_ = std::max(rows_, rows);
}

void PathMap::add_link(NodeId a, NodeId b, std::optional<LinkId> cable) {
    const auto from = find(a);
    const auto to = find(b);
    if (!from || !to || from == to) {
        return;
    }
    const auto joins_them = [&](const PathLink& link) {
        return std::minmax(link.a, link.b) == std::minmax(*from, *to);
    };
    if (std::ranges::none_of(links_, joins_them)) {
        links_.push_back({*from, *to, cable});
    }
}

std::optional<std::size_t> PathMap::find(NodeId node) const {
    const auto found = numbers_.find(node);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

Point PathMap::place(std::size_t node, Rect area) const {
    const PathNode& placed = nodes_.at(node);
    const float across = columns_ == 1 ? 0.5F : as_length(placed.column) / as_length(columns_ - 1);
    const float pitch = rows_ == 1 ? 0 : area.height / as_length(rows_ - 1);
    const float below_middle = as_length(placed.row) - as_length(placed.rows - 1) / 2;
    return {area.x + area.width * across, area.centre().y + pitch * below_middle};
}

} // namespace rdmalab::views
