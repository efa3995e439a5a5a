#include "core/fabric/negotiation.hpp"
#include "core/fabric/writers.hpp"

#include <fmt/core.h>

namespace rdmalab::fabric {
namespace {

/// Graphviz gives meanings to backslashes and to HTML's entities.
std::string dot_string(const std::string& text) {
    std::string result = "\"";
    for (const char c : text) {
        result += c == '&' ? "&amp;"
                  : c == '"' || c == '\\'
                      ? std::string{'\\', c}
                      : std::string{static_cast<unsigned char>(c) < ' ' ? ' ' : c};
    }
    return result + "\"";
}

/// Of each node. One that no host reaches has the number of nodes.
std::vector<std::size_t> hops_from_hosts(const Fabric& fabric) {
    const std::size_t nodes = fabric.nodes.size();
    std::vector<std::vector<std::size_t>> neighbours(nodes);
    for (const Link& link : fabric.links) {
        neighbours[link.a.node.value].push_back(link.b.node.value);
        neighbours[link.b.node.value].push_back(link.a.node.value);
    }
    std::vector<std::size_t> hops(nodes, nodes);
    std::vector<std::size_t> reached;
    for (std::size_t i = 0; i < nodes && fabric.nodes[i].host; ++i) {
        hops[i] = 0;
        reached.push_back(i);
    }
    for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const std::size_t neighbour : neighbours[reached[next]]) {
            if (hops[neighbour] == nodes) {
                hops[neighbour] = hops[reached[next]] + 1;
                reached.push_back(neighbour);
            }
        }
    }
    return hops;
}

} // namespace

std::string to_dot(const Fabric& fabric) {
    std::string text = "graph fabric {\n  rankdir=BT;\n  edge [fontsize=9];\n";
    for (std::size_t i = 0; i < fabric.nodes.size(); ++i) {
        const Node& node = fabric.nodes[i];
        text += fmt::format("  n{} [label={}, shape={}];\n", i, dot_string(node.name),
                            node.kind == NodeKind::Switch ? "box" : "ellipse");
    }
    // An edge leads from the end that is nearer to the hosts, so that dot draws tiers.
    const std::vector<std::size_t> tiers = hops_from_hosts(fabric);
    for (const Link& link : fabric.links) {
        const bool rises = tiers[link.a.node.value] <= tiers[link.b.node.value];
        const PortRef low = rises ? link.a : link.b;
        const PortRef high = rises ? link.b : link.a;
        const auto rate = negotiate(fabric, link).rate;
        text += fmt::format("  n{} -- n{} [taillabel={}, headlabel={}, label=\"{}\"{}{}];\n",
                            low.node.value, high.node.value, low.port, high.port,
                            rate ? to_text(*rate) : "down", rate ? "" : ", style=dashed",
                            tiers[low.node.value] == tiers[high.node.value] ? ", constraint=false"
                                                                            : "");
    }
    return text + "}\n";
}

} // namespace rdmalab::fabric
