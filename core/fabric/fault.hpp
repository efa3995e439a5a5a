#pragma once

#include "core/base/json.hpp"
#include "core/base/units.hpp"
#include "core/fabric/link_rate.hpp"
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
    friend bool operator==(const PacketMatch&, const PacketMatch&) = default;
};

struct PacketFault {
    enum class Action : std::uint8_t { Drop, Corrupt, Delay };

    Action action = Action::Drop;
    PacketMatch match{};
    /// It strikes `count` matching packets in a row, from the nth (counted from 1).
    std::uint64_t nth = 1;
    std::uint64_t count = 1;
    Duration delay{};
    friend bool operator==(const PacketFault&, const PacketFault&) = default;
};

struct RandomLoss {
    PacketMatch match{};
    double probability = 0;
    friend bool operator==(const RandomLoss&, const RandomLoss&) = default;
};

/// Cuts the cable in a port, or plugs it in again.
struct LinkChange {
    /// A node, or a host for its first adapter.
    std::string node{};
    PortNumber port = 1;
    bool up = false;
    /// From when the fault is injected; for one given before a run, from when the subnet is up.
    Duration after{};
    friend bool operator==(const LinkChange&, const LinkChange&) = default;
};

/// Limits a link from now on, and makes it train again. What is not given is not limited, so one
/// with neither a width nor a generation restores the link.
struct LinkDegrade {
    std::string node{};
    PortNumber port = 1;
    std::optional<Width> width{};
    std::optional<Generation> generation{};
    Duration after{};
    friend bool operator==(const LinkDegrade&, const LinkDegrade&) = default;
};

/// Sets the bit error rate of the link in a port, in both directions. 0 mends it.
struct BitErrors {
    std::string node{};
    PortNumber port = 1;
    double rate = 0;
    Duration after{};
    friend bool operator==(const BitErrors&, const BitErrors&) = default;
};

/// Takes a switch's power, or gives it back. It comes back without LIDs or tables.
struct SwitchChange {
    std::string node{};
    bool up = false;
    Duration after{};
    friend bool operator==(const SwitchChange&, const SwitchChange&) = default;
};

/// Stops a subnet manager, or starts one.
struct ManagerChange {
    /// A host, an adapter or a switch. When stopping, none means the master.
    std::optional<std::string> node{};
    /// None for the port that the node's manager has, or else as `Fabric::find_end_port` chooses.
    std::optional<PortNumber> port{};
    bool start = false;
    /// None to keep what the fabric gives that manager.
    std::optional<std::uint8_t> priority{};
    Duration after{};
    friend bool operator==(const ManagerChange&, const ManagerChange&) = default;
};

/// Switches an adapter's port between InfiniBand and Ethernet, and makes its link train again.
struct PortModeChange {
    std::string node{};
    PortNumber port = 1;
    LinkLayer layer = LinkLayer::Ethernet;
    Duration after{};
    friend bool operator==(const PortModeChange&, const PortModeChange&) = default;
};

/// "ib" or "eth", as mlxconfig has them, or in full. Throws InputError.
LinkLayer read_port_mode(const json::Value& value);

using Fault = std::variant<PacketFault, RandomLoss, LinkChange, LinkDegrade, BitErrors,
                           SwitchChange, ManagerChange, PortModeChange>;

/// KIND[:key=value,...], as "drop:opcode=write-middle,nth=2" or "link-down:node=h1,after=4us".
/// Throws InputError. Names of nodes are not checked here, since no fabric is known yet.
Fault parse_fault(std::string_view text);
/// What `parse_fault` reads back as the same fault.
std::string to_text(const Fault& fault);

} // namespace rdmalab::fabric
