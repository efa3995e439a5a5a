#pragma once

// What this machine has, as plain values, so that decisions about it can be tested anywhere.

#include "core/verbs/device.hpp"
#include "core/verbs/errno.hpp"

namespace rdmalab::hw {

struct PortInfo {
    PortNumber number = 1;
    PortState state = PortState::Down;
    LinkLayer link_layer = LinkLayer::InfiniBand;
    Mtu mtu = Mtu::Bytes256;
    Lid lid{};
    Lid sm_lid{};
    /// The entries that are in use.
    std::vector<GidEntry> gids{};
    RDMALAB_FIELDS(number, state, link_layer, mtu, lid, sm_lid, gids)
};

struct DeviceInfo {
    std::string name{};
    Guid guid{};
    /// Whether it is Linux's rdma_rxe rather than an adapter.
    bool softroce = false;
    /// Whether it speaks InfiniBand's transport, as RoCE does and iWARP does not.
    bool supported = true;
    /// Why it could not be opened. Its ports are then unknown.
    Errno error = Errno::Ok;
    std::vector<PortInfo> ports{};
    RDMALAB_FIELDS(name, guid, softroce, supported, error, ports)
};

struct Machine {
    /// Whether rdmalab was built with it.
    bool libibverbs = true;
    std::vector<DeviceInfo> devices{};
    /// Devices that the kernel has and libibverbs does not list.
    std::vector<std::string> hidden_devices{};
    /// How many bytes this process may register. Nothing means no limit.
    std::optional<std::uint64_t> locked_memory_limit{};
    RDMALAB_FIELDS(libibverbs, devices, hidden_devices, locked_memory_limit)
};

/// Looks at this machine. Whatever it lacks is in the result, and never an exception.
Machine survey();

/// `ulimit -l` in bytes. Nothing if there is no limit, or the process is exempt from it.
std::optional<std::uint64_t> locked_memory_limit();

} // namespace rdmalab::hw
