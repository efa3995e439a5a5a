#include "core/fabric/captures/capture.hpp"

#include "core/base/errors.hpp"
#include "core/base/typed_text.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/reading.hpp"
#include "core/fabric/subnets.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace rdmalab::fabric {
namespace {

constexpr LinkRate unstated_rate{Generation::Sdr, Width::X4};

class Assembler {
public:
    explicit Assembler(Capture capture) : capture_(std::move(capture)) {}

    LoadedFabric assemble() && {
        index_nodes();
        fabric_.name = capture_.file;
        ids_ = add_named_nodes(capture_, fabric_);
        for (const CapturedNode& node : capture_.nodes) {
            keep_identity(node);
            for (const CapturedPort& port : node.ports) {
                add_link(node, port);
            }
        }
        warn_of_gaps();
        keep_addresses();
        set_guessed_guids_apart();
        if (const auto clash = find_clash(fabric_)) {
            capture_.fail(record_of(fabric_[clash->node].guid).line, clash->cause);
        }
        place_subnet_managers();
        return {.fabric = std::move(fabric_), .warnings = std::move(capture_.warnings)};
    }

private:
    const CapturedNode& record_of(Guid guid) const { return capture_.nodes[places_.at(guid)]; }
    NodeId id_of(Guid guid) const { return ids_[places_.at(guid)]; }

    std::string name_of(PortRef port) const {
        return fmt::format("port {} of '{}'", port.port, fabric_[port.node].name);
    }

    void index_nodes() {
        if (capture_.nodes.empty()) {
            capture_.fail(1, "no line of this file describes a node");
        }
        Tally tally;
        for (const CapturedNode& node : capture_.nodes) {
            if (!places_.try_emplace(node.guid, places_.size()).second) {
                capture_.fail(node.line,
                              fmt::format("node {} has a record already, on line {}",
                                          to_text(node.guid), record_of(node.guid).line));
            }
            tally.add(node.kind, node.port_count);
            if (const auto excess = tally.excess()) {
                capture_.fail(node.line, *excess);
            }
        }
    }

    void keep_identity(const CapturedNode& record) {
        Node& node = fabric_.nodes[id_of(record.guid).value];
        node.description = record.description;
        set_guid(node, record.guid);
        node.system_guid = record.system != Guid{} ? record.system : record.guid;
        node.vendor_id = record.vendor_id;
        node.device_id = record.device_id;
        if (record.is_router) {
            capture_.warn(record.line, "routers are not simulated; this one forwards nothing");
        }
    }

    void warn_of_gaps() {
        if (fabric_.links.empty() || fabric_.hosts.empty()) {
            capture_.warn(capture_.nodes.back().line,
                          fmt::format("no {} is listed; is the file cut short?",
                                      fabric_.links.empty() ? "link" : "host"));
        }
        if (!unrated_lines_.empty()) {
            capture_.warn(unrated_lines_.front(),
                          fmt::format("no rate is given for this link, or for {} more; they run at "
                                      "{}, as in ibsim",
                                      unrated_lines_.size() - 1, to_text(unstated_rate)));
        }
    }

    void keep_addresses() {
        std::size_t number = 0;
        for (const std::vector<PortRef>& subnet : subnets_of(fabric_)) {
            for (const PortRef port : subnet) {
                subnet_numbers_[port] = number;
            }
            ++number;
        }
        for (const CapturedNode& record : capture_.nodes) {
            const NodeId id = id_of(record.guid);
            if (record.kind == NodeKind::Switch || capture_.lists_only_ports) {
                keep(addressed_port(fabric_, {id, record.port_count}), record.identity,
                     record.line);
                continue;
            }
            for (const CapturedPort& port : record.ports) {
                keep({id, port.number}, port.identity, port.line);
            }
        }
        for (const CapturedNode& record : capture_.nodes) {
            for (const CapturedPort& port : record.ports) {
                keep(addressed_port(fabric_, {id_of(port.peer), port.peer_port}),
                     port.peer_identity, port.line);
            }
        }
    }

    /// An unlisted port's GUID follows from its node's, and may well be that of a listed port.
    void set_guessed_guids_apart() {
        constexpr std::uint64_t locally_administered = 0x0200'0000'0000'0000;
        std::set<Guid> listed;
        for (const auto& [port, statement] : stated_) {
            listed.insert(statement.first.guid);
        }
        for (const NodeId id : ids_) {
            Node& node = fabric_.nodes[id.value];
            for (PortNumber port = 1; node.kind == NodeKind::Adapter && port <= node.port_count();
                 ++port) {
                if (!stated_.contains({id, port}) && listed.contains(node.ports[port].guid)) {
                    node.ports[port].guid.value ^= locally_administered;
                }
            }
        }
    }

    /// The first line that speaks of a port decides, and a node's own lines come first.
    void keep(PortRef at, const PortIdentity& seen, std::size_t line) {
        const auto [first, is_first] = stated_.try_emplace(at, seen, line);
        const auto [known, known_line] = first->second;
        const auto compare = [&, other_line = known_line](std::string_view what, auto here,
                                                          auto there) {
            if (here.value != 0 && there.value != 0 && here != there) {
                capture_.warn(
                    line, fmt::format("'{}' has the {} {} here, but {} on line {}, which is kept",
                                      fabric_.name_of(at), what, to_text(here), to_text(there),
                                      other_line));
            }
        };
        compare("GUID", seen.guid, known.guid);
        compare("LID", seen.lid, known.lid);
        if (!is_first) {
            return;
        }
        PortIdentity& port = fabric_.nodes[at.node.value].ports[at.port];
        port.guid = seen.guid != Guid{} ? seen.guid : port.guid;
        if (seen.lid != Lid{} && claim_lids(subnet_numbers_[at], seen, line)) {
            port.lid = seen.lid;
            port.lmc = seen.lmc;
        }
    }

    bool claim_lids(std::size_t subnet, const PortIdentity& port, std::size_t line) {
        const std::size_t end = port.lid.value + (std::size_t{1} << port.lmc);
        const auto taken = lid_lines_.lower_bound({subnet, port.lid.value});
        if (taken != lid_lines_.end() && taken->first < std::pair(subnet, end)) {
            capture_.warn(line, fmt::format("LID {} is taken on line {}; this port gets another",
                                            taken->first.second, taken->second));
            return false;
        }
        for (std::size_t lid = port.lid.value; lid < end; ++lid) {
            lid_lines_[{subnet, lid}] = line;
        }
        return true;
    }

    /// What the far end says of the same cable; null if it says nothing of that port.
    const CapturedPort* far_end_of(const CapturedPort& port) const {
        if (!places_.contains(port.peer)) {
            capture_.fail(port.line, fmt::format("node {} has no record; is the file cut short?",
                                                 to_text(port.peer)));
        }
        const CapturedNode& peer = record_of(port.peer);
        if (port.peer_port > peer.port_count) {
            capture_.fail(port.line, fmt::format("there is no {}: line {} gives it {} ports",
                                                 name_of({id_of(peer.guid), port.peer_port}),
                                                 peer.line, peer.port_count));
        }
        const auto found = std::ranges::find(peer.ports, port.peer_port, &CapturedPort::number);
        return found == peer.ports.end() ? nullptr : &*found;
    }

    /// Returns false if an earlier line has said the same.
    bool plug(PortRef end, PortRef peer, std::size_t line) {
        const auto [cable, is_new] = cables_.try_emplace(end, peer, line);
        const auto [known_peer, known_line] = cable->second;
        if (known_peer != peer) {
            capture_.fail(line,
                          fmt::format("{} leads to {} here, but to {} on line {}", name_of(end),
                                      name_of(peer), name_of(known_peer), known_line));
        }
        return is_new;
    }

    void add_link(const CapturedNode& node, const CapturedPort& port) {
        const CapturedPort* far = far_end_of(port);
        const PortRef a{id_of(node.guid), port.number};
        const PortRef b{id_of(port.peer), port.peer_port};
        if (a == b) {
            capture_.fail(port.line, name_of(a) + " is cabled to itself");
        }
        const bool is_new = plug(a, b, port.line);
        plug(b, a, port.line);
        if (const auto first = std::ranges::find(node.ports, port.number, &CapturedPort::number);
            &*first != &port) {
            capture_.warn(port.line, fmt::format("{} is listed on line {} already, which is kept",
                                                 name_of(a), first->line));
        }
        if (!is_new) {
            return;
        }
        if (far == nullptr && !record_of(port.peer).is_hearsay) {
            capture_.warn(port.line, fmt::format("only this end lists the link to {}; it is kept",
                                                 name_of(b)));
        }
        fabric_.links.push_back(
            {a, b, agreed_rate(port, far != nullptr ? *far : port), usual_link().delay});
    }

    LinkRate agreed_rate(const CapturedPort& port, const CapturedPort& far) {
        if (!port.rate && !far.rate) {
            unrated_lines_.push_back(port.line);
        }
        const LinkRate here = port.rate.value_or(far.rate.value_or(unstated_rate));
        const LinkRate there = far.rate.value_or(here);
        const LinkRate rate{std::min(here.generation, there.generation),
                            std::min(here.width, there.width)};
        if (here != there) {
            capture_.warn(port.line,
                          fmt::format("this link is {} here, but {} on line {}; it runs at {}",
                                      to_text(here), to_text(there), far.line, to_text(rate)));
        }
        return rate;
    }

    /// Where the capture was made, and with the LMC that it shows.
    void place_subnet_managers() {
        std::optional<PortRef> origin;
        if (capture_.origin && places_.contains(*capture_.origin)) {
            for (const auto& [port, subnet] : subnet_numbers_) {
                const Guid guid = fabric_[port.node].ports[port.port].guid;
                if (port.node == id_of(*capture_.origin) &&
                    (!origin || guid == capture_.origin_port)) {
                    origin = port;
                }
            }
        }
        add_usual_managers(fabric_, origin);
        for (ManagerSettings& manager : fabric_.managers) {
            const std::size_t own = subnet_numbers_[manager.port];
            for (const auto& [port, subnet] : subnet_numbers_) {
                if (subnet == own) {
                    manager.lmc = std::max(manager.lmc, fabric_[port.node].ports[port.port].lmc);
                }
            }
        }
    }

    Capture capture_;
    Fabric fabric_;
    /// Of each node among the capture's.
    std::unordered_map<Guid, std::size_t> places_;
    std::vector<NodeId> ids_;
    std::map<PortRef, std::size_t> subnet_numbers_;
    /// What was first said of each port, and on which line.
    std::map<PortRef, std::pair<PortIdentity, std::size_t>> stated_;
    /// By subnet and LID.
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> lid_lines_;
    std::vector<std::size_t> unrated_lines_;
    /// For each port, its peer and the line that first said so.
    std::map<PortRef, std::pair<PortRef, std::size_t>> cables_;
};

} // namespace

void Capture::warn(std::size_t line, std::string_view oddity) {
    add_warning(warnings, fmt::format("{}:{}", file, line), oddity);
}

void Capture::check_counts(std::size_t line, std::size_t ports_listed) const {
    if (nodes.size() > limits::nodes) {
        fail(line, too_many_nodes());
    }
    if (ports_listed > limits::fabric_ports) {
        fail(line, too_many_ports());
    }
}

void Capture::check_port_lines(std::size_t line, const CapturedNode& node) const {
    // There is room for repeated lines, which get only a warning.
    if (node.ports.size() > 4 * limits::node_ports) {
        fail(line, fmt::format("a node has from 1 to {} ports", limits::node_ports));
    }
}

void Capture::fail(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}", file, line), cause);
}

std::string a_link_rate(std::string_view example) {
    return fmt::format("a width and a rate ({}), as {},", join(all_names<Generation>(), ", "),
                       example);
}

LoadedFabric to_fabric(Capture capture) {
    for (const CapturedNode& node : capture.nodes) {
        // Saving would replace such bytes, and two names could become one.
        const std::string names = node.label + " " + node.description;
        if (valid_text(names) != names) {
            capture.fail(node.line, "this node's name is not UTF-8; save the file as UTF-8");
        }
    }
    return Assembler(std::move(capture)).assemble();
}

} // namespace rdmalab::fabric
