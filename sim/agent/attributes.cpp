// A node's own attributes, and its M_Key.

#include "sim/agent/attributes.hpp"

#include "core/fabric/profile.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

constexpr std::uint16_t enforcement_capacity = 32;

/// As its fabric states it, or else that of Mellanox's chip of its kind. Tools ask for FDR10 only
/// of the chips that they know.
std::uint16_t device_id_of(const fabric::Node& node, fabric::Generation generation) {
    constexpr std::array<std::uint16_t, 8> switches{0xb924, 0xb924, 0xbd36, 0xc738,
                                                    0xc738, 0xcb20, 0xd2f0, 0xd2f2};
    if (node.device_id != 0) {
        return node.device_id;
    }
    if (node.kind == fabric::NodeKind::Switch) {
        return switches.at(number_of(generation));
    }
    const auto& profile = node.adapter ? *node.adapter : fabric::default_profile(generation);
    return static_cast<std::uint16_t>(profile.device_id);
}

} // namespace

Attributes::Attributes(Node& node, Switch* as_switch)
    : node_(node), switch_(as_switch), kept_(node.port_count() + 1U) {
    reset();
}

void Attributes::reset() {
    for (Kept& port : kept_) {
        port = {.is_sm = port.is_sm};
    }
    guids_.clear();
    switch_info_ = {.linear_capacity = first_multicast_lid.value,
                    .multicast_capacity = multicast_capacity,
                    .port_state_changed = true,
                    .optimized_sl_to_vl = true,
                    .enforcement_capacity = enforcement_capacity,
                    .can_enforce_inbound = true,
                    .can_enforce_outbound = true};
}

wire::MadStatus Attributes::answer(wire::Smp& smp, Port& ingress, Cause cause) {
    using enum wire::SmpAttribute;
    constexpr auto unsupported = wire::MadStatus::UnsupportedAttribute;
    const auto read_only = [&](const auto& value) {
        smp.data = wire::pack(value);
        return smp.is_set() ? wire::MadStatus::UnsupportedAttribute : wire::MadStatus::Ok;
    };
    const bool is_switch = switch_ != nullptr;
    switch (smp.attribute) {
    case NodeDescription: return read_only(wire::NodeDescription{node_.description().description});
    case NodeInfo: return read_only(node_info(ingress));
    case PortInfo: return answer_port_info(smp, ingress);
    case VendorPortInfo:
        return vendor() == wire::VendorPortInfo::vendor_id ? answer_vendor_port_info(smp, ingress)
                                                           : unsupported;
    case GuidInfo: return answer_guids(smp, ingress);
    case PKeyTable: return answer_pkeys(smp, ingress);
    case SlToVlTable: return answer_lane_map(smp, ingress);
    case ArbitrationTable: return answer_arbitration(smp, ingress);
    case SwitchInfo: return is_switch ? answer_switch_info(smp) : unsupported;
    case LinearForwardingTable: return is_switch ? answer_linear_table(smp, cause) : unsupported;
    case MulticastForwardingTable: return is_switch ? answer_multicast_table(smp) : unsupported;
    case Notice:
    case SmInfo: break;
    }
    return unsupported;
}

// Protection 0 lets anyone read, 1 lets them read all but the key, and 2 and 3 let them do nothing.
bool Attributes::admits(const wire::Smp& smp, const Port& port) {
    Kept& own = kept(port);
    if (own.lease_ends <= node_.now()) {
        own.m_key_protection = 0;
        own.lease_ends = forever;
    }
    if (own.m_key == 0 || own.m_key == smp.m_key) {
        own.lease_ends = forever;
        return true;
    }
    if (smp.method == wire::Method::Get && own.m_key_protection < 2) {
        return true;
    }
    if (own.m_key_violations < UINT16_MAX) {
        ++own.m_key_violations;
    }
    if (own.m_key_lease != 0) {
        own.lease_ends = std::min(own.lease_ends, node_.now() + own.m_key_lease * Duration{1s});
    }
    return false;
}

Duration Attributes::subnet_timeout(const Port& port) const {
    return Duration{4096ns} * (std::int64_t{1} << kept(port).subnet_timeout);
}

Port* Attributes::port_named(std::uint32_t number, Port& ingress) const {
    if (number > node_.port_count()) {
        return nullptr;
    }
    return number == 0 && switch_ == nullptr ? &ingress
                                             : &node_.port(static_cast<PortNumber>(number));
}

fabric::Generation Attributes::generation() const {
    return node_.port(0).supported().generations.best().value_or(fabric::Generation::Sdr);
}

std::uint32_t Attributes::vendor() const {
    const std::uint32_t stated = node_.description().vendor_id;
    return stated != 0 ? stated : wire::VendorPortInfo::vendor_id;
}

std::uint16_t Attributes::pkey_capacity(const Port& port) const {

    constexpr std::uint16_t of_switch = 8;
    if (switch_ == nullptr) {
        return PartitionTable::adapter_capacity;
    }
    return port.number() == 0 ? of_switch : enforcement_capacity;
}

wire::NodeInfo Attributes::node_info(Port& ingress) const {
    const fabric::Node& own = node_.description();
    const Port& port = *port_named(0, ingress);
    return {.type =
                switch_ != nullptr ? wire::NodeInfo::Type::Switch : wire::NodeInfo::Type::Adapter,
            .port_count = node_.port_count(),
            .system_guid = own.system_guid != Guid{} ? own.system_guid : own.guid,
            .node_guid = own.guid,
            .port_guid = port.guid(),
            .partition_capacity = pkey_capacity(port),
            .device_id = device_id_of(own, generation()),
            .local_port = ingress.number(),
            .vendor_id = vendor()};
}

wire::MadStatus Attributes::answer_switch_info(wire::Smp& smp) {
    const auto wanted = wire::unpack<wire::SwitchInfo>(smp.data);
    const bool is_refused = smp.is_set() && wanted.linear_top.value >= switch_info_.linear_capacity;
    if (smp.is_set() && !is_refused) {
        switch_->tables().linear_top = wanted.linear_top;
        switch_info_.default_multicast_primary = wanted.default_multicast_primary;
        switch_info_.default_multicast_other = wanted.default_multicast_other;
        switch_info_.lifetime = wanted.lifetime;
        switch_info_.port_state_changed &= !wanted.port_state_changed;
    }
    switch_info_.linear_top = switch_->tables().linear_top;
    smp.data = wire::pack(switch_info_);
    return is_refused ? wire::MadStatus::InvalidValue : wire::MadStatus::Ok;
}

} // namespace rdmalab::sim
