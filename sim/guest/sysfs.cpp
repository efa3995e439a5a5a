#include "sim/guest/sysfs.hpp"

#include "sim/adapter/addressing/gid_table.hpp"

#include <rdma/ib_user_verbs.h>

#include <bit>
#include <filesystem>

namespace rdmalab::guest {
namespace {

/// A folder whose files each hold one line.
class Folder {
public:
    Folder(Tree& tree, std::string path) : tree_(tree), path_(std::move(path)) {}

    Folder operator/(std::string_view name) const { return {tree_, path_of(name)}; }
    const Folder& fixed(std::string_view name, const std::string& line) const {
        tree_.add_text(path_of(name), line + "\n");
        return *this;
    }
    const Folder& live(std::string_view name, std::function<std::string()> line) const {
        tree_.add_text(path_of(name), [make = std::move(line)] { return make() + "\n"; });
        return *this;
    }

private:
    std::string path_of(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

    Tree& tree_;
    std::string path_;
};

std::string in_groups(Guid guid) {
    const auto group = [&](unsigned shift) { return guid.value >> shift & 0xffffU; };
    return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", group(48), group(32), group(16), group(0));
}

std::string in_groups(const Gid& gid) {
    std::string text;
    for (std::size_t at = 0; at < gid.bytes.size(); at += 2) {
        text += fmt::format("{}{:02x}{:02x}", at > 0 ? ":" : "", gid.bytes[at], gid.bytes[at + 1]);
    }
    return text;
}

/// Linux multiplies the lanes by a round figure for each, so FDR is 56 and QDR 40.
std::string rate_of(const PortAttributes& port) {
    constexpr std::array lane_gbps{2.5, 5.0, 10.0, 10.0, 14.0, 25.0, 50.0, 100.0};
    return fmt::format("{} Gb/sec ({}X {})",
                       port.lanes * lane_gbps.at(std::countr_zero(number_of(port.speed))),
                       port.lanes, to_text(port.speed));
}

void add_port_state(const Folder& folder, Machine& machine, const sim::Port& port) {
    const auto show = [&](std::string_view name, std::string (*line)(const PortAttributes&)) {
        folder.live(name, [&port, line] { return line(sim::attributes_of(port)); });
    };
    using Is = const PortAttributes&;
    show("state",
         [](Is is) { return fmt::format("{}: {}", number_of(is.state), to_text(is.state)); });
    show("phys_state", [](Is is) {
        return fmt::format("{}: {}", number_of(is.physical_state), to_text(is.physical_state));
    });
    show("lid", [](Is is) { return fmt::format("0x{:x}", is.lid.value); });
    show("lid_mask_count", [](Is is) { return std::to_string(is.lmc); });
    show("sm_lid", [](Is is) { return fmt::format("0x{:x}", is.sm_lid.value); });
    show("sm_sl", [](Is is) { return std::to_string(is.sm_service_level); });
    show("link_layer", [](Is is) { return std::string(to_text(is.link_layer)); });
    show("rate", rate_of);
    folder.live("cap_mask", [&machine, &port] {
        return fmt::format("0x{:08x}", capabilities_of(machine, port));
    });
}

void add_port_tables(const Folder& folder, const sim::Port& port) {
    for (std::uint16_t index = 0; index < sim::pkey_table_length(port); ++index) {
        (folder / "pkeys").live(std::to_string(index), [&port, index] {
            return to_text(port.is_ethernet() ? default_pkey : port.pkeys().at(index));
        });
    }
    for (std::uint32_t index = 0; index < sim::gid_table_length(port); ++index) {
        const std::string name = std::to_string(index);
        const auto entry = [&port, index] {
            return sim::gid_entry(port, static_cast<std::uint8_t>(index));
        };
        (folder / "gids").live(name, [entry] {
            return in_groups(entry().value_or(GidEntry{}).gid);
        });
        (folder / "gid_attrs/types").live(name, [entry] {
            return !entry()                           ? throw CallFailed{EINVAL}
                   : entry()->type == GidType::RoceV2 ? "RoCE v2"
                                                      : "IB/RoCE v1";
        });
        (folder / "gid_attrs/ndevs").live(name, [entry] {
            const std::string interface = entry().value_or(GidEntry{}).interface;
            return interface.empty() ? throw CallFailed{EINVAL} : interface;
        });
    }
}

/// They are the performance agent's, so that `perfquery -R` clears them too.
template <class Counters, class Counter>
void add_counters(const Folder& folder, sim::Agent& agent, const sim::Port& port,
                  std::initializer_list<std::pair<std::string_view, Counter>> files) {
    for (const auto& file : files) {
        folder.live(file.first, [&agent, &port, counter = file.second] {
            wire::PerfMad query{.data = Counters{.port = port.number()}};
            agent.performance().answer(query, port);
            // By way of the wire, where a counter stops at the most that its field holds.
            const auto answer = wire::parse_performance(wire::emit(query)).value();
            return std::to_string(std::get<Counters>(answer.data)[counter]);
        });
    }
}

void add_port_counters(const Folder& folder, sim::Agent& agent, const sim::Port& port) {
    using Error = wire::Counter;
    add_counters<wire::PortCounters, Error>(
        folder, agent, port,
        {{"symbol_error", Error::SymbolErrors},
         {"link_error_recovery", Error::LinkErrorRecoveries},
         {"link_downed", Error::LinkDowned},
         {"port_rcv_errors", Error::RcvErrors},
         {"port_rcv_remote_physical_errors", Error::RcvRemotePhysicalErrors},
         {"port_rcv_switch_relay_errors", Error::RcvSwitchRelayErrors},
         {"port_xmit_discards", Error::XmitDiscards},
         {"port_xmit_constraint_errors", Error::XmitConstraintErrors},
         {"port_rcv_constraint_errors", Error::RcvConstraintErrors},
         {"local_link_integrity_errors", Error::LocalLinkIntegrityErrors},
         {"excessive_buffer_overrun_errors", Error::ExcessiveBufferOverruns},
         {"VL15_dropped", Error::Vl15Dropped},
         {"port_xmit_wait", Error::XmitWait}});
    using Traffic = wire::ExtendedCounter;
    add_counters<wire::ExtendedCounters, Traffic>(
        folder, agent, port,
        {{"port_xmit_data", Traffic::XmitData},
         {"port_rcv_data", Traffic::RcvData},
         {"port_xmit_packets", Traffic::XmitPackets},
         {"port_rcv_packets", Traffic::RcvPackets},
         {"unicast_xmit_packets", Traffic::UnicastXmitPackets},
         {"unicast_rcv_packets", Traffic::UnicastRcvPackets},
         {"multicast_xmit_packets", Traffic::MulticastXmitPackets},
         {"multicast_rcv_packets", Traffic::MulticastRcvPackets}});
}

void add_pci_function(Tree& tree, const std::string& path, const sim::Adapter& adapter) {
    constexpr std::array gigatransfers{2.5, 5.0, 8.0, 16.0, 32.0};
    const Folder folder(tree, path);
    const auto add_link = [&](std::string_view which, fabric::PcieSlot slot) {
        folder.fixed(fmt::format("{}_link_width", which), std::to_string(slot.lanes))
            .fixed(fmt::format("{}_link_speed", which),
                   fmt::format("{:.1f} GT/s PCIe", gigatransfers.at(slot.generation - 1U)));
    };
    add_link("current", adapter.profile().trained_in(adapter.description().pcie));
    add_link("max", adapter.profile().best_pcie);
    const Identity identity = identity_of(adapter);
    // PCI numbers its vendors in a way of its own, and the profiles are all Mellanox's.
    folder.fixed("vendor", "0x15b3")
        .fixed("device", fmt::format("0x{:04x}", identity.device))
        .fixed("numa_node", "-1")
        // This binds libibverbs's rxe provider, whose rings we can serve, to a device of any name.
        .fixed("modalias", "rdma_device:Nrxe0");
}

void add_adapter(Machine& machine, sim::Adapter& adapter, std::size_t index) {
    Tree& tree = machine.tree();
    const fabric::Node& node = adapter.description();
    const Identity identity = identity_of(adapter);
    const std::string function = device_folder(machine, adapter);
    tree.replace_folder(function);
    add_pci_function(tree, function, adapter);

    const std::string path = fmt::format("{}/infiniband/{}", function, node.device);
    add_to_class(tree, "infiniband", path);
    const Folder device(tree, path);
    device.fixed("node_type", "1: CA")
        .fixed("node_guid", in_groups(node.guid))
        .fixed("sys_image_guid", in_groups(identity.system_guid))
        .fixed("node_desc", node.description.substr(0, 64))
        .fixed("fw_ver", fmt::format("{}.0.0", Identity::firmware >> 32U))
        .fixed("hw_rev", fmt::format("{:x}", Identity::revision))
        .fixed("hca_type", fmt::format("MT{}", identity.device))
        .fixed("board_id", "rdmalab");
    for (unsigned number = 1; number <= adapter.port_count(); ++number) {
        const sim::Port& port = adapter.port(static_cast<PortNumber>(number));
        const Folder folder = device / "ports" / std::to_string(number);
        add_port_state(folder, machine, port);
        add_port_tables(folder, port);
        if (!port.is_ethernet()) {
            add_port_counters(folder / "counters", machine.network().agent(adapter.id()), port);
        }
    }

    const std::string uverbs = fmt::format("{}/infiniband_verbs/uverbs{}", function, index);
    add_to_class(tree, "infiniband_verbs", uverbs);
    Folder(tree, uverbs)
        .fixed("ibdev", node.device)
        .fixed("abi_version", "2")
        .fixed("dev", fmt::format("231:{}", 192 + index));
}

} // namespace

Identity identity_of(const sim::Adapter& adapter) {
    const fabric::Node& node = adapter.description();
    return {.vendor = node.vendor_id != 0 ? node.vendor_id : wire::VendorPortInfo::vendor_id,
            .device = node.device_id != 0 ? node.device_id : adapter.profile().device_id,
            .system_guid = node.system_guid != Guid{} ? node.system_guid : node.guid};
}

std::uint32_t capabilities_of(Machine& machine, const sim::Port& port) {
    constexpr std::uint32_t has_gids_from_ip = 1U << 26U;
    return port.is_ethernet()
               ? wire::capability::connection_management | has_gids_from_ip
               : machine.network().agent(port.node().id()).attributes().capabilities(port);
}

std::string device_folder(const Machine& machine, const sim::Adapter& adapter) {
    const auto& all = adapter.world().fabric()[machine.id()].adapters;
    return fmt::format("/sys/devices/pci0000:00/0000:{:02x}:00.0",
                       std::ranges::find(all, adapter.id()) - all.begin() + 1);
}

void add_to_class(Tree& tree, std::string_view device_class, const std::string& folder) {
    const std::filesystem::path path(folder);
    tree.add_link(fmt::format("/sys/class/{}/{}", device_class, path.filename().string()),
                  path.lexically_relative("/sys/class/" + std::string(device_class)));
    tree.add_link(folder + "/device",
                  "../../../" + path.parent_path().parent_path().filename().string());
    tree.add_link(folder + "/subsystem", fmt::format("../../../../../class/{}", device_class));
}

void add_sysfs(Machine& machine) {
    Tree& tree = machine.tree();
    for (const char* folder : {"/sys/class/infiniband", "/sys/class/infiniband_verbs",
                               "/sys/class/infiniband_mad", "/dev/infiniband"}) {
        tree.replace_folder(folder);
    }
    Folder(tree, "/sys/class/infiniband_verbs")
        .fixed("abi_version", std::to_string(IB_USER_VERBS_ABI_VERSION));
    for (std::size_t index = 0; index < machine.adapters().size(); ++index) {
        add_adapter(machine, *machine.adapters()[index], index);
    }
}

} // namespace rdmalab::guest
