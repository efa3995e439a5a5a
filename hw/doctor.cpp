#include "hw/doctor.hpp"

#include "hw/placement.hpp"

#include <algorithm>

namespace rdmalab::hw {
namespace {

using trace::Finding;
using trace::Severity;

/// Lessons register a few MiB at most. Older systems allow 64 KiB, and newer ones 8 MiB.
constexpr std::uint64_t enough_locked_memory = std::uint64_t{8} << 20U;

std::optional<std::string> trouble_with(const PortInfo& port) {
    const bool ethernet = port.link_layer == LinkLayer::Ethernet;
    if (port.state == PortState::Down) {
        return ethernet ? "doctor-ethernet-down" : "doctor-link-down";
    }
    if (port.state != PortState::Active) {
        return "doctor-no-subnet-manager";
    }
    if (port.gids.empty()) {
        return "doctor-no-gid";
    }
    return std::nullopt;
}

void examine_device(const DeviceInfo& device, Severity severity, std::vector<Finding>& findings) {
    if (!device.supported) {
        findings.push_back({"doctor-unsupported-device", severity, {{"device", device.name}}});
        return;
    }
    if (device.error != Errno::Ok) {
        findings.push_back(
            {"doctor-cannot-open", severity, {{"device", device.name}, {"error", device.error}}});
    }
    for (const PortInfo& port : device.ports) {
        if (const auto trouble = trouble_with(port)) {
            findings.push_back(
                {*trouble,
                 severity,
                 {{"device", device.name}, {"port", port.number}, {"state", port.state}}});
        }
    }
}

void examine_choice(const Machine& machine, const Attachment& best,
                    std::vector<Finding>& findings) {
    if (const auto limit = machine.locked_memory_limit; limit && *limit < enough_locked_memory) {
        findings.push_back({"doctor-locked-memory", Severity::Warning, {{"kib", *limit / 1024}}});
    }
    findings.push_back({"doctor-ready",
                        Severity::Note,
                        {{"device", best.device.name},
                         {"port", best.port.number},
                         {"gid_index", best.gid.index},
                         {"gid", best.gid.gid},
                         {"type", best.gid.type}}});
}

} // namespace

Checkup examine(Machine machine) {
    std::vector<Finding> findings;
    const auto usable = usable_ports(machine);
    if (!usable.empty()) {
        examine_choice(machine, usable.front(), findings);
    }
    // An idle second port is normal, so it matters only when nothing else works.
    const Severity severity = usable.empty() ? Severity::Error : Severity::Note;
    for (const DeviceInfo& device : machine.devices) {
        examine_device(device, severity, findings);
    }
    // A port without a cable is further from working than one with any other trouble.
    std::ranges::stable_partition(
        findings, [](const Finding& finding) { return !finding.id.ends_with("-down"); });
    if (!machine.libibverbs) {
        findings.push_back({"doctor-no-libibverbs"});
    } else if (!machine.hidden_devices.empty()) {
        findings.push_back(
            {"doctor-no-provider", severity, {{"devices", join(machine.hidden_devices, ", ")}}});
    } else if (findings.empty()) {
        findings.push_back({"doctor-no-device"});
    }
    return {.machine = std::move(machine), .ready = !usable.empty(), .findings = findings};
}

} // namespace rdmalab::hw
