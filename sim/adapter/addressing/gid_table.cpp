#include "sim/adapter/addressing/gid_table.hpp"

#include "sim/link/node.hpp"

namespace rdmalab::sim {
namespace {

// As mlx5 adapters have them.

constexpr std::uint32_t roce_gids = 256;

constexpr std::uint8_t first_ipv4_entry = 2;
constexpr std::uint8_t roce_gids_in_use = 4;

fabric::Tech tech_of(const Port& port) {
    return port.node().description().tech(port.number());
}

} // namespace

const fabric::Interface& interface_of(const Port& port) {
    return port.node().world().addresses.at(port.ref(), port.link_layer());
}

bool has_rdma(const Port& port) {
    return !port.is_ethernet() || tech_of(port) != fabric::Tech::Ethernet;
}

Mtu active_mtu(const Port& port) {
    const Node& node = port.node();
    return port.is_ethernet() ? node.world().fabric().mtu_of(node.id(), LinkLayer::Ethernet)
                              : port.settings().neighbor_mtu;
}

std::uint16_t pkey_table_length(const Port& port) {
    return port.is_ethernet() ? 1 : PartitionTable::adapter_capacity;
}

std::uint32_t gid_table_length(const Port& port) {
    return port.is_ethernet() ? roce_gids : 1;
}

std::optional<GidEntry> gid_entry(const Port& port, std::uint8_t index) {
    if (!port.is_ethernet()) {
        return index == 0 ? std::optional(GidEntry{.gid = port.gid()}) : std::nullopt;
    }
    if (index >= roce_gids_in_use || !has_rdma(port)) {
        return std::nullopt;
    }
    const fabric::Interface& interface = interface_of(port);
    return GidEntry{.index = index,
                    .gid = index < first_ipv4_entry ? Gid::from(interface.mac)
                                                    : Gid::from(interface.address),
                    .type = index % 2 == 0 ? GidType::RoceV1 : GidType::RoceV2,
                    .interface = interface.name};
}

std::optional<std::uint8_t> find_gid(const Port& port, const Gid& gid, GidType type) {
    for (std::uint8_t index = 0; const auto entry = gid_entry(port, index); ++index) {
        if (entry->gid == gid && entry->type == type) {
            return index;
        }
    }
    return std::nullopt;
}

GidEntry usual_gid(const Port& port) {
    const std::uint8_t roce_index =
        tech_of(port) == fabric::Tech::Roce1 ? first_ipv4_entry : first_ipv4_entry + 1;
    return gid_entry(port, port.is_ethernet() ? roce_index : 0).value_or(GidEntry{});
}

LocalPort local_port_of(const Port& port) {
    const GidEntry usual = usual_gid(port);
    return {.number = port.number(),
            .gid_index = usual.index,
            .link_layer = port.link_layer(),
            .mtu = active_mtu(port),
            .lid = port.is_ethernet() ? Lid{} : port.lid(),
            .gid = usual.gid};
}

} // namespace rdmalab::sim
