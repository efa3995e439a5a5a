#pragma once

#include "core/base/units.hpp"
#include "core/verbs/ids.hpp"

#include <variant>

namespace rdmalab {

/// Packets are numbered in the order in which they are made, so a run that is changed at some
/// packet keeps the numbers of all before it.
using PacketId = Id<struct PacketTag, std::uint64_t>;

} // namespace rdmalab

namespace rdmalab::fabric {

/// Which packets a fault applies to; every member that is set must match. Subnet management
/// packets match only by `packet`. A packet is judged once, as it leaves its adapter.
struct PacketMatch {
    /// The sending host or adapter.
    std::optional<std::string> from{};
    /// Matches `wire::label` of the packet wherever it contains this text, ignoring case and
    /// punctuation: "write-middle", "ack", "read-response", "cm-rep".
    std::optional<std::string> opcode{};
    std::optional<Psn> psn{};
    std::optional<PacketId> packet{};
};

struct PacketFault {
    enum class Action : std::uint8_t { Drop, Corrupt, Delay };

    Action action = Action::Drop;
    PacketMatch match{};
    /// It strikes `count` matching packets in a row, from the nth (counted from 1).
    std::uint64_t nth = 1;
    std::uint64_t count = 1;
    Duration delay{};
};

struct RandomLoss {
    PacketMatch match{};
    double probability = 0;
};

/// Cuts the cable in a port, or plugs it in again.
struct LinkChange {
    /// A node, or a host for its first adapter.
    std::string node{};
    PortNumber port = 1;
    bool up = false;
    /// From when the fault is injected; for one given before a run, from when the subnet is up.
    Duration after{};
};

using Fault = std::variant<PacketFault, RandomLoss, LinkChange>;

/// KIND[:key=value,...], as "drop:opcode=write-middle,nth=2" or "link-down:node=h1,after=4us".
/// Throws InputError. Names of nodes are not checked here, since no fabric is known yet.
Fault parse_fault(std::string_view text);
/// What `parse_fault` reads back as the same fault.
std::string to_text(const Fault& fault);

} // namespace rdmalab::fabric
