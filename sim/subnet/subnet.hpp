#pragma once

#include "core/wire/smp.hpp"

namespace rdmalab::sim {

/// The subnet as its manager has learnt it from SMPs.
struct Subnet {
    /// The output port at each hop from the manager.
    using Route = std::vector<PortNumber>;

    struct Neighbour {
        std::size_t vertex = 0;
        PortNumber port = 0;
    };

    struct KnownPort {
        std::optional<wire::PortInfo> info{};
        std::optional<Neighbour> neighbour{};
    };

    /// What a LID names: a whole switch, or one port of an adapter.
    struct Vertex {
        wire::NodeInfo node{};
        Route route{};
        /// By port number.
        std::vector<KnownPort> ports{};
        Lid lid{};
        /// Of a switch: the output port for each LID.
        std::vector<PortNumber> table{};

        bool is_switch() const { return node.type == wire::NodeInfo::Type::Switch; }
        PortNumber addressed_port() const { return is_switch() ? PortNumber{0} : node.local_port; }
    };

    /// The manager's own port is the first.
    std::vector<Vertex> vertices{};
};

using ForwardingTable = std::vector<PortNumber>;

/// For each vertex, the output port for each LID; empty for adapters. Every route is a shortest
/// one, and among equals a switch picks the port that carries the fewest adapters' LIDs so far.
std::vector<ForwardingTable> route_min_hop(const Subnet& subnet);

/// For each vertex, the ports that belong to a tree which joins `members`.
std::vector<std::vector<PortNumber>> multicast_tree(const Subnet& subnet,
                                                    const std::vector<std::size_t>& members);

} // namespace rdmalab::sim
