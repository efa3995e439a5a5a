#pragma once

#include "sim/link/port.hpp"

#include <set>

namespace rdmalab::sim {

/// A packet that has been first for this long may be there for good, and the reason is looked for.
inline constexpr Duration suspicious_wait = 50us;

/// When to look again at a lane that has stood still `since`: whenever its wait has doubled, up to
/// a longest.
Time next_look_for_blockage(Time since, Time now);

/// For findings that are counted together.
std::uint64_t subject_of(PortLane lane);

/// Adds up what the packets that came in by one port hold of its buffer, and in which queues.
class Holders {
public:
    /// Copies of one multicast packet hold one place between them.
    void add(PortLane queue, const Packet& packet, std::uint32_t size);
    /// Nothing unless the packets add up to `held`: the rest is then on its way.
    std::optional<std::vector<PortLane>> of_all(std::uint64_t held) const;

private:
    std::vector<PortLane> queues_;
    std::set<PacketId> copied_;
    std::uint64_t found_ = 0;
};

/// Finds out whether a lane's first packet can never leave by itself: because lanes wait for each
/// other in a cycle, or for one that has no turn in its port's arbitration. If so, it reports that
/// and has each lane concerned blame the finding. It only explains, and changes no result.
void find_blockage(Port& port, std::uint8_t lane);

} // namespace rdmalab::sim
