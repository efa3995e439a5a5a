#include "core/fabric/port_list.hpp"

#include "core/fabric/scanner.hpp"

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

/// "SW    51 81 0x946dae0300630bf6"
std::optional<ListedPort> read_typed_port(Scanner& in) {
    const std::string type = lower_case(in.word());
    if ((type != "sw" && type != "ca" && type != "rt") || !(in.at_digit() || in.rest().empty())) {
        return std::nullopt;
    }
    ListedPort port{.kind = type == "sw" ? NodeKind::Switch : NodeKind::Adapter,
                    .is_router = type == "rt"};
    port.lid = in.lid();
    port.number = in.port();
    port.guid = in.guid();
    return port;
}

/// What follows the port: "4x HDR - PEER ( 'own description' - 'peer's' )", or "4x ??? 'own'".
void read_ports_line(Scanner& in, PortLine& line) {
    const Scanner at_rate = in;
    std::string rate(in.word());
    rate += in.word();
    if (in.take("'")) {
        line.port.description = in.until_last("'");
        return;
    }
    in.expect("-");
    line.rate = parse_link_rate(rate);
    if (!line.rate && rate.find('?') == std::string::npos) {
        at_rate.fail(a_link_rate("4x EDR"));
    }
    const Scanner at_peer = in;
    line.peer = read_typed_port(in);
    if (!line.peer) {
        at_peer.fail("SW, CA or RT, and a LID,");
    }
    in.expect("(");
    in.expect("'");
    const std::string_view rest = in.rest();
    // A description may hold apostrophes.
    do {
        in.until("'");
    } while (!(in.take("-") && in.at("'")));
    const std::string_view own = rest.substr(0, rest.size() - in.rest().size());
    line.port.description = trim(own.substr(0, own.rfind('\'')));
    in.expect("'");
    line.peer->description = in.until_last("'");
    in.expect(")");
}

} // namespace

void add_listed_ports(Capture& capture, const std::vector<PortLine>& lines) {
    capture.lists_only_ports = true;
    NodeFinder(capture).add(lines);
}

Capture parse_ibnetdiscover_ports(std::string_view text, std::string file) {
    Capture capture{.file = std::move(file)};
    std::vector<PortLine> lines;
    scan_lines(capture, text, [&](Scanner& in) {
        const auto port = read_typed_port(in);
        if (port) {
            read_ports_line(in, lines.emplace_back(PortLine{in.line(), *port}));
            capture.check_counts(in.line(), lines.size());
        }
        return port.has_value();
    });
    add_listed_ports(capture, lines);
    return capture;
}

} // namespace rdmalab::fabric
