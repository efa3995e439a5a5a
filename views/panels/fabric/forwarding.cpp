#include "views/panels/fabric/forwarding.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

std::optional<PortNumber> as_exit(std::byte entry) {
    constexpr std::byte no_route{0xff};
    return entry == no_route ? std::nullopt : std::optional(std::to_integer<PortNumber>(entry));
}

std::optional<PortNumber> exit_for(const FabricState& state, NodeId node, Lid lid) {
    const auto writes = state.table_writes(node);
    for (auto write = writes.rbegin(); write != writes.rend(); ++write) {
        const auto& block = *state.trace()[*write].as<trace::RoutesWritten>();
        const auto offset = static_cast<std::size_t>(lid.value - block.first.value);
        if (lid >= block.first && offset < block.ports.size()) {
            return as_exit(block.ports[offset]);
        }
    }
    return std::nullopt;
}

} // namespace

/// Each subnet has its own LIDs, so of several holders only the route tells which is meant.
std::optional<fabric::PortRef> destination_from(const FabricState& state, NodeId node, Lid lid) {
    const auto holders = state.holders(lid);
    if (holders.size() == 1) {
        return holders.front();
    }
    const FollowedRoute route = follow_route(state, {node, 0}, lid);
    return route.end == FollowedRoute::End::Arrived ? std::optional(route.last) : std::nullopt;
}

std::vector<ForwardingRow> forwarding_table(const FabricState& state, NodeId node,
                                            std::size_t since) {
    std::vector<ForwardingRow> rows;
    for (const trace::EventId write : state.table_writes(node)) {
        const auto& block = *state.trace()[write].as<trace::RoutesWritten>();
        rows.resize(std::max(rows.size(), block.first.value + block.ports.size()));
        for (std::size_t offset = 0; offset < block.ports.size(); ++offset) {
            ForwardingRow& row = rows[block.first.value + offset];
            row.lid = id_at<Lid>(block.first.value + offset);
            row.port = as_exit(block.ports[offset]);
            row.before = write.value < since ? row.port : row.before;
        }
    }
    std::erase_if(rows, [](const ForwardingRow& row) { return !row.port && !row.before; });
    for (ForwardingRow& row : rows) {
        row.changed = row.port != row.before;
    }
    return rows;
}

std::vector<EthernetRow> ethernet_table(const FabricState& state, NodeId node) {
    std::vector<EthernetRow> rows;
    if (const fabric::AddressPlan* plan = state.addresses();
        plan != nullptr && plan->routes(node)) {
        for (const fabric::RouterInterface& own : plan->interfaces_of(node)) {
            rows.push_back({to_text(own.subnet), own.ports});
        }
    }
    std::map<MacAddress, PortNumber> learned;
    for (const trace::EventId id : state.learned(node)) {
        const auto& entry = *state.trace()[id].as<trace::MacLearned>();
        learned[entry.mac] = entry.port;
    }
    for (const auto& [mac, port] : learned) {
        // The plan makes a MAC address of a node's and a port's numbers.
        const fabric::PortRef owner{id_at<NodeId>((mac.value >> 8U & UINT32_MAX) - 1),
                                    static_cast<PortNumber>(mac.value)};
        const bool is_known =
            owner.node.value < state.trace().fabric.nodes.size() && fabric::mac_of(owner) == mac;
        rows.push_back({to_text(mac), {port}, is_known ? std::optional(owner) : std::nullopt});
    }
    return rows;
}

std::string ports_text(std::span<const PortNumber> ports) {
    std::vector<std::string> runs;
    for (std::size_t first = 0, last = 0; first < ports.size(); first = ++last) {
        while (last + 1 < ports.size() && ports[last + 1] == ports[last] + 1) {
            ++last;
        }
        runs.push_back(first == last ? std::to_string(ports[first])
                                     : fmt::format("{}-{}", ports[first], ports[last]));
    }
    return join(runs, ",");
}

FollowedRoute follow_route(const FabricState& state, fabric::PortRef from, Lid to) {
    using enum FollowedRoute::End;
    const Cabling& cabling = state.cabling();
    const auto holders = state.holders(to);
    FollowedRoute route{.last = from};
    const auto ending = [&](FollowedRoute::End end) {
        route.end = end;
        return route;
    };
    while (true) {
        fabric::PortRef exit = route.last;
        const bool at_switch = cabling.is_switch(exit.node);
        if (at_switch) {
            route.last.port = 0;
            if (std::ranges::count(route.exits, exit.node, &fabric::PortRef::node) > 0) {
                return ending(Loop);
            }
            const auto entry = exit_for(state, exit.node, to);
            if (!entry) {
                return ending(NoEntry);
            }
            exit.port = *entry;
        }
        if (std::ranges::count(holders, exit) > 0) {
            return ending(Arrived);
        }
        if (at_switch ? exit.port == 0 : !route.exits.empty()) {
            return ending(WrongPort);
        }
        const Plug* plug = cabling.plug(exit);
        if (plug == nullptr || !state.link(plug->link).up()) {
            return ending(LinkDown);
        }
        route.exits.push_back(exit);
        route.last = plug->peer;
    }
}

} // namespace rdmalab::views
