#pragma once

#include "sim/adapter/host_stack.hpp"

#include <memory>

namespace rdmalab::sim {

class Adapter;
class EthernetDevice;
class Kernel;
class Netdev;

/// The kernels of all hosts. Each is made when its host first uses IP, or is first spoken to, so a
/// run without IP has none.
class Kernels final : public HostStack {
public:
    /// `nodes` are the fabric's, by id.
    Kernels(World& world, const std::vector<std::unique_ptr<Node>>& nodes);
    Kernels(const Kernels&) = delete;
    Kernels& operator=(const Kernels&) = delete;
    ~Kernels() override;

    Kernel& of(HostId host);
    /// Null if it has not been made.
    Kernel* find(HostId host) const;
    /// Sets the trace's counters of CPU time.
    void record_usage() const;

    World& world() const { return world_; }
    Adapter& adapter(NodeId id) const;
    /// The interface that has this address now, which is started if need be. Null if none has.
    Netdev* device_with(IpAddress address);

    void on_frame(Port& port, PacketPtr frame) override;
    void on_room(Port& port) override;
    void on_link(Port& port) override;
    void find_neighbour(Port& from, IpAddress neighbour, Cause cause, Found found) override;

private:
    EthernetDevice* started_ethernet(const Port& port) const;

    World& world_;
    const std::vector<std::unique_ptr<Node>>& nodes_;
    /// By host. Empty until the first is made.
    std::vector<std::unique_ptr<Kernel>> kernels_;
};

} // namespace rdmalab::sim
