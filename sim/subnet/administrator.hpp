#pragma once

#include "core/wire/sa.hpp"
#include "sim/adapter/adapter.hpp"
#include "sim/subnet/manager.hpp"

namespace rdmalab::sim {

/// Subnet administration: answers questions about paths from what the subnet manager has learnt,
/// and keeps the multicast groups.
class Administrator final : public MadListener {
public:
    Administrator(Adapter& adapter, SubnetManager& manager);

    bool on_mad(Port& port, Packet& packet) override;

private:
    struct Group {
        wire::MemberRecord record{};
        std::set<Guid> members{};
    };

    wire::MadStatus find_path(wire::PathRecord& path) const;
    wire::MadStatus change_membership(wire::MemberRecord& member, bool joins,
                                      std::function<void()> done);
    const Subnet::Vertex* owner_of(const Gid& gid) const;

    Adapter& adapter_;
    SubnetManager& manager_;
    std::map<Gid, Group> groups_;
};

} // namespace rdmalab::sim
