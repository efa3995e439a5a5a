#pragma once

#include "sim/link/world.hpp"
#include "sim/subnet/subnet.hpp"

#include <map>

namespace rdmalab::sim {

/// Gives out LIDs, and remembers them by port GUID, so that a port which returns gets its own
/// again.
class LidBook {
public:
    /// Sets each vertex's `lid` and `lmc`. A port that is new to the book keeps the LID that it
    /// has, if that is free and a multiple of 2^lmc. If there are too few, the manager
    /// and the switches are served first, and the ports that are left get 0.
    std::vector<Problem> assign(Subnet& subnet, std::uint8_t lmc);

private:
    bool take(Subnet::Vertex& vertex, std::size_t lid);

    std::map<Guid, Lid> given_;
    /// By LID: the port that has it.
    std::vector<std::optional<Guid>> holders_;
    /// Where the smallest forwarding table ends.
    std::size_t limit_ = 0;
};

} // namespace rdmalab::sim
