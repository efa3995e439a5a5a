#include "sim/tcpip/kernels.hpp"

#include "sim/adapter/adapter.hpp"
#include "sim/tcpip/devices/ethernet_device.hpp"
#include "sim/tcpip/ip/ip.hpp"

namespace rdmalab::sim {

Kernels::Kernels(World& world, const std::vector<std::unique_ptr<Node>>& nodes)
    : world_(world), nodes_(nodes) {}

Kernels::~Kernels() = default;

Kernel& Kernels::of(HostId host) {
    kernels_.resize(world_.fabric().hosts.size());
    auto& made = kernels_.at(host.value);
    if (!made) {
        made = std::make_unique<Kernel>(*this, host);
    }
    return *made;
}

Kernel* Kernels::find(HostId host) const {
    return host.value < kernels_.size() ? kernels_[host.value].get() : nullptr;
}

void Kernels::record_usage() const {
    for (const auto& kernel : kernels_) {
        if (kernel) {
            kernel->cpu().record_usage(kernel->name());
        }
    }
}

Adapter& Kernels::adapter(NodeId id) const {
    return static_cast<Adapter&>(*nodes_.at(id.value));
}

Netdev* Kernels::device_with(IpAddress address) {
    const fabric::Interface* interface = world_.addresses.find(address);
    if (interface == nullptr) {
        return nullptr;
    }
    Ip& ip = of(interface->host).ip();
    return ip.is_present(*interface) ? &ip.device(*interface) : nullptr;
}

EthernetDevice* Kernels::started_ethernet(const Port& port) const {
    const auto host = port.node().host();
    Kernel* kernel = host && port.is_ethernet() ? find(*host) : nullptr;
    return kernel != nullptr ? static_cast<EthernetDevice*>(kernel->ip().started_device(port))
                             : nullptr;
}

void Kernels::on_frame(Port& port, PacketPtr frame) {
    if (started_ethernet(port) == nullptr && port.node().host() && port.is_ethernet()) {
        // A question about another host would teach a new kernel nothing, so it needs none.
        const IpAddress own = world_.addresses.at(port.ref(), LinkLayer::Ethernet).address;
        if (const auto* arp = frame->frame->as<wire::Arp>(); !arp || arp->target_ip == own) {
            device_with(own);
        }
    }
    if (EthernetDevice* device = started_ethernet(port)) {
        device->on_frame(std::move(frame));
    } else {
        Port::vacate(*frame, world_.engine.now());
    }
}

void Kernels::on_room(Port& port) {
    if (EthernetDevice* device = started_ethernet(port)) {
        device->kick();
    }
}

void Kernels::on_link(Port& port) {
    if (EthernetDevice* device = started_ethernet(port);
        device != nullptr && port.state() == PortState::Down) {
        device->neighbours().flush();
    }
}

void Kernels::find_neighbour(Port& from, IpAddress neighbour, Cause cause, Found found) {
    const fabric::Interface& own = world_.addresses.at(from.ref(), LinkLayer::Ethernet);
    of(own.host).ip().device(own).neighbours().find(
        neighbour, cause, [tell = std::move(found)](const std::optional<wire::LinkAddress>& link) {
            tell(link ? std::optional(std::get<MacAddress>(*link)) : std::nullopt);
        });
}

} // namespace rdmalab::sim
