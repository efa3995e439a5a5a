#include "lessons/steps/ports.hpp"

#include "lessons/format/definition.hpp"
#include "sim/simulation.hpp"

namespace rdmalab::lessons {
namespace {

bool is_only_adapter(const fabric::Fabric& fabric, const fabric::Node& node) {
    return node.host && fabric[*node.host].adapters.size() == 1;
}

} // namespace

std::string label_of(const fabric::Fabric& fabric, fabric::PortRef port) {
    const fabric::Node& node = fabric[port.node];
    const std::string& name = is_only_adapter(fabric, node) ? fabric[*node.host].name : node.name;
    const bool is_plain =
        node.kind == fabric::NodeKind::Switch ? port.port == 0 : node.port_count() == 1;
    return is_plain ? name : fmt::format("{}:{}", name, port.port);
}

fabric::PortRef port_named(Stage& stage, const json::Value& label) {
    const std::string_view text = label.string();
    const std::size_t colon = text.rfind(':');
    const auto number =
        colon == std::string_view::npos ? std::nullopt : parse_unsigned(text.substr(colon + 1));
    if (number > UINT8_MAX) {
        label.fail(fmt::format("no node has a port {}", text.substr(colon + 1)));
    }
    const sim::Operator& shell = stage.simulation()->operate();
    return blaming(label, [&] {
        return number ? shell.port(text.substr(0, colon), static_cast<PortNumber>(*number))
                      : shell.port(text);
    });
}

const std::string& place_of(const fabric::Fabric& fabric, NodeId node) {
    const std::optional<HostId> host = fabric[node].host;
    return host ? fabric[*host].name : fabric[node].name;
}

void note_diagnostic(Stage& stage, fabric::PortRef from, std::string_view tool,
                     std::string_view arguments) {
    const fabric::Node& node = stage.fabric()[from.node];
    std::string command(tool);
    if (node.host && !is_only_adapter(stage.fabric(), node)) {
        command += " -C " + node.device;
    }
    if (node.host && node.port_count() > 1) {
        command += fmt::format(" -P {}", from.port);
    }
    stage.stands_for(place_of(stage.fabric(), from.node),
                     trim(fmt::format("{} {}", command, arguments)));
}

void add_rate_columns(json::Value& row, std::optional<fabric::LinkRate> rate) {
    // What Linux takes a lane of each generation to be, and so what ibstat prints.
    constexpr std::array lane_gbps{2.5, 5.0, 10.0, 10.0, 14.0, 25.0, 50.0, 100.0};
    const double sold =
        rate ? lane_gbps.at(number_of(rate->generation)) * number_of(rate->width) : 0;
    row.add("rate", rate ? to_text(*rate) : "none");
    row.add("sold", fmt::format("{}", sold));
    row.add("data", fmt::format("{:.1f}", rate ? rate->data_rate().gbps() : 0));
}

} // namespace rdmalab::lessons
