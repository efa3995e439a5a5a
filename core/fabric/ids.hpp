#pragma once

#include "core/base/names.hpp"
#include "core/base/reflect.hpp"
#include "core/base/text.hpp"
#include "core/verbs/codecs.hpp"

namespace rdmalab {

/// An index into a fabric's nodes.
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

} // namespace rdmalab::fabric
