// The `tool` steps that ask a simulated host about its IP interfaces, counters and GIDs.

#include "core/fabric/address_plan.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/steps/actions.hpp"
#include "lessons/steps/ports.hpp"
#include "sim/link/mac.hpp"
#include "sim/simulation.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

/// Those of its adapters' ports, in the layers that they are in now.
std::vector<const fabric::Interface*>
present_interfaces(Stage& stage, const fabric::AddressPlan& plan, HostId host) {
    std::vector<const fabric::Interface*> present;
    for (const fabric::Interface& first : plan.of(host)) {
        if (first.port) {
            present.push_back(&plan.at(
                *first.port, stage.simulation()->operate().status(*first.port).link_layer));
        }
    }
    return present;
}

std::vector<HostId> hosts_on(Stage& stage, const Arguments& arguments, std::string_view command) {
    std::vector<HostId> hosts;
    for (const json::Value& role : one_or_many(&arguments.at("on"))) {
        const std::string& name = stage.actor(role).host().name();
        stage.stands_for(name, command);
        hosts.push_back(stage.fabric().find_host(name));
    }
    return hosts;
}

json::Value ip_addr(Stage& stage, const Arguments& arguments) {
    const fabric::AddressPlan plan(stage.fabric());
    json::Value rows = json::Object{};
    for (const HostId host : hosts_on(stage, arguments, "ip -brief addr")) {
        for (const fabric::Interface* own : present_interfaces(stage, plan, host)) {
            const bool is_up =
                stage.simulation()->operate().status(*own->port).state == PortState::Active;
            rows.add(label_of(stage.fabric(), *own->port),
                     json::Object{{"interface", own->name},
                                  {"link_layer", to_text(own->layer)},
                                  {"state", is_up ? "UP" : "DOWN"},
                                  {"ip", to_text(own->address)},
                                  {"subnet", to_text(own->subnet)}});
        }
    }
    return rows;
}

json::Value ip_route(Stage& stage, const Arguments& arguments) {
    const fabric::AddressPlan plan(stage.fabric());
    json::Value rows = json::Object{};
    for (const HostId host : hosts_on(stage, arguments, "ip route")) {
        for (const fabric::Interface* own : present_interfaces(stage, plan, host)) {
            for (const fabric::IpRoute& route : plan.routes_through(*own)) {
                rows.add(std::to_string(rows.object().size() + 1),
                         json::Object{{"host", stage.fabric()[host].name},
                                      {"subnet", to_text(route.to)},
                                      {"via", route.via ? to_text(*route.via) : "-"},
                                      {"interface", own->name}});
            }
        }
    }
    return rows;
}

json::Value ethtool(Stage& stage, const Arguments& arguments) {
    const fabric::AddressPlan plan(stage.fabric());
    const sim::Operator& shell = stage.simulation()->operate();
    json::Value rows = json::Object{};
    for (const json::Value& label : one_or_many(&arguments.at("on"))) {
        const fabric::PortRef port = port_named(stage, label);
        const bool on_switch = stage.fabric()[port.node].kind == fabric::NodeKind::Switch;
        if (port.port == 0 || shell.status(port).link_layer != LinkLayer::Ethernet) {
            label.fail("ethtool reads an Ethernet port of a host or a switch, as h0 or s0:1");
        }
        // Switches that run Linux name their ports so.
        stage.stands_for(place_of(stage.fabric(), port.node),
                         "ethtool -S " + (on_switch ? fmt::format("swp{}", port.port)
                                                    : plan.at(port, LinkLayer::Ethernet).name));
        const sim::MacCounters& counters = shell.ethernet_counters(port);
        rows.add(label_of(stage.fabric(), port),
                 json::Object{{"frames_out", counters.sent_frames},
                              {"frames_in", counters.received_frames},
                              {"pauses_out", counters.sent_pauses},
                              {"pauses_in", counters.received_pauses},
                              {"discards_out", counters.send_discards},
                              {"discards_in", counters.receive_discards},
                              {"fcs_errors", counters.fcs_errors},
                              {"ecn_marks", counters.ecn_marks}});
    }
    return rows;
}

json::Value show_gids(Stage& stage, const Arguments& arguments) {
    Actor& actor = stage.actor(arguments.at("on"));
    stage.stands_for(actor.host().name(), "show_gids");
    json::Value rows = json::Object{};
    stage.act([&](Host& /*first*/) {
        const Device device = actor.host().open_device().value();
        for (std::uint8_t index = 0; index < UINT8_MAX; ++index) {
            const auto entry = device.query_gid_entry(device.port().number, index);
            if (!entry) {
                break;
            }
            rows.add(std::to_string(index),
                     json::Object{{"gid", to_text(entry->gid)}, {"type", to_text(entry->type)}});
        }
    });
    return rows;
}

json::Value ping_from(Stage& stage, const Arguments& arguments) {
    constexpr std::uint32_t usual_size = 56;
    const auto peer = json::from_json<IpAddress>(arguments.at("to"));
    const std::uint32_t size = arguments.size("size", usual_size);
    const std::uint32_t count = arguments.number("count", 1, 1, 100);
    Host& host = stage.actor(arguments.at("on")).host();
    stage.stands_for(host.name(), fmt::format("ping -c {}{} {}", count,
                                              size != usual_size ? fmt::format(" -s {}", size) : "",
                                              to_text(peer)));
    json::Value rows = json::Object{};
    stage.act([&](Host& /*first*/) {
        for (std::uint32_t number = 1; number <= count; ++number) {
            const auto round_trip = host.ping(peer, size, 5s);
            rows.add(std::to_string(number),
                     json::Object{{"errno", to_text(round_trip.code())},
                                  {"time", round_trip ? to_text(*round_trip) : "-"}});
        }
    });
    return rows;
}

} // namespace

std::vector<Workload> ip_tools() {
    return {{{"ip-addr", {}}, ip_addr},
            {{"ip-route", {}}, ip_route},
            {{"ethtool", {}}, ethtool},
            {{"show-gids", {}}, show_gids},
            {{"ping", {"to", "size", "count"}}, ping_from}};
}

} // namespace rdmalab::lessons
