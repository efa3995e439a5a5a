#pragma once

// The part of a fabric that the programs use, in columns from the first host outwards.

#include "views/drawing/geometry.hpp"
#include "views/panels/fabric/cabling.hpp"
#include "views/story/trace_index.hpp"

namespace rdmalab::views {

struct PathNode {
    /// More than one where a column has too many to show each.
    std::vector<NodeId> nodes{};
    std::size_t column = 0;
    std::size_t row = 0;
    /// How many its column has.
    std::size_t rows = 1;
};

struct PathLink {
    /// Indexes of map nodes.
    std::size_t a = 0;
    std::size_t b = 0;
    /// Nothing on hardware, where verbs do not reveal the path.
    std::optional<LinkId> cable{};
};

class PathMap {
public:
    static constexpr std::size_t most_rows = 3;

    /// A small fabric is shown whole. Of a large one only the hosts that programs use are shown,
    /// and the switches that packets pass from event `begin` on.
    PathMap(const trace::Trace& trace, std::size_t begin);

    const std::vector<PathNode>& nodes() const { return nodes_; }
    const std::vector<PathLink>& links() const { return links_; }
    std::size_t columns() const { return columns_; }
    std::size_t rows() const { return rows_; }
    std::size_t hidden_adapters() const { return hidden_adapters_; }
    std::size_t hidden_switches() const { return hidden_switches_; }

    std::optional<std::size_t> find(NodeId node) const;
    /// The middle of a map node, where the outermost ones have theirs on the edges of `area`.
    Point place(std::size_t node, Rect area) const;

private:
    void add_column(const std::vector<NodeId>& members);
    void add_link(NodeId a, NodeId b, std::optional<LinkId> cable);

    std::vector<PathNode> nodes_;
    std::vector<PathLink> links_;
    std::map<NodeId, std::size_t> numbers_;
    std::size_t columns_ = 0;
    std::size_t rows_ = 1;
    std::size_t hidden_adapters_ = 0;
    std::size_t hidden_switches_ = 0;
};

} // namespace rdmalab::views
