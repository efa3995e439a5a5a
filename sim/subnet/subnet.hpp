#pragma once

#include "core/wire/smp.hpp"
#include "sim/link/lid_range.hpp"

namespace rdmalab::sim {

/// The subnet as its manager has learnt it from SMPs.
struct Subnet {
    /// The output port at each hop from the manager.
    using Route = std::vector<PortNumber>;

    struct Neighbour {
        std::size_t vertex = 0;
        PortNumber port = 0;
    };

    struct KnownPort {
        std::optional<wire::PortInfo> info{};
        std::optional<Neighbour> neighbour{};
        bool is_fdr10 = false;

        /// It must have `info`.
        fabric::LinkRate rate() const;
    };

    /// What a LID names: a whole switch, or one port of an adapter.
    struct Vertex {
        wire::NodeInfo node{};
        std::string description{};
        Route route{};
        /// By port number.
        std::vector<KnownPort> ports{};
        /// It answers to 2^lmc LIDs, from `lid` on.
        Lid lid{};
        std::uint8_t lmc = 0;
        /// Its P_Key table, up to the last entry in use.
        std::vector<PKey> pkeys{};
        /// Of a subnet manager that runs on it.
        std::optional<wire::SmInfo> manager{};
        /// Of a switch.
        wire::SwitchInfo switch_info{};
        /// Of a switch: the output port for each LID.
        std::vector<PortNumber> table{};

        bool is_switch() const { return node.type == wire::NodeInfo::Type::Switch; }
        PortNumber addressed_port() const { return is_switch() ? PortNumber{0} : node.local_port; }
        const std::optional<wire::PortInfo>& addressed_info() const {
            return ports[addressed_port()].info;
        }
        /// It has no LID, as when it has lost its power and all that it was told.
        bool is_blank_switch() const {
            return is_switch() && (!addressed_info() || addressed_info()->lid == Lid{});
        }
        /// For messages. Real clusters repeat descriptions, so it has the GUID too.
        std::string name() const;
        std::size_t lid_count() const { return std::size_t{1} << lmc; }
        bool owns(Lid other) const { return answers_to(lid, lmc, other); }
    };

    std::size_t index_of(const Vertex& vertex) const {
        return static_cast<std::size_t>(&vertex - vertices.data());
    }
    /// Null if there is none.
    const Vertex* find(Lid lid) const;
    const Vertex* find(Guid port_guid) const;
    /// The port by which a packet leaves each vertex on its way, as the forwarding tables have it.
    /// Nothing, if they do not lead there; empty, if `from` has that LID itself.
    std::optional<std::vector<Neighbour>> path(const Vertex& from, Lid to) const;

    /// The manager's own port is the first.
    std::vector<Vertex> vertices{};
    std::uint64_t gid_prefix = Gid::default_prefix;
};

/// A P_Key table without the empty entries at its end.
std::vector<PKey> in_use(std::vector<PKey> pkeys);

} // namespace rdmalab::sim
