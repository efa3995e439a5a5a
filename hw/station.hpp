#pragma once

#include "core/verbs/cm.hpp"
#include "hw/placement.hpp"
#include "hw/threads.hpp"

namespace rdmalab::hw {

/// The machine's IPv4 addresses, loopback aside, each with the RDMA device behind it if any.
std::vector<NetworkInterface> list_interfaces(const Machine& machine);

/// One host of a run: the part of this machine that it may call its own.
class Station {
public:
    Station(HostId host, Attachment attachment, std::vector<NetworkInterface> machine_interfaces,
            Threads& threads)
        : host_(host), attachment_(std::move(attachment)),
          machine_interfaces_(std::move(machine_interfaces)), threads_(threads) {}

    HostId host() const { return host_; }
    /// Each host has one adapter.
    NodeId node() const { return {host_.value}; }
    const Attachment& attachment() const { return attachment_; }
    const std::string& device_name() const { return attachment_.device.name; }
    Threads& threads() const { return threads_; }

    /// Those of its device, the chosen GID's first, and then those without any device.
    std::vector<NetworkInterface> interfaces() const;
    /// Whichever host's it is.
    std::optional<NetworkInterface> interface_with(IpAddress address) const;

    /// libibverbs knows most objects only by pointers, so they get numbers here.
    std::uint32_t next_number(ObjectKind kind) { return ++counts_.at(number_of(kind)); }

private:
    HostId host_;
    Attachment attachment_;
    std::vector<NetworkInterface> machine_interfaces_;
    Threads& threads_;
    std::array<std::atomic<std::uint32_t>, names(ObjectKind{}).size()> counts_{};
};

} // namespace rdmalab::hw
