#pragma once

#include "core/fabric/fabric.hpp"

#include <unordered_map>

namespace rdmalab::fabric {

/// Finds what a Fabric's own functions find, and throws what they throw, but without a search.
/// It is for a file that may name every host of a large fabric.
class NameIndex {
public:
    explicit NameIndex(const Fabric& fabric);

    /// Whether a host or a node is called so.
    bool has(std::string_view name) const;
    HostId find_host(std::string_view name) const;
    /// As `ports_called`.
    std::vector<PortRef> find_ports(std::string_view name) const;

private:
    const Fabric* fabric_;
    // By name in lower case.
    std::unordered_map<std::string, HostId> hosts_;
    std::unordered_map<std::string, NodeId> nodes_;
};

} // namespace rdmalab::fabric
