#pragma once

// What the switches' forwarding tables hold at a cursor, and where they lead.

#include "views/panels/fabric/fabric_state.hpp"

namespace rdmalab::views {

struct ForwardingRow {
    Lid lid{};
    /// 0 is the switch itself. Nothing for an entry that has been taken out.
    std::optional<PortNumber> port{};
    /// Whether it differs from what the table held at `since`, and the port that it had then.
    bool changed = false;
    std::optional<PortNumber> before{};
};

/// By LID: those that have an entry, and those that have lost theirs since the cursor `since`.
std::vector<ForwardingRow> forwarding_table(const FabricState& state, NodeId node,
                                            std::size_t since);

/// The port that answers to a LID of that switch's table, if any does.
std::optional<fabric::PortRef> destination_from(const FabricState& state, NodeId node, Lid lid);

/// An entry of an Ethernet switch: a subnet that it routes to, or a MAC address that it has
/// learned.
struct EthernetRow {
    std::string address{};
    std::vector<PortNumber> ports{};
    /// Whose MAC address it is. Nothing for a subnet.
    std::optional<fabric::PortRef> owner{};
};

/// Its own subnets, and then what the trace has seen it learn, by address.
std::vector<EthernetRow> ethernet_table(const FabricState& state, NodeId node);
/// "3", or "1-16" for a run of ports.
std::string ports_text(std::span<const PortNumber> ports);

struct FollowedRoute {
    enum class End : std::uint8_t { Arrived, NoEntry, LinkDown, Loop, WrongPort };

    /// The port by which a packet leaves each node.
    std::vector<fabric::PortRef> exits{};
    End end = End::Arrived;
    /// The port that it enters last, or port 0 of the switch at which it ends.
    fabric::PortRef last{};
};

/// The way that the tables give a packet. From a switch, `from.port` does not matter.
FollowedRoute follow_route(const FabricState& state, fabric::PortRef from, Lid to);

} // namespace rdmalab::views
