#pragma once

// Who is at the other end of a path, and why it cannot be reached. Hardware knows none of this.

#include "sim/adapter/addressing/path.hpp"

namespace rdmalab::sim {

class Adapter;

/// The adapter port that has this GID or address now, or null.
const Port* port_with(const Adapter& asker, const Gid& gid);
/// The adapter port that has this LID in the subnet of `from`, or null.
const Port* port_with(const Adapter& asker, const Port& from, Lid lid);
/// The port that a path leads to, or null.
const Port* end_of(const Adapter& adapter, const Port& from, const Path& path);
/// Whether both are active Ethernet ports, and a broadcast of one reaches the other.
bool share_segment(const Port& one, const Port& other);

/// If all of one host's RDMA ports are InfiniBand, and all of the other's Ethernet.
std::optional<Problem> explain_strangers(const Adapter& asker, HostId peer);
/// Reports that, if it is so of the host with this GID.
std::optional<FindingId> report_stranger(const Adapter& asker, const Gid& gid);
/// Why nobody has told the MAC address for `dgid` in that time.
Problem explain_no_next_hop(const Adapter& adapter, const Port& from, const Gid& dgid,
                            Duration waited);
/// If the path's frames go to a MAC address that nobody on the segment has. No one drops those:
/// they are flooded, and ignored.
std::optional<Problem> explain_blind_path(const Adapter& adapter, const Port& from,
                                          const Path& path);

} // namespace rdmalab::sim
