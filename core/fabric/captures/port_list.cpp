#include "core/fabric/captures/port_list.hpp"

#include "core/base/text.hpp"

#include <algorithm>
#include <unordered_map>

namespace rdmalab::fabric {
namespace {

class NodeFinder {
public:
    explicit NodeFinder(Capture& capture) : capture_(&capture) {}

    void add(const std::vector<PortLine>& lines) && {
        for (const PortLine& line : lines) {
            CapturedNode& node = note(line.port, line.line);
            capture_->check_port_lines(line.line, node);
            if (line.peer) {
                node.ports.push_back({.line = line.line,
                                      .number = line.port.number,
                                      .identity = {line.port.guid, line.port.lid},
                                      .peer = line.peer->guid,
                                      .peer_port = line.peer->number,
                                      .rate = line.rate});
            }
        }
        const std::size_t listed = capture_->nodes.size();
        for (const PortLine& line : lines) {
            if (line.peer) {
                note(*line.peer, line.line);
            }
        }
        for (CapturedNode& node : std::span(capture_->nodes).subspan(listed)) {
            node.is_hearsay = true;
            capture_->warn(node.line,
                           fmt::format("'{}' has no line of its own, so it has only the links that "
                                       "others list; is the file cut short?",
                                       node.description));
        }
    }

private:
    CapturedNode& note(const ListedPort& port, std::size_t line) {
        const auto [place, is_new] = places_.try_emplace(port.guid, capture_->nodes.size());
        if (is_new) {
            const bool is_managed = equal_ignoring_case(port.description.substr(0, 4), "MF0;");
            capture_->nodes.push_back(
                {.line = line,
                 .kind = port.kind.value_or(is_managed ? NodeKind::Switch : NodeKind::Adapter),
                 .is_router = port.is_router,
                 .guid = port.guid,
                 .description = port.description,
                 .port_count = port.number,
                 .identity = {port.guid, port.lid}});
            kind_is_stated_.push_back(port.kind.has_value());
            capture_->check_counts(line, 0);
        }
        CapturedNode& node = capture_->nodes[place->second];
        // Only a switch has one GUID for several ports.
        const bool has_other_port = port.number != node.port_count;
        if (has_other_port && !kind_is_stated_[place->second]) {
            node.kind = NodeKind::Switch;
        }
        if (port.kind.value_or(node.kind) != node.kind ||
            (has_other_port && node.kind == NodeKind::Adapter)) {
            capture_->fail(line, fmt::format("the GUID {} belongs to another port on line {}",
                                             to_text(port.guid), node.line));
        }
        if (port.lid != node.identity.lid || port.description != node.description) {
            capture_->warn(line,
                           fmt::format("{} is '{}' with LID {} here, but '{}' with LID {} on "
                                       "line {}, which is kept",
                                       to_text(port.guid), port.description, to_text(port.lid),
                                       node.description, to_text(node.identity.lid), node.line));
        }
        node.port_count = std::max(node.port_count, port.number);
        return node;
    }

    Capture* capture_;
    std::unordered_map<Guid, std::size_t> places_;
    std::vector<bool> kind_is_stated_;
};

} // namespace

void add_listed_ports(Capture& capture, const std::vector<PortLine>& lines) {
    capture.lists_only_ports = true;
    NodeFinder(capture).add(lines);
}

} // namespace rdmalab::fabric
