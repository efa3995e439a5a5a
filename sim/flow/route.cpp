#include "sim/flow/route.hpp"

#include "sim/ethernet/ethernet_switch.hpp"
#include "sim/switch/switch.hpp"

#include <algorithm>

namespace rdmalab::sim::fluid {
namespace {

bool admits(const Port& out, const Packet& packet, PortNumber input) {
    if (out.state() != PortState::Active) {
        return false;
    }
    if (out.is_ethernet()) {
        return true;
    }
    const std::uint8_t lane = out.lane_for(packet.headers.lrh.service_level, input);
    return lane < out.settings().operational_lanes && out.serves(lane);
}

} // namespace

PortPair Route::as_taken(PortPair ports) const {
    ports.passage.latency = {};
    ports.passage.gbps = exits.front()->serializer().rate().gbps();
    for (const Port* exit : exits) {
        ports.passage.latency +=
            exit->node().cut_through_latency().value_or(Duration{}) + exit->serializer().delay();
        ports.passage.gbps = std::min(ports.passage.gbps, exit->serializer().rate().gbps());
    }
    return ports;
}

Route route_of(const Packet& packet, const PortPair& ports, Network& network) {
    Route route{.exits = {ports.from}};
    std::optional<wire::Frame> frame = packet.frame;
    PortNumber input = 0;
    // A longer one has met some switch twice.
    const std::size_t longest = network.world().fabric().nodes.size();
    while (route.exits.size() <= longest && admits(*route.exits.back(), packet, input)) {
        const Port& entrance = *route.exits.back()->peer();
        Node& node = entrance.node();
        if (!node.is_switch()) {
            route.end = &entrance == ports.to ? ports.to : nullptr;
            break;
        }
        input = entrance.number();
        const Port* out = frame ? static_cast<EthernetSwitch&>(node).exit_for(input, *frame)
                                : static_cast<Switch&>(node).route(packet.headers.lrh.dlid);
        if (out == nullptr || out->peer() == nullptr) {
            break;
        }
        route.exits.push_back(out);
    }
    return route;
}

double bytes_a_second(DataRate rate) {
    return rate.gbps() * 1e9 / 8;
}

double pcie_capacity(const Adapter& adapter) {
    return bytes_a_second(
        adapter.profile().trained_in(adapter.description().pcie).transaction_rate());
}

} // namespace rdmalab::sim::fluid
