#include "core/fabric/builder.hpp"

#include "core/fabric/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

namespace rdmalab::fabric {
namespace {

constexpr Duration longest_delay = 1s;
constexpr double longest_cable = 100'000;

/// "dac-2m", "aoc-30m"
Duration read_cable(const json::Value& value) {
    const std::string text = lower_case(value.text());
    const auto parts = split(text, '-');
    const auto kind = parse_name<CableKind>(parts.front());
    const std::string_view length = parts.back();
    double metres = 0;
    const char* stop = std::from_chars(length.data(), length.data() + length.size(), metres).ptr;
    const bool has_length =
        trim(length.substr(stop - length.data())) == "m" && metres > 0 && metres <= longest_cable;
    if (parts.size() != 2 || !kind || !has_length) {
        value.fail(fmt::format("'{}' is not a cable; write its kind and its length of up to {} m, "
                               "as dac-2m or aoc-30m",
                               value.text(), longest_cable));
    }
    return cable_delay(*kind, metres);
}

LinkRate read_rate(const json::Value& settings, LinkRate rate) {
    const json::Value* width = settings.find("width");
    if (width != nullptr) {
        rate.width = read_name<Width>(*width, "width");
    }
    const json::Value* value = settings.find("rate");
    if (value == nullptr) {
        return rate;
    }
    const std::string text = value->text();
    if (const auto whole = parse_link_rate(text)) {
        if (width != nullptr && whole->width != rate.width) {
            width->fail(fmt::format("width {} contradicts rate {}", width->text(), text));
        }
        return *whole;
    }
    if (text.find_first_of("0123456789") == 0) {
        value->fail(fmt::format("'{}' is not an InfiniBand rate; name a generation ({}), as in "
                                "edr or 4xEDR for 100 Gb/s",
                                text, join(all_names<Generation>(), ", ")));
    }
    rate.generation = read_name<Generation>(*value, "rate");
    return rate;
}

std::optional<HostId> read_subnet_manager(const json::Value* value, const Fabric& fabric) {
    if (value == nullptr) {
        return fabric.nodes.empty() ? std::nullopt : fabric.nodes.front().host;
    }
    if (value->is<std::nullptr_t>()) {
        return std::nullopt;
    }
    std::vector<std::string> choices;
    for (const Host& host : fabric.hosts) {
        if (host.adapters.empty()) {
            continue;
        }
        if (equal_ignoring_case(host.name, trim(value->string()))) {
            return fabric[host.adapters.front()].host;
        }
        choices.push_back(host.name);
    }
    if (!equal_ignoring_case(trim(value->string()), "none")) {
        choices.emplace_back("none");
        value->fail(unknown_choice("host for the subnet manager", value->string(), choices));
    }
    return std::nullopt;
}

} // namespace

Duration cable_delay(CableKind kind, double metres) {
    // Estimates: a signal travels at about 0.74 c in twinaxial copper, and 0.67 c in glass.
    const double ps_per_metre = kind == CableKind::Dac ? 4500 : 5000;
    return Duration{std::llround(metres * ps_per_metre)};
}

LinkKind read_link_kind(const json::Value& settings, LinkKind inherited) {
    LinkKind kind{.rate = read_rate(settings, inherited.rate), .delay = inherited.delay};
    const json::Value* cable = settings.find("cable");
    if (const json::Value* delay = settings.find("delay")) {
        if (cable != nullptr) {
            cable->fail("give either delay or cable, since a cable sets the delay");
        }
        kind.delay = read_duration(*delay, "delay", longest_delay);
    } else if (cable != nullptr) {
        kind.delay = read_cable(*cable);
    }
    return kind;
}

void read_subnet_keys(const json::Value& settings, Fabric& fabric) {
    const json::Value* tech = settings.find("tech");
    if (tech != nullptr && !equal_ignoring_case(trim(tech->text()), "ib")) {
        tech->fail(fmt::format("tech '{}' is not simulated; the only choice is ib", tech->text()));
    }
    if (const json::Value* mtu = settings.find("mtu")) {
        fabric.mtu = read_name<Mtu>(*mtu, "mtu");
    }
    fabric.subnet_manager = read_subnet_manager(settings.find("sm"), fabric);
}

HostId add_host(Fabric& fabric, std::string name) {
    fabric.hosts.push_back({.name = std::move(name)});
    return id_at<HostId>(fabric.hosts.size() - 1);
}

NodeId add_adapter(Fabric& fabric, HostId host, PortNumber ports, std::string device) {
    Host& owner = fabric.hosts.at(host.value);
    if (device.empty()) {
        device = fmt::format("sim{}", owner.adapters.size());
    }
    owner.adapters.push_back(add_node(fabric, NodeKind::Adapter, owner.name + "/" + device, ports));
    Node& node = fabric.nodes.back();
    node.description = owner.name + " " + device;
    node.host = host;
    node.device = std::move(device);
    return owner.adapters.back();
}

NodeId add_node(Fabric& fabric, NodeKind kind, std::string name, PortNumber ports) {
    // A locally administered EUI-64, which no vendor's device has. The last byte is for the ports.
    constexpr std::uint64_t local = 0x0200'0000'0000'0000;
    Node& node = fabric.nodes.emplace_back();
    node.kind = kind;
    node.description = name;
    node.name = std::move(name);
    node.ports.resize(ports + 1);
    set_guid(node, Guid{local | fabric.nodes.size() << 8U});
    return id_at<NodeId>(fabric.nodes.size() - 1);
}

void set_guid(Node& node, Guid guid) {
    node.guid = guid;
    if (node.kind == NodeKind::Switch) {
        node.ports.front().guid = guid;
        return;
    }
    for (std::size_t port = 1; port < node.ports.size(); ++port) {
        node.ports[port].guid = Guid{guid.value + port};
    }
}

std::optional<Clash> find_clash(const Fabric& fabric) {
    std::set<PortRef> addressed;
    for (const Link& link : fabric.links) {
        for (const PortRef end : {link.a, link.b}) {
            const bool is_switch = fabric[end.node].kind == NodeKind::Switch;
            addressed.insert({end.node, is_switch ? PortNumber{0} : end.port});
        }
    }
    std::map<std::string, PortRef> owners;
    for (const PortRef at : addressed) {
        const Node& node = fabric[at.node];
        const PortIdentity& port = node.ports[at.port];
        std::vector<std::pair<std::string, PortRef>> claims{
            {"node GUID " + to_text(node.guid), {at.node, 0}},
            {"port GUID " + to_text(port.guid), at}};
        if (port.lid != Lid{}) {
            claims.emplace_back("LID " + to_text(port.lid), at);
        }
        for (const auto& [what, claimant] : claims) {
            const PortRef owner = owners.try_emplace(what, claimant).first->second;
            if (owner != claimant) {
                return Clash{at.node, fmt::format("'{}' has the {}, which '{}' has already",
                                                  node.name, what, fabric[owner.node].name)};
            }
        }
    }
    return std::nullopt;
}

} // namespace rdmalab::fabric
