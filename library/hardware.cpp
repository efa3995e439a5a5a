#include "hw/hardware.hpp"

#include <rdmalab/hw.hpp>

#include <set>

namespace rdmalab {
namespace {

void check(const HardwareOptions& options) {
    const auto& hosts = options.hosts;
    if (hosts.empty() || std::set(hosts.begin(), hosts.end()).size() != hosts.size()) {
        throw InputError("HardwareOptions::hosts", "give at least one name, and none twice");
    }
    if (options.peer && hosts.size() != 2) {
        throw InputError("HardwareOptions::hosts", "with a peer, give one for each machine");
    }
    if (options.peer && !options.peer->is_server && options.peer->address.empty()) {
        throw InputError("PeerOptions::address", "a client needs that of its server");
    }
}

std::shared_ptr<hw::Peer> meet(const PeerOptions& peer) {
    using enum hw::Meeting::Role;
    return hw::meet(
        {.role = peer.is_server ? Server : Client, .address = peer.address, .port = peer.port},
        "program");
}

} // namespace

std::unique_ptr<Testbed> open_hardware(const HardwareOptions& options) {
    check(options);
    return std::make_unique<Testbed>(
        hw::open({.hosts = options.hosts,
                  .devices = options.devices,
                  .gid_index = options.gid_index,
                  .recording = {.events = options.recording.events,
                                .most_events = options.recording.most_events},
                  .patience = options.patience,
                  .explain = options.explain,
                  .needs_device = options.needs_device,
                  .peer = options.peer ? meet(*options.peer) : nullptr}));
}

} // namespace rdmalab
