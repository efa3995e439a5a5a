// The verbs that only read: of the device, its ports, and their tables.

#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/verbs/limits.hpp"
#include "sim/adapter/verbs/verbs.hpp"

namespace rdmalab::sim {
namespace {

LaneSpeed speed_of(const Port& port) {
    // Both are in order of speed, and verbs give each a bit.
    const auto speed = static_cast<LaneSpeed>(1U << number_of(port.rate().generation));
    // mlx5 names an Ethernet lane of 10 Gb/s after QDR, though it is coded as FDR10 is.
    return port.is_ethernet() && speed == LaneSpeed::Fdr10 ? LaneSpeed::Qdr : speed;
}

} // namespace

PortAttributes attributes_of(const Port& port) {
    const Port::Address address = port.is_ethernet() ? Port::Address{} : port.address();
    // mlx5 shows an Ethernet port without a carrier as disabled.
    const bool has_no_carrier = port.is_ethernet() && port.state() != PortState::Active;
    return PortAttributes{
        .state = port.state(),
        .link_layer = port.link_layer(),
        .active_mtu = active_mtu(port),
        .lid = address.lid,
        .sm_lid = address.sm_lid,
        .max_message = dynamic_cast<const Adapter&>(port.node()).profile().max_message,
        .physical_state = has_no_carrier ? PhysicalState::Disabled : port.physical_state(),
        .lanes = number_of(port.rate().width),
        .speed = speed_of(port),
        .lmc = address.lmc,
        .sm_service_level = address.sm_service_level,
        .pkey_table_length = pkey_table_length(port),
        .pkey_violations = port.violations().pkey,
        .qkey_violations = port.violations().qkey,
        .gid_table_length = gid_table_length(port)};
}

DeviceAttributes Verbs::query_device() const {
    const Profile& profile = adapter_.profile();
    return {.name = adapter_.description().device,
            .node_guid = adapter_.description().guid,
            .ports = adapter_.port_count(),
            .max_qp = profile.max_qp,
            .max_qp_wr = profile.max_qp_wr,
            .max_sge = profile.max_sge,
            .max_cq = profile.max_cq,
            .max_cqe = profile.max_cqe,
            .max_mr = profile.max_mr,
            .max_pd = profile.max_pd,
            .max_srq = profile.max_srq,
            .max_srq_wr = profile.max_srq_wr,
            .max_srq_sge = profile.max_srq_sge,
            .max_qp_rd_atom = profile.max_rd_atomic,
            .max_qp_init_rd_atom = profile.max_rd_atomic};
}

Verbs::Outcome<PortAttributes> Verbs::query_port(PortNumber number) const {
    if (auto problem = adapter_.check_port(number)) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    return attributes_of(adapter_.port(number));
}

std::optional<Problem> Verbs::check_gid_index(PortNumber number, std::uint8_t index) const {
    if (auto problem = adapter_.check_port(number)) {
        return problem;
    }
    return first_over_limit({{"sgid_index", index, gid_table_length(adapter_.port(number)) - 1}});
}

Verbs::Outcome<Gid> Verbs::query_gid(PortNumber number, std::uint8_t index) const {
    if (auto problem = check_gid_index(number, index)) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    // ibv_query_gid gives zeros for an empty entry.
    return gid_entry(adapter_.port(number), index).value_or(GidEntry{}).gid;
}

Verbs::Outcome<GidEntry> Verbs::query_gid_entry(PortNumber number, std::uint8_t index) const {
    if (auto problem = check_gid_index(number, index)) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    if (auto entry = gid_entry(adapter_.port(number), index)) {
        return std::move(*entry);
    }
    // Programs walk the table, so this is no mistake, and needs no finding.
    return tl::make_unexpected(Errno::NoData);
}

Verbs::Outcome<PKey> Verbs::query_pkey(PortNumber number, std::uint16_t index) const {
    if (auto problem = adapter_.check_port(number)) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    const Port& port = adapter_.port(number);
    if (auto problem = first_over_limit({{"index", index, pkey_table_length(port) - 1U}})) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    return port.is_ethernet() ? default_pkey : port.pkeys().at(index);
}

} // namespace rdmalab::sim
