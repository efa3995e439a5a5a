#pragma once

// What shapes, fabric files and importers share: the limits, the defaults and the checks.

#include "core/base/limits.hpp"
#include "core/fabric/fabric.hpp"

namespace rdmalab::fabric {

/// Counts a fabric's nodes against the limits, before they are made.
class Tally {
public:
    void add(NodeKind kind, std::size_t ports, std::size_t nodes = 1);
    /// A message, once a limit is passed.
    std::optional<std::string> excess() const;

private:
    std::size_t lids_ = 0;
    std::size_t ports_ = 0;
};

std::string too_many_nodes();
std::string too_many_ports();

/// "s0:3" as the name and the port; "s0" has none.
std::pair<std::string_view, std::optional<std::uint64_t>> split_port(std::string_view text);
std::string no_such_port(const Node& node, std::uint64_t port);

// These give a node its name, description and GUIDs; change them afterwards where they are known.
HostId add_host(Fabric& fabric, std::string name);
/// With no `device`, it is called sim0, sim1, ... by its place in the host.
NodeId add_adapter(Fabric& fabric, HostId host, PortNumber ports = 1, std::string device = {});
NodeId add_node(Fabric& fabric, NodeKind kind, std::string name, PortNumber ports);

/// Gives the node this GUID, and its system and its ports the ones that follow from it.
void set_guid(Node& node, Guid guid);

struct Clash {
    NodeId node;
    std::string cause;
};

/// The first GUID or LID that two cabled nodes or ports share. What has no cable cannot clash:
/// the hosts of a hardware run may well be one device.
std::optional<Clash> find_clash(const Fabric& fabric);

} // namespace rdmalab::fabric
