#pragma once

// Subnet administration: asking for a path, and joining and leaving a multicast group.

#include "core/fabric/link_rate.hpp"
#include "core/verbs/device.hpp"
#include "core/wire/mad.hpp"

#include <variant>

namespace rdmalab::wire {

/// `ibv_rate`: the code of the rate that a link is sold as.
std::uint8_t rate_code(fabric::LinkRate rate);

/// A value that a request may bound rather than fix. A response's is always exact.
struct Selected {
    enum class Selector : std::uint8_t { GreaterThan, LessThan, Exactly, Best };

    Selector selector = Selector::GreaterThan;
    std::uint8_t value = 0;
};

constexpr Selected exactly(std::uint8_t value) {
    return {Selected::Selector::Exactly, value};
}

struct PathRecord {
    /// The components that rdma_cm asks by: service, both GIDs, reversible, paths and P_Key.
    static constexpr std::uint64_t by_gids = 0x380f;

    std::uint64_t service = 0;
    Gid dgid{};
    Gid sgid{};
    Lid dlid{};
    Lid slid{};
    std::uint32_t flow_label = 0;
    std::uint8_t hop_limit = 0;
    std::uint8_t traffic_class = 0;
    bool reversible = true;
    /// In a request, the most that are wanted.
    std::uint8_t paths = 0;
    PKey pkey = default_pkey;
    std::uint8_t service_level = 0;
    /// The number of an Mtu.
    Selected mtu{};
    Selected rate{};
    /// Coded like a QP's `timeout`.
    Selected packet_lifetime{};
};

/// MCMemberRecord.
struct MemberRecord {
    /// The components that name a membership: both GIDs and the join state.
    static constexpr std::uint64_t membership = 0x1'0003;
    /// Those, and what creating a group takes: Q_Key, traffic class, P_Key, SL and flow label.
    static constexpr std::uint64_t creation = 0x1'30c7;
    static constexpr std::uint8_t full_member = 1;
    static constexpr std::uint8_t link_local_scope = 2;

    Gid mgid{};
    Gid port_gid{};
    QKey qkey{};
    Lid mlid{};
    Selected mtu{};
    std::uint8_t traffic_class = 0;
    PKey pkey = default_pkey;
    Selected rate{};
    Selected packet_lifetime{};
    std::uint8_t service_level = 0;
    std::uint32_t flow_label = 0;
    std::uint8_t hop_limit = 0;
    std::uint8_t scope = link_local_scope;
    std::uint8_t join_state = full_member;
};

struct SaMad {
    /// Get for a path; Set to join and Delete to leave.
    Method method = Method::Get;
    MadStatus status = MadStatus::Ok;
    std::uint64_t transaction = 0;
    /// A bit for each field of the record that the request sets.
    std::uint64_t components = 0;
    std::variant<PathRecord, MemberRecord> record{};
};

MadBytes emit(const SaMad& mad);
/// Nothing, if this is not about one of the records above.
std::optional<SaMad> parse_sa(ByteView mad);

} // namespace rdmalab::wire
