// What a `tool` step can ask: the questions of infiniband-diags, put to the simulated fabric.

#include "core/wire/performance.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/steps/actions.hpp"
#include "lessons/steps/ports.hpp"
#include "sim/simulation.hpp"

#include <algorithm>
#include <iterator>

namespace rdmalab::lessons {
namespace {

using fabric::PortRef;

sim::Operator& shell_of(Stage& stage) {
    return stage.simulation()->operate();
}

/// Each of "on" that names no port stands for all the ports of its node.
std::vector<PortRef> ports_on(Stage& stage, const Arguments& arguments) {
    std::vector<PortRef> ports;
    for (const json::Value& label : one_or_many(&arguments.at("on"))) {
        const PortRef named = port_named(stage, label);
        if (named.port == 0 || label.string().ends_with(fmt::format(":{}", named.port))) {
            ports.push_back(named);
            continue;
        }
        for (unsigned port = 1; port <= stage.fabric()[named.node].port_count(); ++port) {
            ports.push_back({named.node, static_cast<PortNumber>(port)});
        }
    }
    return ports;
}

/// A LID, or a port for the LID that it has now.
Lid lid_named(Stage& stage, const json::Value& target) {
    return parse_unsigned(target.text()) ? json::from_json<Lid>(target)
                                         : shell_of(stage).status(port_named(stage, target)).lid;
}

json::Value ibstat(Stage& stage, const Arguments& arguments) {
    json::Value rows = json::Object{};
    for (const PortRef port : ports_on(stage, arguments)) {
        stage.stands_for(place_of(stage.fabric(), port.node), "ibstat");
        const sim::PortStatus status = shell_of(stage).status(port);
        // mlx5 shows an Ethernet port without a carrier as disabled.
        const PhysicalState physical =
            status.link_layer == LinkLayer::Ethernet && status.state != PortState::Active
                ? PhysicalState::Disabled
                : status.physical_state;
        json::Value row = json::Object{{"state", to_text(status.state)},
                                       {"physical", to_text(physical)},
                                       {"link_layer", to_text(status.link_layer)},
                                       {"lid", status.lid.value},
                                       {"sm_lid", status.sm_lid.value},
                                       {"guid", to_text(status.guid)}};
        add_rate_columns(row, status.rate);
        rows.add(label_of(stage.fabric(), port), std::move(row));
    }
    return rows;
}

json::Value iblinkinfo(Stage& stage, const Arguments& arguments) {
    note_diagnostic(stage, port_named(stage, arguments.at("on")), "iblinkinfo");
    json::Value rows = json::Object{};
    for (const fabric::Link& link : stage.fabric().links) {
        const sim::PortStatus status = shell_of(stage).status(link.a);
        json::Value row = json::Object{{"peer", label_of(stage.fabric(), link.b)},
                                       {"state", to_text(status.state)},
                                       {"physical", to_text(status.physical_state)},
                                       {"cable", link.cable ? to_text(*link.cable) : "-"},
                                       {"delay", to_text(link.delay)}};
        add_rate_columns(row, status.rate);
        rows.add(label_of(stage.fabric(), link.a), std::move(row));
    }
    return rows;
}

json::Value smpquery(Stage& stage, const Arguments& arguments) {
    json::Value rows = json::Object{};
    for (const PortRef port : ports_on(stage, arguments)) {
        note_diagnostic(stage, port, "smpquery",
                        fmt::format("-D {} 0 {}",
                                    arguments.choice("attribute", {"pkeys", "portinfo"}),
                                    port.port));
        const sim::PortStatus status = shell_of(stage).status(port);
        std::vector<std::string> keys(status.pkeys.size());
        std::ranges::transform(status.pkeys, keys.begin(), [](PKey key) { return to_text(key); });
        rows.add(label_of(stage.fabric(), port),
                 json::Object{{"pkeys", join(keys, ", ")}, {"violations", status.pkey_violations}});
    }
    return rows;
}

json::Value ibping(Stage& stage, const Arguments& arguments) {
    const Lid lid = lid_named(stage, arguments.at("to"));
    json::Value rows = json::Object{};
    for (const PortRef port : ports_on(stage, arguments)) {
        note_diagnostic(stage, port, "ibping", fmt::format("-c 1 {}", lid.value));
        const auto pong = shell_of(stage).ping(port, lid);
        rows.add(label_of(stage.fabric(), port),
                 json::Object{{"lid", lid.value},
                              {"answer", pong ? label_of(stage.fabric(), pong->port) : "nobody"},
                              {"time", pong ? to_text(pong->round_trip) : "-"}});
    }
    return rows;
}

json::Value sminfo(Stage& stage, const Arguments& arguments) {
    const json::Value* target = arguments.find("to");
    const auto lid = target != nullptr ? std::optional(lid_named(stage, *target)) : std::nullopt;
    json::Value rows = json::Object{};
    for (const PortRef port : ports_on(stage, arguments)) {
        note_diagnostic(stage, port, "sminfo", lid ? to_text(*lid) : "");
        const auto manager = shell_of(stage).sminfo(port, lid);
        rows.add(label_of(stage.fabric(), port),
                 json::Object{{"sm_lid", manager ? to_text(manager->lid) : "-"},
                              {"sm_guid", manager ? to_text(manager->guid) : "-"},
                              {"priority", manager ? std::to_string(manager->priority) : "-"},
                              {"role", manager ? to_text(manager->state) : "nobody"}});
    }
    return rows;
}

json::Value ibtracert(Stage& stage, const Arguments& arguments) {
    const PortRef from = port_named(stage, arguments.at("on"));
    const sim::TracedRoute route =
        shell_of(stage).trace_route(from, lid_named(stage, arguments.at("to")));
    note_diagnostic(stage, from, "ibtracert",
                    fmt::format("{} {}", route.source.value, route.destination.value));
    json::Value rows = json::Object{};
    const auto add = [&](json::Value row, std::optional<fabric::LinkRate> rate) {
        add_rate_columns(row, rate);
        rows.add(std::to_string(rows.object().size() + 1), std::move(row));
    };
    for (const sim::TracedRoute::Hop& hop : route.hops) {
        add(json::Object{{"from", label_of(stage.fabric(), hop.from)},
                         {"to", label_of(stage.fabric(), hop.to)},
                         {"lid", hop.lid.value}},
            hop.rate);
    }
    if (route.end != sim::TracedRoute::End::Arrived) {
        const NodeId last = route.hops.empty() ? from.node : route.hops.back().to.node;
        add(json::Object{{"from", place_of(stage.fabric(), last)},
                         {"to", to_text(route.end)},
                         {"lid", "-"}},
            std::nullopt);
        stage.results().expect_gaps();
    }
    return rows;
}

json::Value perfquery(Stage& stage, const Arguments& arguments) {
    const PortRef from = port_named(stage, arguments.at("on"));
    json::Value rows = json::Object{};
    for (const json::Value& label : one_or_many(&arguments.at("ports"))) {
        const PortRef port = port_named(stage, label);
        const bool on_switch = stage.fabric()[port.node].kind == fabric::NodeKind::Switch;
        const Lid lid = shell_of(stage).status(on_switch ? PortRef{port.node, 0} : port).lid;
        note_diagnostic(stage, from, "perfquery", fmt::format("{} {}", lid.value, port.port));
        const auto counters = shell_of(stage).counters(from, lid, port.port);
        json::Value row = json::Object{};
        for (const auto& [counter, name] : names(wire::Counter{})) {
            row.add(std::string(name), counters ? std::to_string((*counters)[counter]) : "-");
        }
        rows.add(label_of(stage.fabric(), port), std::move(row));
    }
    return rows;
}

} // namespace

const std::vector<Workload>& tools() {
    static const std::vector<Workload> table = [] {
        std::vector<Workload> all{
            {{"ibstat", {}}, ibstat, {"none"}},
            {{"iblinkinfo", {}}, iblinkinfo, {"none"}},
            {{"smpquery", {"attribute"}}, smpquery},
            {{"ibping", {"to"}}, ibping, {"nobody"}},
            {{"sminfo", {"to"}}, sminfo, {"nobody", "master", "standby", "discovering"}},
            {{"ibtracert", {"to"}}, ibtracert, all_names<sim::TracedRoute::End>()},
            {{"perfquery", {"ports"}}, perfquery},
        };
        std::ranges::move(ip_tools(), std::back_inserter(all));
        return all;
    }();
    return table;
}

} // namespace rdmalab::lessons
