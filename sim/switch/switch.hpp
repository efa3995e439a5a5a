#pragma once

#include "sim/link/node.hpp"

#include <bitset>

namespace rdmalab::sim {

/// How many multicast groups a switch can forward.
inline constexpr std::uint16_t multicast_capacity = 1024;

/// A cut-through InfiniBand switch. A packet waits in its output port's queue, and holds the
/// credits of the port that it came in by until it has left, which is how congestion spreads.
class Switch final : public Node {
public:
    using PortSet = std::bitset<256>;

    /// The subnet manager fills these in.
    struct Tables {
        /// The output port for each LID.
        std::vector<PortNumber> linear{};
        Lid linear_top{};
        /// From the first multicast LID on.
        std::vector<PortSet> multicast{};
    };

    Switch(World& world, NodeId id);

    Tables& tables() { return tables_; }
    /// Null if the table has no port for this LID.
    Port* route(Lid lid);

    void receive(Port& ingress, PacketPtr packet) override;

private:
    Problem explain_no_route(Lid lid) const;
    void replicate(const Port& ingress, PacketPtr packet);

    Tables tables_;
};

} // namespace rdmalab::sim
