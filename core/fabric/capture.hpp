#pragma once

// What a discovery tool saw of a real subnet, before it is checked and given names.

#include "core/fabric/fabric.hpp"

namespace rdmalab::fabric {

/// One end of a cable, as the node at that end reports it.
struct CapturedPort {
    std::size_t line = 0;
    PortNumber number = 0;
    /// Of an adapter's port.
    PortIdentity identity{};
    Guid peer{};
    PortNumber peer_port = 0;
    LinkRate rate{};
};

struct CapturedNode {
    std::size_t line = 0;
    NodeKind kind = NodeKind::Adapter;
    /// An adapter that is in no host: a SHARP aggregation node, or a router.
    bool hostless = false;
    Guid guid{};
    /// Shared by the functions of one card. 0 if unknown.
    Guid system{};
    std::string description{};
    PortNumber port_count = 0;
    /// Of a switch's port 0.
    PortIdentity identity{};
    std::vector<CapturedPort> ports{};
};

struct Capture {
    std::string file{};
    std::vector<CapturedNode> nodes{};
    /// The node on which the tool ran.
    std::optional<Guid> origin{};
    std::vector<std::string> warnings{};

    void warn(std::size_t line, std::string_view oddity);
    [[noreturn]] void fail(std::size_t line, std::string_view cause) const;
};

/// Plain or grouped (-g) output. Throws InputError.
Capture parse_ibnetdiscover(std::string_view text, std::string file);

/// Adds the hosts and the nodes, with their names, and returns the id of each captured node.
std::vector<NodeId> add_named_nodes(const Capture& capture, Fabric& fabric);

/// Throws InputError if the capture contradicts itself beyond repair.
LoadedFabric to_fabric(Capture capture);

} // namespace rdmalab::fabric
