#include "sim/sa/groups.hpp"

#include "sim/switch/switch.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

using MemberField = wire::MemberRecord::Component;

bool has_all(const SaQuery& query, std::uint64_t components) {
    return (query.request.components & components) == components;
}

bool holds_partition(const Subnet::Vertex& port, PKey pkey) {
    return shared_pkey(port, port, pkey).has_value();
}

/// A new group gets, unless it asks for less, an MTU and a rate that every adapter can keep up
/// with.
std::optional<wire::MemberRecord> new_group(const SaQuery& query, wire::MemberRecord asked) {
    std::uint8_t least_mtu = number_of(Mtu::Bytes4096);
    std::uint8_t least_rate = wire::rate_code({fabric::Generation::Ndr, fabric::Width::X12});
    for (const Subnet::Vertex& vertex : query.subnet.vertices) {
        if (const auto& info = vertex.ports[vertex.addressed_port()].info;
            info && !vertex.is_switch()) {
            least_mtu = std::min(least_mtu, number_of(info->neighbor_mtu));
            least_rate =
                std::ranges::min(least_rate, wire::rate_code(info->rate()), {}, wire::rate_of_code);
        }
    }
    const auto mtu = query.choose(MemberField::MtuSelector, asked.mtu, least_mtu, size_of_mtu);
    const auto rate =
        query.choose(MemberField::RateSelector, asked.rate, least_rate, wire::rate_of_code);
    if (!mtu || !rate) {
        return std::nullopt;
    }
    asked.mtu = wire::exactly(*mtu);
    asked.rate = wire::exactly(*rate);
    return asked;
}

/// Whether the group is as the request wants it, and no more than the port can take.
bool suits(const wire::MemberRecord& group, const SaQuery& query, const Subnet::Vertex& port) {
    using enum wire::MemberRecord::Component;
    const auto& asked = std::get<wire::MemberRecord>(query.request.record);
    const auto info = port.ports[port.addressed_port()].info.value_or(wire::PortInfo{});
    const std::uint64_t fixed = wire::mask_of(QueueKey, TrafficClass, ServiceLevel, FlowLabel);
    return wire::RecordFilter(asked, query.request.components & fixed).passes(group) &&
           (!query.has(PartitionKey) || partition_of(asked.pkey) == partition_of(group.pkey)) &&
           query.choose(MtuSelector, asked.mtu, group.mtu.value, size_of_mtu) == group.mtu.value &&
           query.choose(RateSelector, asked.rate, group.rate.value, wire::rate_of_code) ==
               group.rate.value &&
           holds_partition(port, group.pkey) && group.mtu.value <= number_of(info.mtu_capability) &&
           wire::rate_of_code(group.rate.value) <= wire::rate_of_code(wire::rate_code(info.rate()));
}

SaAnswer membership_in(wire::MemberRecord group, const wire::MemberRecord& asked) {
    group.port_gid = asked.port_gid;
    group.join_state = asked.join_state;
    return {.records = {group}};
}

} // namespace

MulticastGroups::Group* MulticastGroups::add(wire::MemberRecord record) {
    std::set<Lid> taken;
    for (const auto& [mgid, group] : groups_) {
        taken.insert(group.record.mlid);
    }
    if (taken.size() == multicast_capacity) {
        return nullptr;
    }
    record.mlid = first_multicast_lid;
    while (taken.contains(record.mlid)) {
        ++record.mlid.value;
    }
    record.port_gid = {};
    record.join_state = 0;
    record.packet_lifetime = wire::exactly(SaQuery::packet_lifetime);
    return &(groups_[record.mgid] = {.record = record});
}

void MulticastGroups::define(const std::vector<fabric::Partition>& partitions) {
    constexpr std::uint32_t ipoib_qkey = 0x0b1b;
    constexpr std::uint64_t ipoib_prefix = 0xff10'401b'0000'0000;
    const auto byte = [](std::uint32_t value) { return static_cast<std::uint8_t>(value); };
    const std::vector usual{fabric::Partition{.pkey = fabric::default_partition, .ipoib = true}};
    for (const fabric::Partition& partition : partitions.empty() ? usual : partitions) {
        const PKey pkey = as_full_member(partition.pkey);
        std::vector<fabric::MulticastGroup> defined = partition.groups;
        if (partition.ipoib) {
            const std::uint64_t prefix = ipoib_prefix |
                                         std::uint64_t{partition.flags.scope} << 48U |
                                         std::uint64_t{pkey.value} << 16U;
            defined.insert(defined.begin(), {Gid::from(prefix, Guid{UINT32_MAX}), partition.flags});
        }
        for (const auto& [mgid, flags] : defined) {
            if (groups_.contains(mgid)) {
                continue;
            }
            if (Group* group = add({.mgid = mgid,
                                    .qkey = {flags.qkey != 0 ? flags.qkey : ipoib_qkey},
                                    .mtu = wire::exactly(byte(flags.mtu)),
                                    .traffic_class = byte(flags.traffic_class),
                                    .pkey = pkey,
                                    .rate = wire::exactly(byte(flags.rate)),
                                    .service_level = byte(flags.sl),
                                    .flow_label = flags.flow_label,
                                    .scope = byte(flags.scope)})) {
                group->is_permanent = true;
            }
        }
    }
}

SaAnswer MulticastGroups::join(const SaQuery& query) {
    const auto& asked = std::get<wire::MemberRecord>(query.request.record);
    const auto known = groups_.find(asked.mgid);
    const bool is_new = known == groups_.end();
    if (!has_all(query, is_new ? wire::MemberRecord::creation : wire::MemberRecord::membership)) {
        return {.status = wire::MadStatus::InsufficientComponents};
    }
    const Subnet::Vertex* port = query.owner_of(asked.port_gid);
    if (port == nullptr || !asked.mgid.is_multicast()) {
        return {.status = wire::MadStatus::InvalidGid};
    }
    const auto record = is_new ? new_group(query, asked) : known->second.record;
    if (!record || asked.join_state == 0 || !query.may_see(*port) ||
        !suits(*record, query, *port)) {
        return {.status = wire::MadStatus::InvalidRequest};
    }
    Group* group = is_new ? add(*record) : &known->second;
    if (group == nullptr) {
        return {.status = wire::MadStatus::NoResources};
    }
    group->members.insert(port->node.port_guid);
    return membership_in(group->record, asked);
}

SaAnswer MulticastGroups::leave(const SaQuery& query) {
    const auto& asked = std::get<wire::MemberRecord>(query.request.record);
    if (!has_all(query, wire::MemberRecord::membership)) {
        return {.status = wire::MadStatus::InsufficientComponents};
    }
    const auto known = groups_.find(asked.mgid);
    const Subnet::Vertex* port = query.owner_of(asked.port_gid);
    if (known == groups_.end() || port == nullptr || !query.may_see(*port) ||
        known->second.members.erase(port->node.port_guid) == 0) {
        return {.status = wire::MadStatus::InvalidRequest};
    }
    SaAnswer answer = membership_in(known->second.record, asked);
    if (known->second.members.empty() && !known->second.is_permanent) {
        groups_.erase(known);
    }
    return answer;
}

// As with opensm, an ordinary asker is told of groups, and not of who is in them.
SaAnswer MulticastGroups::list(const SaQuery& query) const {
    const wire::RecordFilter filter(query.request.record, query.request.components);
    SaAnswer answer;
    for (const auto& [mgid, group] : groups_) {
        if (holds_partition(query.asker, group.record.pkey) && filter.passes(group.record)) {
            answer.records.emplace_back(group.record);
        }
    }
    return answer;
}

std::set<Guid> MulticastGroups::members_of(const Gid& mgid) const {
    const auto known = groups_.find(mgid);
    return known == groups_.end() ? std::set<Guid>{} : known->second.members;
}

} // namespace rdmalab::sim
