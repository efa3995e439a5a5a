#include "hw/explain/connections.hpp"

namespace rdmalab::hw::explain {
namespace {

using trace::Finding;

Reason without_device(const Station& station, IpAddress address) {
    const auto interface = station.interface_with(address);
    if (!interface || !interface->device.empty()) {
        return std::nullopt;
    }
    return Finding{.id = "hw-cm-management-address",
                   .details = {{"address", address}, {"interface", interface->name}}};
}

/// Of the hosts with this address, one other than the caller if there is one.
std::optional<HostId> host_at(const Station& station, IpAddress address) {
    const auto interface = station.interface_with(address);
    std::optional<HostId> found;
    for (const fabric::Node& node : station.recorder().trace().fabric.nodes) {
        if (interface && node.device == interface->device && (!found || found == station.host())) {
            found = node.host;
        }
    }
    return found;
}

} // namespace

Reason why_not_bound(const Station& station, SocketAddress address, Errno error) {
    if (auto reason = without_device(station, address.ip)) {
        return reason;
    }
    if (error != Errno::AddressInUse && error != Errno::AddressUnavailable) {
        return std::nullopt;
    }
    if (address.ip.is_any() || station.interface_with(address.ip)) {
        return Finding{.id = "hw-cm-port-in-use", .details = {{"address", address}}};
    }
    const auto own = station.own_address();
    return own ? Finding{.id = "cm-not-own-address",
                         .details = {{"address", address.ip}, {"own", *own}}}
               : Reason();
}

Reason why_cm_event(const Station& station, const CmEvent& event, SocketAddress peer) {
    Finding finding{.details = {{"peer", peer}, {"event", event.type}, {"error", event.error}}};
    switch (event.type) {
    case CmEventType::Rejected:
        if (const auto host = host_at(station, peer.ip);
            host && event.reject_reason == reject_no_listener) {
            return Finding{.id = "cm-no-listener", .details = {{"address", peer}}, .host = host};
        }
        return Finding{.id = "cm-rejected",
                       .severity = trace::Severity::Note,
                       .details = {{"peer", peer}, {"reason", event.reject_reason}}};
    case CmEventType::AddressError:
        if (auto reason = without_device(station, peer.ip)) {
            return reason;
        }
        [[fallthrough]];
    case CmEventType::RouteError: finding.id = "hw-cm-unresolved"; break;
    case CmEventType::Unreachable: finding.id = "hw-cm-unanswered"; break;
    case CmEventType::ConnectError:
    case CmEventType::MulticastError:
    case CmEventType::DeviceRemoval: finding.id = "hw-cm-failed"; break;
    default: return std::nullopt;
    }
    return finding;
}

} // namespace rdmalab::hw::explain
