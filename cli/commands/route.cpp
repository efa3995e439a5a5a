#include "cli/command.hpp"
#include "cli/commands/fabric_reports.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "cli/reports.hpp"
#include "cli/settings.hpp"
#include "core/fabric/aliases.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/subnets.hpp"
#include "sim/simulation.hpp"
#include "views/terminal/close_ups.hpp"
#include "views/terminal/fabric_ethernet.hpp"
#include "views/terminal/fabric_text.hpp"

#include <algorithm>

namespace rdmalab::cli {
namespace {

/// A route is traced once the subnet has settled, so only a change that happens at once counts.
std::vector<fabric::Fault> changes_in(const Arguments& arguments) {
    std::vector<fabric::Fault> faults;
    for (const std::string& text : arguments.values("--fault")) {
        if (delay_of(faults.emplace_back(fabric::parse_fault(text))) != Duration{}) {
            throw InputError("--fault",
                             fmt::format("'{}' cannot change the route; give a fault of a "
                                         "link, a switch or a manager, without after",
                                         text));
        }
    }
    return faults;
}

/// With its ports in the modes that `changes` have put them in, which decide what a subnet holds.
fabric::Fabric with_port_modes(fabric::Fabric fabric, const std::vector<fabric::Fault>& changes) {
    for (const fabric::Fault& change : changes) {
        if (const auto* mode = std::get_if<fabric::PortModeChange>(&change)) {
            fabric.nodes[fabric.find_node(mode->node).value].ports.at(mode->port).tech =
                mode->layer == LinkLayer::InfiniBand ? fabric::Tech::Ib : fabric::Tech::Roce;
        }
    }
    return fabric;
}

/// The ports that FROM and TO mean: where there is a choice, active ones in one subnet.
std::pair<fabric::PortRef, fabric::PortRef> ends_of_route(const fabric::Fabric& fabric,
                                                          const sim::Operator& shell,
                                                          const std::vector<fabric::PortRef>& from,
                                                          const std::vector<fabric::PortRef>& to) {
    const auto subnets = subnets_of(fabric);
    const auto merit = [&](std::pair<fabric::PortRef, fabric::PortRef> ends) {
        return std::tuple(in_one_subnet(subnets, ends.first, ends.second),
                          shell.status(ends.first).state, shell.status(ends.second).state,
                          shell.status(ends.first).link_layer ==
                              shell.status(ends.second).link_layer);
    };
    std::pair best{from.front(), to.front()};
    for (const fabric::PortRef a : from) {
        for (const fabric::PortRef b : to) {
            best = merit({a, b}) > merit(best) ? std::pair{a, b} : best;
        }
    }
    return best;
}

std::optional<Lid> lid_operand(std::string_view text) {
    if (!lower_case(text).starts_with("lid:")) {
        return std::nullopt;
    }
    const std::uint64_t lid = fabric::split_port(text).second.value_or(0);
    if (lid == 0 || lid > limits::lids) {
        throw InputError(text, fmt::format("a port's LID is a number from 1 to {}", limits::lids));
    }
    return id_at<Lid>(lid);
}

/// One in each subnet that has given the LID out.
std::vector<fabric::PortRef> ports_with(Lid lid, const fabric::Fabric& fabric,
                                        const sim::Operator& shell) {
    std::vector<fabric::PortRef> ports;
    for (const std::vector<fabric::PortRef>& subnet : subnets_of(fabric)) {
        for (const fabric::PortRef port : subnet) {
            const sim::PortStatus status = shell.status(port);
            if (status.lid != Lid{} && status.lid.value >> status.lmc == lid.value >> status.lmc) {
                ports.push_back(port);
            }
        }
    }
    if (ports.empty()) {
        throw InputError(fabric.name, fmt::format("no port has the LID {}", lid.value));
    }
    return ports;
}

sim::TracedRoute trace_lid_route(const fabric::Fabric& fabric, sim::Operator& shell,
                                 fabric::PortRef from, fabric::PortRef to, std::optional<Lid> lid) {
    // A LID means another port in another subnet.
    const bool is_near = from == to || in_one_subnet(subnets_of(fabric), from, to);
    sim::TracedRoute route{.source = shell.status(from).lid,
                           .destination = lid.value_or(is_near ? shell.status(to).lid : Lid{}),
                           .end = sim::TracedRoute::End::NoRoute};
    return route.source != Lid{} && route.destination != Lid{}
               ? shell.trace_route(from, route.destination)
               : route;
}

Exit route_through_fabric(const Arguments& arguments, views::Screen& screen) {
    const fabric::Fabric fabric = load_fabric(arguments.operands.at(0)).fabric;
    const std::vector<fabric::Fault> changes = changes_in(arguments);
    const std::optional<Lid> source_lid = lid_operand(arguments.operands.at(1));
    const std::optional<Lid> lid = lid_operand(arguments.operands.at(2));
    const auto ports_of = [&](std::size_t operand) {
        return ports_called(fabric, proper_name(fabric, arguments.operands.at(operand)));
    };
    auto sources = source_lid ? std::vector<fabric::PortRef>{} : ports_of(1);
    const auto targets = lid ? std::vector<fabric::PortRef>{} : ports_of(2);

    // A ping is followed by its events.
    const bool may_ping = fabric.has(LinkLayer::Ethernet) ||
                          std::ranges::any_of(changes, [](const fabric::Fault& change) {
                              return std::holds_alternative<fabric::PortModeChange>(change);
                          });
    const trace::RecordingOptions wanted = recording_options(arguments);
    trace::RecordingOptions recording = unfiltered(wanted);
    recording.events = recording.events || may_ping;
    sim::Simulation simulation(fabric, {.seed = seed_of(arguments), .recording = recording});
    simulation.recorder().start_window(simulation.now());
    sim::Operator& shell = simulation.operate();
    if (source_lid) {
        sources = ports_with(*source_lid, fabric, shell);
    }
    const std::size_t earlier_findings = changes.empty() ? 0 : simulation.trace().findings.size();
    for (const fabric::Fault& change : changes) {
        simulation.inject(change);
        shell.settle();
    }
    const fabric::Fabric switched = with_port_modes(fabric, changes);
    const auto [from, to] = ends_of_route(switched, shell, sources, lid ? sources : targets);
    const bool by_ip = shell.status(from).link_layer == LinkLayer::Ethernet ||
                       shell.status(to).link_layer == LinkLayer::Ethernet;
    if (by_ip && (source_lid || lid || !fabric[from.node].host || !fabric[to.node].host)) {
        throw InputError(
            "fabric route",
            "on Ethernet a route is traced by a ping, so FROM and TO must be hosts or their ports");
    }
    bool arrived = false;
    std::optional<trace::Trace> kept;
    const auto tell = [&](const auto&... route) {
        const trace::Trace& so_far = simulation.trace();
        if (wanted.events) {
            kept = wanted_part(so_far, wanted);
        }
        if (arguments.has("--json")) {
            json::Value report = report_of(fabric, route..., screen.language());
            report.add("findings", findings_of(so_far, screen.language()));
            if (kept) {
                report.add("trace", extent_of(*kept));
            }
            print(report);
        } else {
            views::show_route(screen, fabric, route...);
            // The changes may have mended what was wrong before them.
            auto findings = views::leading_findings(so_far);
            std::erase_if(findings, [&](trace::FindingId id) {
                return arrived && id.value < earlier_findings;
            });
            views::show_findings(screen, so_far, findings);
        }
    };
    if (by_ip) {
        const sim::TracedIpRoute route = trace_ip_route(simulation, *fabric[from.node].host, to);
        arrived = route.error == Errno::Ok;
        tell(route);
    } else {
        const sim::TracedRoute route = trace_lid_route(switched, shell, from, to, lid);
        arrived = route.end == sim::TracedRoute::End::Arrived;
        tell(from, route);
    }

    if (const auto path = arguments.value("--trace")) {
        save_trace(*path, kept.value());
    }
    if (const auto path = arguments.value("--pcap")) {
        save_packets(*path, {&kept.value()});
    }
    if (kept) {
        tell_extent(*kept, screen.language());
    }
    return arrived ? Exit::Success : Exit::Failed;
}

} // namespace

std::vector<Command> route_commands() {
    constexpr Option fault{"--fault", "SPEC", "Break this first, as link-down:node=leaf0,port=3",
                           Option::Kind::Repeatable};
    return {{"fabric route",
             "Trace a route: by LIDs on InfiniBand, and else by a ping",
             {operand::fabric,
              {"FROM", "a host, a switch, a port such as h0/sim0:1, a GUID, or lid:N"},
              {"TO", "likewise"}},
             with_trace_filters({option::json, fault, option::seed, option::pcap, option::trace}),
             route_through_fabric}};
}

} // namespace rdmalab::cli
