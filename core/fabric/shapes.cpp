#include "core/fabric/shapes.hpp"

#include "core/fabric/adapter_keys.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/settings.hpp"
#include "core/fabric/subnet_keys.hpp"
#include "core/fabric/subnets.hpp"

#include <algorithm>

namespace rdmalab::fabric {
namespace {

constexpr std::string_view uplink_prefix = "uplink_";

/// A shape before it has ports. Without switches, its two adapters or hosts are back to back.
struct Plan {
    std::size_t hosts = 0;
    std::size_t adapters = 1;
    std::vector<std::string> switches{};
    /// The hosts are spread evenly, and in order, over this many of the first switches.
    std::size_t leaves = 0;
    std::vector<std::pair<std::size_t, std::size_t>> uplinks{};
    /// The smallest switches that are sold have this many.
    std::size_t fewest_ports = 8;

    /// Returns the index of the first.
    std::size_t add_switches(std::string_view stem, std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            switches.push_back(fmt::format("{}{}", stem, i));
        }
        return switches.size() - count;
    }
};

std::size_t size_key(const json::Value& settings, std::string_view key, std::size_t usual,
                     std::size_t least, std::size_t most) {
    const json::Value* value = settings.find(key);
    return value != nullptr ? read_count(*value, key, least, most) : usual;
}

Plan pair(const json::Value& /*settings*/) {
    return {.hosts = 2, .switches = {"s0"}, .leaves = 1};
}

Plan direct(const json::Value& /*settings*/) {
    return {.hosts = 2};
}

Plan loop(const json::Value& /*settings*/) {
    return {.hosts = 1, .adapters = 2};
}

Plan star(const json::Value& settings) {
    return {.hosts = size_key(settings, "hosts", 4, 1, limits::node_ports),
            .switches = {"s0"},
            .leaves = 1};
}

/// Half of the hosts on each of two switches, with one link between those.
Plan dumbbell(const json::Value& settings) {
    return {.hosts = size_key(settings, "hosts", 4, 2, 2 * (limits::node_ports - 1)),
            .switches = {"s0", "s1"},
            .leaves = 2,
            .uplinks = {{0, 1}}};
}

Plan ring(const json::Value& settings) {
    const std::size_t given = size_key(settings, "switches", 0, 2, limits::lids);
    Plan plan{.hosts = size_key(settings, "hosts", given != 0 ? given : 5, 2, limits::lids)};
    plan.leaves = given != 0 ? given : plan.hosts;
    plan.add_switches("s", plan.leaves);
    for (std::size_t i = 0; i < plan.leaves; ++i) {
        plan.uplinks.emplace_back(i, (i + 1) % plan.leaves);
    }
    return plan;
}

Plan leaf_spine(const json::Value& settings) {
    Plan plan{.leaves = size_key(settings, "leaves", 4, 1, limits::node_ports)};
    plan.hosts = size_key(settings, "hosts", 2 * plan.leaves, 1, limits::lids);
    plan.add_switches("leaf", plan.leaves);
    plan.add_switches("spine", size_key(settings, "spines", 2, 1, limits::node_ports));
    for (std::size_t leaf = 0; leaf < plan.leaves; ++leaf) {
        for (std::size_t spine = plan.leaves; spine < plan.switches.size(); ++spine) {
            plan.uplinks.emplace_back(leaf, spine);
        }
    }
    return plan;
}

/// Al-Fares et al., "A scalable, commodity data center network architecture" (SIGCOMM 2008).
Plan fat_tree(const json::Value& settings) {
    constexpr std::size_t most_that_lids_allow = 56;
    const std::size_t k = size_key(settings, "k", 4, 2, most_that_lids_allow);
    if (k % 2 != 0) {
        settings.fail("k must be even, since half of a switch's ports lead up and half down");
    }
    const std::size_t half = k / 2;
    Plan plan{.hosts = k * half * half, .leaves = k * half, .fewest_ports = k};
    plan.add_switches("edge", plan.leaves);
    const std::size_t middle = plan.add_switches("agg", plan.leaves);
    const std::size_t core = plan.add_switches("core", half * half);
    for (std::size_t i = 0; i < plan.leaves * half; ++i) {
        const std::size_t edge = i / half;
        plan.uplinks.emplace_back(edge, middle + edge / half * half + i % half);
    }
    for (std::size_t i = 0; i < plan.leaves * half; ++i) {
        plan.uplinks.emplace_back(middle + i / half, core + i % (half * half));
    }
    return plan;
}

/// A link between every two routers of a group, and between every two groups.
Plan dragonfly(const json::Value& settings) {
    const std::size_t groups = size_key(settings, "groups", 3, 1, 256);
    const std::size_t routers = size_key(settings, "routers", 2, 1, 64);
    Plan plan{.leaves = groups * routers};
    plan.hosts = size_key(settings, "hosts", 2 * plan.leaves, 1, limits::lids);
    for (std::size_t group = 0; group < groups; ++group) {
        const std::size_t first = plan.add_switches(fmt::format("g{}r", group), routers);
        for (std::size_t a = first; a < first + routers; ++a) {
            for (std::size_t b = a + 1; b < first + routers; ++b) {
                plan.uplinks.emplace_back(a, b);
            }
        }
    }
    for (std::size_t a = 0; a < groups; ++a) {
        for (std::size_t b = a + 1; b < groups; ++b) {
            plan.uplinks.emplace_back(a * routers + (b - 1) % routers, b * routers + a % routers);
        }
    }
    return plan;
}

struct Shape {
    std::string_view name;
    /// Null for the gateway, whose hosts are not alike.
    Plan (*plan)(const json::Value& settings);
    /// Its own, with blanks between them.
    std::string_view keys;
    bool has_uplinks = false;
};

constexpr auto shapes =
    std::to_array<Shape>({{"pair", pair, "adapters subnets"},
                          {"direct", direct, "adapters"},
                          {"loop", loop, ""},
                          {"star", star, "hosts adapters subnets"},
                          {"gateway", nullptr, ""},
                          {"dumbbell", dumbbell, "hosts adapters subnets", true},
                          {"ring", ring, "hosts switches adapters subnets", true},
                          {"leaf-spine", leaf_spine, "leaves spines hosts adapters subnets", true},
                          {"fat-tree", fat_tree, "k adapters subnets", true},
                          {"dragonfly", dragonfly, "groups routers hosts adapters subnets", true}});

void check_keys(const Shape& shape, const json::Value& settings) {
    std::vector<std::string> keys = subnet_keys_and(all_node_keys_and(link_keys_and({})));
    if (shape.plan != nullptr) {
        keys.emplace_back("ports");
    }
    for (const std::string_view key : split(shape.keys, ' ')) {
        if (!key.empty()) {
            keys.emplace(keys.begin(), key);
        }
    }
    if (shape.has_uplinks) {
        for (const std::string& key : link_keys_and({})) {
            keys.push_back(std::string(uplink_prefix) + key);
        }
    }
    const json::Value* hosts = settings.find("hosts");
    if (hosts != nullptr && std::ranges::count(keys, "hosts") == 0) {
        hosts->fail(shape.name == "fat-tree"
                        ? "a fat tree has k^3/4 hosts; give k, or use leaf-spine"
                        : fmt::format("the hosts of '{}' are fixed; use star:hosts={}", shape.name,
                                      hosts->text()));
    }
    settings.allow_only(keys);
}

/// The keys for links between switches, without their prefix.
json::Value uplink_keys(const json::Value& settings) {
    json::Value keys = json::Object{};
    for (const auto& [key, value] : settings.object()) {
        if (lower_case(key).starts_with(uplink_prefix)) {
            keys.add(key.substr(uplink_prefix.size()), value);
        }
    }
    return keys;
}

/// Gives a plan its adapters and ports. Each subnet has a copy of the switches, and a host's ports
/// are dealt to the subnets in turn.
class Wiring {
public:
    Wiring(Plan plan, const json::Value& settings, Fabric& fabric)
        : plan_(std::move(plan)), settings_(&settings), fabric_(&fabric),
          subnets_(size_key(settings, "subnets", 1, 1, most_in_host)),
          adapters_(size_key(settings, "adapters", plan_.adapters, 1, most_in_host)),
          ports_(size_key(settings, "ports", (subnets_ + adapters_ - 1) / adapters_, 1,
                          most_in_host)) {}

    void build() && {
        if (adapters_ * ports_ < subnets_) {
            settings_->fail(
                fmt::format("a host needs a port for each of the {} subnets", subnets_));
        }
        check_size();
        for (std::size_t i = 0; i < plan_.hosts; ++i) {
            const HostId host = add_host(*fabric_, fmt::format("h{}", i));
            for (std::size_t adapter = 0; adapter < adapters_; ++adapter) {
                add_adapter(*fabric_, host, static_cast<PortNumber>(ports_));
            }
        }
        const Link kind = read_link_keys(*settings_);
        if (plan_.switches.empty()) {
            join_back_to_back(kind);
        } else {
            add_switches();
            join_hosts(kind);
            join_switches(read_link_keys(uplink_keys(*settings_), kind));
        }
    }

private:
    static constexpr std::size_t most_in_host = 16;

    void check_size() const {
        std::vector<std::size_t> cabled(plan_.switches.size());
        for (std::size_t host = 0; host < plan_.hosts && !cabled.empty(); ++host) {
            cabled[host * plan_.leaves / plan_.hosts] +=
                (adapters_ * ports_ + subnets_ - 1) / subnets_;
        }
        for (const auto& [a, b] : plan_.uplinks) {
            ++cabled[a];
            ++cabled[b];
        }
        Tally tally;
        tally.add(NodeKind::Adapter, ports_, plan_.hosts * adapters_);
        for (const std::size_t ports : cabled) {
            tally.add(NodeKind::Switch, std::max(ports, plan_.fewest_ports), subnets_);
        }
        if (const auto excess = tally.excess()) {
            settings_->fail(*excess);
        }
    }

    /// Counted through all adapters.
    PortRef adapter_port(std::size_t index) const {
        return {id_at<NodeId>(index / ports_), static_cast<PortNumber>(index % ports_ + 1)};
    }

    PortRef free_port(std::size_t subnet, std::size_t index) {
        const std::size_t at = subnet * plan_.switches.size() + index;
        const NodeId id = id_at<NodeId>(plan_.hosts * adapters_ + at);
        Node& node = fabric_->nodes[id.value];
        if (used_[at] == limits::node_ports) {
            settings_->fail(
                fmt::format("'{}' would need more than the {} ports that a switch can have",
                            node.name, limits::node_ports));
        }
        ++used_[at];
        node.ports.resize(std::max(node.ports.size(), used_[at] + std::size_t{1}));
        return {id, used_[at]};
    }

    void join(Link link, PortRef a, PortRef b) {
        link.a = a;
        link.b = b;
        fabric_->links.push_back(link);
    }

    void join_back_to_back(const Link& kind) {
        const std::size_t half = plan_.hosts * adapters_ * ports_ / 2;
        for (std::size_t i = 0; i < half; ++i) {
            join(kind, adapter_port(i), adapter_port(half + i));
        }
    }

    void add_switches() {
        for (std::size_t subnet = 0; subnet < subnets_; ++subnet) {
            for (const std::string& name : plan_.switches) {
                add_node(*fabric_, NodeKind::Switch,
                         subnet == 0 ? name : fmt::format("{}-{:c}", name, 'a' + subnet),
                         static_cast<PortNumber>(plan_.fewest_ports));
                used_.push_back(0);
            }
        }
    }

    void join_hosts(const Link& kind) {
        const std::size_t each = adapters_ * ports_;
        for (std::size_t i = 0; i < plan_.hosts * each; ++i) {
            join(kind, adapter_port(i),
                 free_port(i % each % subnets_, i / each * plan_.leaves / plan_.hosts));
        }
    }

    void join_switches(const Link& kind) {
        for (std::size_t subnet = 0; subnet < subnets_; ++subnet) {
            for (const auto& [a, b] : plan_.uplinks) {
                const PortRef from = free_port(subnet, a);
                join(kind, from, free_port(subnet, b));
            }
        }
    }

    Plan plan_;
    const json::Value* settings_;
    Fabric* fabric_;
    std::size_t subnets_;
    std::size_t adapters_;
    std::size_t ports_;
    /// Of each switch's ports.
    std::vector<PortNumber> used_;
};

/// h0 is on InfiniBand, h2 on Ethernet, and h1 has a port on each and forwards IP between them.
void build_gateway(const json::Value& settings, Fabric& fabric) {
    const NodeId near = add_adapter(fabric, add_host(fabric, "h0"));
    const NodeId both = add_adapter(fabric, add_host(fabric, "h1"), 2);
    const NodeId far = add_adapter(fabric, add_host(fabric, "h2"));
    const NodeId infiniband = add_node(fabric, NodeKind::Switch, "s0", 8);
    const NodeId ethernet = add_node(fabric, NodeKind::Switch, "s1", 8);
    for (const auto& [a, b] :
         std::to_array<std::pair<PortRef, PortRef>>({{{near, 1}, {infiniband, 1}},
                                                     {{both, 1}, {infiniband, 2}},
                                                     {{both, 2}, {ethernet, 1}},
                                                     {{far, 1}, {ethernet, 2}}})) {
        Link& link = fabric.links.emplace_back(read_link_keys(settings));
        link.a = a;
        link.b = b;
    }
    const json::Value* given = settings.find("tech");
    const Tech tech = given != nullptr ? read_tech(*given) : Tech::Roce;
    if (tech == Tech::Ib) {
        settings.fail("tech is that of a gateway's Ethernet side: roce, roce1 or ethernet");
    }
    for (const PortRef port : {PortRef{both, 2}, {far, 1}, {ethernet, 0}}) {
        fabric.nodes[port.node.value].ports[port.port].tech = tech;
        set_up_for_tech(fabric.nodes[port.node.value]);
    }
    read_host_keys(json::Object{{"ip_forward", true}}, fabric.hosts[1], 0);
}

json::Value without_tech(json::Value settings) {
    std::erase_if(std::get<json::Object>(settings.data()), [](const json::Member& member) {
        return equal_ignoring_case(member.key, "tech");
    });
    return settings;
}

} // namespace

std::vector<std::string> shape_names() {
    std::vector<std::string> names(shapes.size());
    std::ranges::transform(shapes, names.begin(), &Shape::name);
    return names;
}

Fabric make_shape(std::string_view text) {
    Reading reading;
    return make_shape(text, reading);
}

Fabric make_shape(std::string_view text, Reading& reading) {
    const auto [name, settings] = parse_settings(text, fmt::format("fabric '{}'", text));
    const auto* shape = std::ranges::find(shapes, name, &Shape::name);
    if (shape == shapes.end()) {
        settings.fail("no such file, and " + unknown_choice("shape", name, shape_names()));
    }
    check_keys(*shape, settings);
    Fabric fabric{.name = std::string(trim(text))};
    if (shape->plan != nullptr) {
        Wiring(shape->plan(settings), settings, fabric).build();
        read_node_keys(settings, fabric);
    } else {
        build_gateway(settings, fabric);
        read_node_keys(without_tech(settings), fabric);
    }
    check_rate_keys(settings, fabric, fabric.links);
    check_rate_keys(uplink_keys(settings), fabric, fabric.links);
    fit_rates_to_ports(fabric);
    read_adapter_keys(settings, fabric, reading);
    add_usual_managers(fabric);
    read_subnet_keys(settings, fabric, reading);
    warn_of_spare_entries(settings, fabric, reading);
    return fabric;
}

} // namespace rdmalab::fabric
