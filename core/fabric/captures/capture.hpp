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
    /// What this line says of the peer's port. 0 for what it does not say.
    PortIdentity peer_identity{};
    std::optional<LinkRate> rate{};
};

struct CapturedNode {
    std::size_t line = 0;
    NodeKind kind = NodeKind::Adapter;
    bool is_router = false;
    /// Known only from the lines of its peers.
    bool is_hearsay = false;
    Guid guid{};
    /// Shared by the functions of one card. 0 if unknown.
    Guid system{};
    std::uint32_t vendor_id = 0;
    std::uint16_t device_id = 0;
    std::string description{};
    /// What an ibsim file calls it, if that makes a better name than its description.
    std::string label{};
    PortNumber port_count = 0;
    /// Of a switch's port 0; or where only ports are listed, of an adapter's last port.
    PortIdentity identity{};
    std::vector<CapturedPort> ports{};
};

struct Capture {
    std::string file{};
    std::vector<CapturedNode> nodes{};
    /// Then each port of an adapter has become a node, with the port's GUID.
    bool lists_only_ports = false;
    /// The node on which the tool ran, and its port if that is known.
    std::optional<Guid> origin{};
    Guid origin_port{};
    std::vector<std::string> warnings{};

    void warn(std::size_t line, std::string_view oddity);
    // These end the reading once it is past a limit.
    void check_counts(std::size_t line, std::size_t ports_listed) const;
    void check_port_lines(std::size_t line, const CapturedNode& node) const;
    [[noreturn]] void fail(std::size_t line, std::string_view cause) const;
};

/// For a message that says what was expected.
std::string a_link_rate(std::string_view example);

// These throw InputError.
/// Plain or grouped (-g) output, or a net file of ibsim.
Capture parse_ibnetdiscover(std::string_view text, std::string file);
/// With -p.
Capture parse_ibnetdiscover_ports(std::string_view text, std::string file);
/// With or without -l.
Capture parse_iblinkinfo(std::string_view text, std::string file);

/// Adds the hosts and the nodes, with their names, and returns the id of each captured node.
std::vector<NodeId> add_named_nodes(const Capture& capture, Fabric& fabric);

/// Throws InputError if the capture contradicts itself beyond repair.
LoadedFabric to_fabric(Capture capture);

} // namespace rdmalab::fabric
