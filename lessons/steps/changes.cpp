// What a `change` step can do to the simulation.

#include "core/fabric/link_keys.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/steps/actions.hpp"
#include "lessons/steps/ports.hpp"
#include "sim/simulation.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

void settle(Stage& stage, const Arguments& arguments) {
    const Duration time = stage.simulation()->operate().settle();
    stage.results().set(arguments.at("id").string() + ".time", to_text(time));
}

/// A change waits for the subnet managers to deal with it, unless it is told not to.
void perhaps_settle(Stage& stage, const Arguments& arguments) {
    if (arguments.get("settle", true)) {
        settle(stage, arguments);
    }
}

std::string opensm_command(const fabric::Fabric& fabric, const fabric::ManagerSettings& settings) {
    constexpr std::array engines{"minhop", "updn", "ftree"};
    const fabric::Node& node = fabric[settings.port.node];
    std::string command = "opensm";
    if (node.host && (node.port_count() > 1 || fabric[*node.host].adapters.size() > 1)) {
        command += " -g " + to_text(node.ports.at(settings.port.port).guid);
    }
    if (settings.priority != 0) {
        command += fmt::format(" -p {}", settings.priority);
    }
    if (settings.routing != fabric::Routing::MinHop) {
        command += fmt::format(" -R {}{}", engines.at(number_of(settings.routing)),
                               settings.roots.empty() ? "" : " -a roots.txt");
    }
    return command;
}

/// It starts from what the fabric says of a manager on that port, if anything.
void start_manager(Stage& stage, const Arguments& arguments) {
    constexpr std::uint32_t highest_life = 31;
    const fabric::Fabric& fabric = stage.fabric();
    const fabric::PortRef port = port_named(stage, arguments.at("on"));
    const auto known = std::ranges::find(fabric.managers, port, &fabric::ManagerSettings::port);
    auto settings = known != fabric.managers.end() ? *known : fabric::ManagerSettings{.port = port};
    settings.priority = static_cast<std::uint8_t>(
        arguments.number("priority", settings.priority, 0, fabric::highest_priority));
    settings.routing = arguments.get("routing", settings.routing);
    settings.hoq_life =
        static_cast<std::uint8_t>(arguments.number("hoq_life", settings.hoq_life, 0, highest_life));
    for (const json::Value& root : one_or_many(arguments.find("roots"))) {
        settings.roots.push_back(fabric[port_named(stage, root).node].guid);
    }
    if (fabric[port.node].host) {
        stage.stands_for(place_of(fabric, port.node), opensm_command(fabric, settings));
    }
    blaming(arguments.at("on"), [&] { stage.simulation()->operate().start_manager(settings); });
    perhaps_settle(stage, arguments);
}

void stop_manager(Stage& stage, const Arguments& arguments) {
    const fabric::PortRef port = port_named(stage, arguments.at("on"));
    blaming(arguments.at("on"), [&] { stage.simulation()->operate().stop_manager(port); });
    perhaps_settle(stage, arguments);
}

void change_link(Stage& stage, const Arguments& arguments) {
    const json::Value& end = arguments.at("on");
    const fabric::PortRef port = port_named(stage, end);
    const std::string& node = stage.fabric()[port.node].name;
    const auto inject = [&](const fabric::Fault& fault) {
        blaming(end, [&] { stage.simulation()->inject(fault); });
    };
    arguments.refuse_both("cable", "width");
    arguments.refuse_both("cable", "rate");
    const fabric::RateKeys most = fabric::read_rate_keys(arguments.all());
    if (most.width || most.generation) {
        inject(fabric::LinkDegrade{
            .node = node, .port = port.port, .width = most.width, .generation = most.generation});
    } else {
        const std::string cable = arguments.choice("cable", {"pull", "plug", "replug"});
        if (cable != "plug") {
            inject(fabric::LinkChange{.node = node, .port = port.port, .up = false});
        }
        if (cable == "replug") {
            stage.act([](Host& host) { host.sleep_for(1ms); });
        }
        if (cable != "pull") {
            inject(fabric::LinkChange{.node = node, .port = port.port, .up = true});
        }
    }
    perhaps_settle(stage, arguments);
}

void change_port_mode(Stage& stage, const Arguments& arguments) {
    const json::Value& end = arguments.at("on");
    const fabric::PortRef port = port_named(stage, end);
    const fabric::Node& node = stage.fabric()[port.node];
    const LinkLayer layer = fabric::read_port_mode(arguments.at("mode"));
    stage.stands_for(place_of(stage.fabric(), port.node),
                     fmt::format("mlxconfig -d {} set LINK_TYPE_P{}={}", node.device, port.port,
                                 layer == LinkLayer::Ethernet ? "ETH" : "IB"));
    blaming(end, [&] {
        stage.simulation()->inject(fabric::PortModeChange{node.name, port.port, layer});
    });
    perhaps_settle(stage, arguments);
}

void change_switch(Stage& stage, const Arguments& arguments) {
    const json::Value& name = arguments.at("on");
    const fabric::SwitchChange power{.node = name.string(),
                                     .up = arguments.choice("power", {"off", "on"}) == "on"};
    blaming(name, [&] { stage.simulation()->inject(power); });
    perhaps_settle(stage, arguments);
}

void inject_fault(Stage& stage, const Arguments& arguments) {
    const json::Value& spec = arguments.at("spec");
    if (equal_ignoring_case(spec.string(), "none")) {
        return;
    }
    blaming(spec, [&] { stage.simulation()->inject(fabric::parse_fault(spec.string())); });
}

void limit_locked_memory(Stage& stage, const Arguments& arguments) {
    stage.simulation()->limit_locked_memory(stage.actor(arguments.at("on")).host().name(),
                                            arguments.size("size", 64 * 1024));
}

} // namespace

const std::vector<Change>& changes() {
    static const std::vector<Change> table{
        {{"fault", {"spec"}}, inject_fault},
        {{"locked-memory-limit", {"on", "size"}}, limit_locked_memory},
        {{"start-sm", {"on", "priority", "routing", "roots", "hoq_life", "settle"}}, start_manager},
        {{"stop-sm", {"on", "settle"}}, stop_manager},
        {{"link", {"on", "cable", "width", "rate", "settle"}}, change_link},
        {{"port-mode", {"on", "mode", "settle"}}, change_port_mode},
        {{"switch", {"on", "power", "settle"}}, change_switch},
        {{"settle", {}}, settle},
    };
    return table;
}

} // namespace rdmalab::lessons
