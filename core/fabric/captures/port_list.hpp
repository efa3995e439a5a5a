#pragma once

// ibnetdiscover -p and iblinkinfo list ports, a line each, and leave the nodes to be worked out.

#include "core/fabric/captures/capture.hpp"

namespace rdmalab::fabric {

struct ListedPort {
    /// None where the format does not say.
    std::optional<NodeKind> kind{};
    bool is_router = false;
    /// All ports of a switch give that of its port 0. 0 where the format does not say.
    Guid guid{};
    Lid lid{};
    PortNumber number = 0;
    std::string description{};
};

struct PortLine {
    std::size_t line = 0;
    ListedPort port{};
    /// None if the link is down.
    std::optional<ListedPort> peer{};
    std::optional<LinkRate> rate{};
};

/// Makes a node for each port GUID. Throws InputError.
void add_listed_ports(Capture& capture, const std::vector<PortLine>& lines);

} // namespace rdmalab::fabric
