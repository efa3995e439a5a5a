#include "views/panels/fabric/fabric_words.hpp"

#include "core/fabric/negotiation.hpp"
#include "views/catalogue.hpp"
#include "views/panels/map/node_names.hpp"

namespace rdmalab::views {
namespace {

std::string address_of(const trace::PortChanged& port, Language language) {
    if (port.lid == Lid{}) {
        return std::string(text("gui.node.no-lid", language));
    }
    return port.lmc == 0 ? fmt::format("LID {}", port.lid.value)
                         : fmt::format("LID {} (LMC {})", port.lid.value, port.lmc);
}

std::string address_of(const FabricState& state, fabric::PortRef port, Language language) {
    const fabric::Interface* own = state.ethernet_interface(port);
    if (own == nullptr) {
        return address_of(state.port(port), language);
    }
    return fmt::format("{} {}/{}, MAC {}", own->name, to_text(own->address), own->subnet.length,
                       to_text(own->mac));
}

/// Why the link never had the rate that its ports are set to.
void add_limits(const FabricState& state, const fabric::Link& link, Language language,
                std::vector<std::string>& lines) {
    if (state.layer(link.a) != state.layer(link.b)) {
        lines.emplace_back(text("gui.link.layers-differ", language));
        return;
    }
    const Cabling& cabling = state.cabling();
    const fabric::Negotiated agreed = fabric::negotiate(cabling.fabric(), link);
    for (const fabric::Limit limit : {agreed.speed_limit, agreed.width_limit}) {
        const bool is_an_end = limit == fabric::Limit::EndA || limit == fabric::Limit::EndB;
        const std::string line =
            text("gui.link.limit." + (is_an_end ? "end" : to_text(limit)), language,
                 {{"rate", link.rate},
                  {"end", cabling.name(limit == fabric::Limit::EndA ? link.a : link.b)}});
        if (limit != fabric::Limit::None && limit != fabric::Limit::LinkLayers &&
            lines.back() != line) {
            lines.push_back(line);
        }
    }
}

/// Empty for a switch, and for an adapter with no port in Ethernet mode.
std::string first_ethernet_address(const FabricState& state, NodeId node) {
    for (const Plug& plug : state.cabling().plugs(node)) {
        const fabric::Interface* own = state.ethernet_interface({node, plug.port});
        if (own != nullptr && !state.cabling().is_switch(node)) {
            return to_text(own->address);
        }
    }
    return "";
}

} // namespace

std::string term_for(const FabricState& state, const std::string& id) {
    const std::string variant = id + (state.has(LinkLayer::InfiniBand) ? ".mixed" : ".ethernet");
    const bool has_variant = has_text(variant) || has_text("gui." + variant);
    return state.has(LinkLayer::Ethernet) && has_variant ? variant : id;
}

std::string short_address(const FabricState& state, NodeId node, Language language) {
    if (!state.is_ethernet(node)) {
        const auto lid = state.lid(node);
        return lid ? fmt::format("LID {}", lid->value)
                   : std::string(text("gui.node.no-lid", language));
    }
    if (state.cabling().is_switch(node)) {
        const bool routes = state.addresses() != nullptr && state.addresses()->routes(node);
        return std::string(text(routes ? "gui.node.router" : "gui.node.bridge", language));
    }
    return first_ethernet_address(state, node);
}

std::vector<std::string> address_labels(const FabricState& state, NodeId node, Language language) {
    const std::string usual = short_address(state, node, language);
    const std::string ip = first_ethernet_address(state, node);
    if (ip.empty()) {
        return {usual};
    }
    const std::string tail = fmt::format("…{}", tail_of(ip, 2));
    if (ip == usual) {
        return {ip, tail};
    }
    return {usual + " " + ip, usual + " " + tail, usual};
}

std::string percent_text(double share) {
    return share > 0 && share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
}

std::string size_text(std::uint64_t bytes) {
    constexpr std::uint64_t kibibyte = 1024;
    const double kibibytes = static_cast<double>(bytes) / kibibyte;
    if (kibibytes >= kibibyte) {
        return fmt::format("{:.1f} MiB", kibibytes / kibibyte);
    }
    return bytes < kibibyte ? fmt::format("{} B", bytes)
                            : fmt::format("{:.{}f} KiB", kibibytes, kibibytes < 10 ? 1 : 0);
}

std::string link_label(const LinkStatus& status, Language language) {
    if (status.physical == PhysicalState::Training) {
        return std::string(text("gui.link.training", language));
    }
    if (!status.up()) {
        return std::string(text("gui.fabric.down", language));
    }
    return status.state == PortState::Active ? to_text(status.rate) : to_text(status.state);
}

std::vector<std::pair<fabric::LinkRate, std::size_t>> count_rates(const FabricState& state) {
    using Count = std::pair<fabric::LinkRate, std::size_t>;
    std::vector<Count> counts;
    for (std::size_t link = 0; link < state.trace().fabric.links.size(); ++link) {
        const LinkStatus& status = state.link(id_at<LinkId>(link));
        if (!status.up()) {
            continue;
        }
        std::size_t known = 0;
        while (known < counts.size() && counts[known].first != status.rate) {
            ++known;
        }
        ++(known == counts.size() ? counts.emplace_back(status.rate, 0) : counts[known]).second;
    }
    std::ranges::stable_sort(counts, std::greater{}, &Count::second);
    return counts;
}

std::vector<std::string> describe_fabric(const FabricState& state, Language language) {
    const fabric::Fabric& fabric = state.trace().fabric;
    const std::size_t switches =
        std::ranges::count(fabric.nodes, fabric::NodeKind::Switch, &fabric::Node::kind);
    std::vector<std::string> lines{text("gui.overview.size", language,
                                        {{"switches", switches},
                                         {"adapters", fabric.nodes.size() - switches},
                                         {"hosts", fabric.hosts.size()}})};
    for (const auto& [rate, count] : count_rates(state)) {
        lines.push_back(text("gui.overview.rate", language, {{"count", count}, {"rate", rate}}));
    }
    return lines;
}

std::vector<std::string> describe_node(const FabricState& state, NodeId id, Language language) {
    const fabric::Node& node = state.trace().fabric[id];
    std::vector<std::string> lines;
    std::string spaced = node.name;
    std::ranges::replace(spaced, '/', ' ');
    if (!node.description.empty() && node.description != node.name && node.description != spaced) {
        lines.push_back(node.description);
    }
    if (node.is_ethernet_switch()) {
        lines.push_back(text("gui.node.ethernet-switch", language,
                             {{"count", node.port_count()},
                              {"role", short_address(state, id, language)},
                              {"mac", fabric::mac_of({id, 0})}}));
        return lines;
    }
    lines.push_back("GUID " + to_text(node.guid));
    if (state.cabling().is_switch(id)) {
        lines.push_back(text("gui.node.switch", language,
                             {{"count", node.port_count()},
                              {"address", address_of(state.port({id, 0}), language)}}));
    } else {
        for (const Plug& plug : state.cabling().plugs(id)) {
            const trace::PortChanged port = state.port({id, plug.port});
            lines.push_back(text("gui.node.port", language,
                                 {{"port", plug.port},
                                  {"state", port.state},
                                  {"address", address_of(state, {id, plug.port}, language)}}));
        }
    }
    for (const ManagerStatus& manager : state.managers()) {
        if (manager.port.node == id) {
            lines.push_back(text("gui.node.manager", language,
                                 {{"port", manager.port.port},
                                  {"role", text("gui.role." + to_text(manager.state), language)},
                                  {"priority", manager.priority}}));
        }
    }
    return lines;
}

std::string describe_ends(const Cabling& cabling, LinkId link, Language language) {
    return text("gui.link.ends", language,
                {{"a", cabling.name(cabling[link].a.node)},
                 {"a_port", cabling[link].a.port},
                 {"b", cabling.name(cabling[link].b.node)},
                 {"b_port", cabling[link].b.port}});
}

std::vector<std::string> describe_link(const FabricState& state, const Traffic& traffic,
                                       LinkId link, TimeSpan span, Language language) {
    const Cabling& cabling = state.cabling();
    const fabric::Link& own = cabling[link];
    const LinkStatus status = state.link(link);
    const bool is_ethernet = status.rate.layer == LinkLayer::Ethernet;
    const char* const not_up = is_ethernet ? "gui.link.no-carrier" : "gui.link.not-up";
    std::vector<std::string> lines{
        text(status.up() ? "gui.link.up" : not_up, language,
             {{"physical", status.physical},
              {"state", status.state},
              {"rate", status.rate},
              {"gbps", fmt::format("{:.4g}", status.rate.data_rate().gbps())}})};
    if (status.degraded_from) {
        lines.push_back(text("gui.link.degraded", language, {{"rate", *status.degraded_from}}));
    }
    add_limits(state, own, language, lines);
    lines.push_back(
        text(own.cable ? "gui.link.cable" : "gui.link.delay", language,
             {{"cable", own.cable.value_or(fabric::Cable{})}, {"delay", to_text(own.delay)}}));
    const char* const stalled =
        status.rate.is_ethernet() ? "gui.link.load-paused" : "gui.link.load-stalled";
    for (const auto& [from, to] : {std::pair(own.a, own.b), std::pair(own.b, own.a)}) {
        const PortLoad load = traffic.load(state, from, span);
        if (load.gbps > 0 || load.stalled > 0) {
            lines.push_back(text(load.stalled > 0 ? stalled : "gui.link.load", language,
                                 {{"from", cabling.name(from.node)},
                                  {"to", cabling.name(to.node)},
                                  {"gbps", fmt::format("{:.1f}", load.gbps)},
                                  {"share", percent_text(load.share)},
                                  {"stalled", percent_text(load.stalled)}}));
        }
    }
    return lines;
}

std::string describe_fault(const std::string& fault, Language language) {
    const fabric::Fault parsed = fabric::parse_fault(fault);
    const auto told = [&](std::string_view id, const auto& own, const std::string& value) {
        return text(id, language,
                    {{"port", fmt::format("{}:{}", own.node, own.port)}, {"value", value}});
    };
    if (const auto* change = std::get_if<fabric::LinkChange>(&parsed)) {
        return told(change->up ? "gui.changes.mended" : "gui.changes.cut", *change, "");
    }
    if (const auto* limit = std::get_if<fabric::LinkDegrade>(&parsed)) {
        const std::string most = (limit->width ? to_text(*limit->width) : "") +
                                 (limit->generation ? to_text(*limit->generation) : "");
        return told(most.empty() ? "gui.changes.mended" : "gui.changes.limited", *limit, most);
    }
    if (const auto* errors = std::get_if<fabric::BitErrors>(&parsed)) {
        return told("gui.changes.bit-errors", *errors, fmt::format("{:g}", errors->rate));
    }
    return fault;
}

} // namespace rdmalab::views
