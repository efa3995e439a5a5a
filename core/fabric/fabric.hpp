#pragma once

#include "core/base/json.hpp"
#include "core/fabric/link_rate.hpp"
#include "core/verbs/device.hpp"

namespace rdmalab {

// Indexes into a Fabric's tables.
using HostId = Id<struct HostTag, std::uint32_t>;
using NodeId = Id<struct NodeTag, std::uint32_t>;

} // namespace rdmalab

namespace rdmalab::fabric {

enum class NodeKind : std::uint8_t { Adapter, Switch };
constexpr auto names(NodeKind /*tag*/) {
    using enum NodeKind;
    return std::to_array<Name<NodeKind>>({{Adapter, "adapter"}, {Switch, "switch"}});
}

struct PortRef {
    NodeId node{};
    PortNumber port = 0;
    RDMALAB_FIELDS(node, port)
    friend auto operator<=>(const PortRef&, const PortRef&) = default;
};

struct PortIdentity {
    Guid guid{};
    /// A LID that the port holds from before, which the subnet manager keeps. 0 if none.
    Lid lid{};
};

struct Node {
    NodeKind kind = NodeKind::Adapter;
    /// Unique in the fabric, as "s0" or "h0/sim0".
    std::string name{};
    /// What the node says of itself. Real clusters repeat these.
    std::string description{};
    Guid guid{};
    /// Indexed by port number. A switch has its identity in entry 0; an adapter leaves that empty.
    std::vector<PortIdentity> ports{};
    /// Of an adapter in a host, and its device's name there. A SHARP node has neither.
    std::optional<HostId> host{};
    std::string device{};

    PortNumber port_count() const { return static_cast<PortNumber>(ports.size() - 1); }
};

struct Host {
    std::string name{};
    std::vector<NodeId> adapters{};
};

struct Link {
    PortRef a{};
    PortRef b{};
    LinkRate rate{};
    /// From a bit's leaving one end to its reaching the other.
    Duration delay{};
};

/// What is plugged into what. It holds no state of a run.
struct Fabric {
    /// As the user named it: a shape or a file.
    std::string name{};
    std::vector<Host> hosts{};
    /// The hosts' adapters, host by host; then the switches; then adapters without a host.
    std::vector<Node> nodes{};
    std::vector<Link> links{};
    Mtu mtu = Mtu::Bytes4096;
    /// The host that runs the subnet manager, if any does.
    std::optional<HostId> subnet_manager{};

    const Host& operator[](HostId id) const { return hosts.at(id.value); }
    const Node& operator[](NodeId id) const { return nodes.at(id.value); }

    /// By its name, or as "hN" for the Nth host. Throws InputError with the nearest name.
    HostId find_host(std::string_view host_name) const;
    /// By its name, or a host's first adapter by the host's. Throws InputError likewise.
    NodeId find_node(std::string_view node_name) const;
};

struct LoadedFabric {
    Fabric fabric{};
    /// What was odd in the file, each with its line.
    std::vector<std::string> warnings{};
};

/// `source` is a file, or SHAPE[:key=value,...]. Throws InputError.
LoadedFabric load(const std::string& source);

// The JSON fabric format, which traces hold too. A round trip loses nothing and keeps every id.
json::Value to_json(const Fabric& fabric);
Fabric from_json(const json::Value& json);

} // namespace rdmalab::fabric
