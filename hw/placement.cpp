#include "hw/placement.hpp"

#include "core/base/errors.hpp"
#include "hw/hardware.hpp"

#include <algorithm>

namespace rdmalab::hw {
namespace {

constexpr std::string_view how_to_get_a_device =
    "`rdmalab doctor` says what to do. Without hardware, `rdmalab --softroce ARGS` runs rdmalab "
    "on real SoftRoCE devices in a small virtual machine.";

/// Lower is better. RoCE v2 crosses routers and v1 does not; a link-local address is there by
/// default, whereas someone chose the others.
int rank(const GidEntry& entry) {
    if (entry.type == GidType::InfiniBand) {
        return 0;
    }
    const int routed = entry.type == GidType::RoceV2 ? 0 : 3;
    if (entry.gid.ipv4()) {
        return routed;
    }
    return routed + (entry.gid.is_link_local() ? 2 : 1);
}

std::optional<GidEntry> choose_gid(const PortInfo& port, std::optional<std::uint8_t> index) {
    const auto chosen = index ? std::ranges::find(port.gids, *index, &GidEntry::index)
                              : std::ranges::min_element(port.gids, {}, rank);
    return chosen == port.gids.end() ? std::nullopt : std::optional(*chosen);
}

/// Rules out pairs that need no probe to fail. Separate IP subnets are taken to be separate
/// networks, and a /24 or /64 stands in for the subnet.
bool may_share_a_network(const Attachment& a, const Attachment& b) {
    if (a.device.name == b.device.name || a.gid.type != b.gid.type ||
        a.device.softroce != b.device.softroce) {
        return false;
    }
    const std::ptrdiff_t prefix = a.gid.gid.ipv4() ? 15 : 8;
    const auto& bytes = a.gid.gid.bytes;
    return a.port.sm_lid == b.port.sm_lid &&
           std::equal(bytes.begin(), bytes.begin() + prefix, b.gid.gid.bytes.begin());
}

std::string why_unusable(const DeviceInfo& device) {
    if (!device.supported) {
        return device.name + " is neither InfiniBand nor RoCE";
    }
    if (device.error != Errno::Ok) {
        return fmt::format("{} cannot be opened ({})", device.name, to_text(device.error));
    }
    std::vector<std::string> ports;
    for (const PortInfo& port : device.ports) {
        ports.push_back(fmt::format(
            "port {} of {} {}", port.number, device.name,
            port.state == PortState::Active ? "has no GID" : "is in state " + to_text(port.state)));
    }
    return join(ports, "; ");
}

[[noreturn]] void refuse_machine(const Machine& machine) {
    std::vector<std::string> reasons;
    for (const DeviceInfo& device : machine.devices) {
        reasons.push_back(why_unusable(device));
    }
    for (const std::string& name : machine.hidden_devices) {
        reasons.push_back("libibverbs has no provider for " + name);
    }
    throw MissingFacility(
        reasons.empty()
            ? fmt::format("this machine has no RDMA device. {}", how_to_get_a_device)
            : fmt::format("no usable RDMA port: {}. {}", join(reasons, "; "), how_to_get_a_device));
}

/// At least one, or an exception that says why not.
std::vector<Attachment> demand_ports(const Machine& machine, std::optional<std::uint8_t> index) {
    const auto any = usable_ports(machine);
    if (any.empty()) {
        refuse_machine(machine);
    }
    auto usable = usable_ports(machine, index);
    if (usable.empty()) {
        const Attachment& best = any.front();
        std::vector<std::string> entries;
        for (const GidEntry& entry : best.port.gids) {
            entries.push_back(
                fmt::format("{} is {} ({})", entry.index, to_text(entry.gid), to_text(entry.type)));
        }
        throw InputError("--gid-index",
                         fmt::format("port {} of {} has no GID {}; did you mean {}? ({})",
                                     best.port.number, best.device.name, index.value_or(0),
                                     best.gid.index, join(entries, ", ")));
    }
    return usable;
}

/// The device that "NAME" or "NAME:PORT" means, with only the ports that it allows.
DeviceInfo find_device(const Machine& machine, std::string_view given) {
    std::vector<std::string> choices;
    for (const DeviceInfo& device : machine.devices) {
        if (trim(given) == device.name) {
            return device;
        }
        choices.push_back(device.name);
        for (const PortInfo& port : device.ports) {
            const std::string name = fmt::format("{}:{}", device.name, port.number);
            if (trim(given) == name) {
                DeviceInfo narrowed = device;
                narrowed.ports = {port};
                return narrowed;
            }
            if (device.ports.size() > 1) {
                choices.push_back(name);
            }
        }
    }
    throw InputError("--device", unknown_choice("device", given, choices));
}

std::vector<Attachment> place_as_told(const Machine& machine, const Options& options) {
    const std::size_t given = options.devices.size();
    if (given != 1 && given != options.hosts.size()) {
        throw InputError("--device",
                         fmt::format("{} devices for {} hosts; give one for all, or one for each",
                                     given, options.hosts.size()));
    }
    std::vector<Attachment> placed;
    for (std::size_t host = 0; host < options.hosts.size(); ++host) {
        const Machine narrowed{.devices = {find_device(machine, options.devices[host % given])}};
        placed.push_back(demand_ports(narrowed, options.gid_index).front());
    }
    return placed;
}

} // namespace

LocalPort Attachment::local_port() const {
    return {.number = port.number,
            .gid_index = gid.index,
            .link_layer = port.link_layer,
            .mtu = port.mtu,
            .lid = port.lid,
            .gid = gid.gid};
}

std::vector<Attachment> usable_ports(const Machine& machine,
                                     std::optional<std::uint8_t> gid_index) {
    std::vector<Attachment> usable;
    for (const DeviceInfo& device : machine.devices) {
        for (const PortInfo& port : device.ports) {
            const auto gid = choose_gid(port, gid_index);
            if (device.supported && port.state == PortState::Active && gid) {
                usable.push_back({device, port, *gid});
            }
        }
    }
    std::ranges::stable_sort(usable, {}, [](const Attachment& attachment) {
        return std::pair(attachment.device.softroce, rank(attachment.gid));
    });
    return usable;
}

std::vector<Attachment> place(const Machine& machine, const Options& options,
                              const Probe& reaches) {
    if (machine.devices.empty()) {
        refuse_machine(machine);
    }
    if (!options.devices.empty()) {
        return place_as_told(machine, options);
    }
    const auto usable = demand_ports(machine, options.gid_index);
    std::vector<Attachment> placed(options.hosts.size(), usable.front());
    if (placed.size() > 1) {
        const auto partner = std::ranges::find_if(usable, [&](const Attachment& other) {
            return may_share_a_network(usable.front(), other) && reaches(usable.front(), other);
        });
        if (partner != usable.end()) {
            std::fill(placed.begin() + 1, placed.end(), *partner);
        }
    }
    return placed;
}

} // namespace rdmalab::hw
