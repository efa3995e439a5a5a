#pragma once

#include "core/fabric/fabric.hpp"

#include <span>

namespace rdmalab::views {

/// An index into a fabric's links.
using LinkId = Id<struct LinkTag, std::uint32_t>;

/// A cable, as one of its ends sees it.
struct Plug {
    PortNumber port = 0;
    LinkId link{};
    fabric::PortRef peer{};
};

/// A fabric's links, looked up by node and port. The fabric must outlive it.
class Cabling {
public:
    explicit Cabling(const fabric::Fabric& fabric);

    const fabric::Fabric& fabric() const { return *fabric_; }
    const fabric::Link& operator[](LinkId link) const { return fabric_->links.at(link.value); }
    bool is_switch(NodeId node) const { return fabric()[node].kind == fabric::NodeKind::Switch; }

    /// In the order of the node's ports.
    std::span<const Plug> plugs(NodeId node) const { return plugs_.at(node.value); }
    /// Null for a port that is empty, or that the fabric lacks.
    const Plug* plug(fabric::PortRef port) const;
    /// An adapter that is its host's only one goes by the host's name.
    const std::string& name(NodeId node) const;
    /// As "s0:3". An adapter's only port, and a switch's port 0, go by the node's name alone.
    std::string name(fabric::PortRef port) const;

private:
    const fabric::Fabric* fabric_;
    std::vector<std::vector<Plug>> plugs_;
};

} // namespace rdmalab::views
