#include "sim/tcpip/kernel.hpp"

#include "sim/link/node.hpp"
#include "sim/tcpip/ip/icmp.hpp"
#include "sim/tcpip/ip/ip.hpp"
#include "sim/tcpip/kernels.hpp"
#include "sim/tcpip/tcp/tcp.hpp"
#include "sim/tcpip/udp.hpp"

namespace rdmalab::sim {

Kernel::Kernel(Kernels& all, HostId id)
    : Site(all.world(), id, std::nullopt), settings_(fabric::kernel_settings(world().fabric()[id])),
      ip_(std::make_unique<Ip>(*this, all)), icmp_(std::make_unique<Icmp>(*this)),
      udp_(std::make_unique<Udp>(*this)), tcp_(std::make_unique<Tcp>(*this)) {}

Kernel::~Kernel() = default;

IpProtocol* Kernel::protocol(wire::IpProtocol number) {
    switch (number) {
    case wire::IpProtocol::Icmp: return icmp_.get();
    case wire::IpProtocol::Tcp: return tcp_.get();
    case wire::IpProtocol::Udp: return udp_.get();
    default: return nullptr;
    }
}

bool Kernel::owns(IpAddress address) const {
    return ip_->owns(address);
}

std::optional<Route> Kernel::route(IpAddress destination) const {
    return ip_->route(destination);
}

Errno Kernel::refuse_unroutable(IpAddress destination, Cause call) const {
    return refuse(Errno::NetworkUnreachable, ip_->explain_unroutable(destination), call);
}

PacketPtr Kernel::make_packet(const Route& way, IpAddress destination) const {
    PacketPtr packet = world().packets.make();
    packet->frame = wire::Frame{.ip = {.source = way.source, .destination = destination}};
    return packet;
}

void Kernel::output(PacketPtr datagram, const Route& way, const Output& how) {
    ip_->output(std::move(datagram), way, how);
}

void Kernel::confirm(const Route& way) {
    if (way.neighbour != nullptr) {
        way.neighbour->confirmed = now();
    }
}

FindingId Kernel::drop(const Packet& datagram, Problem problem) const {
    problem.details.emplace_back("packet", label_of(datagram));
    const wire::Ip& header = datagram.frame->ip;
    const std::uint64_t between =
        std::uint64_t{header.source.value} << 32U | header.destination.value;
    const FindingId finding = report(std::move(problem), datagram.cause, between + 1);
    drop(datagram, finding);
    return finding;
}

void Kernel::drop(const Packet& datagram, FindingId finding) const {
    ++world().counters.drops;
    world().note_loss(datagram, finding);
    if (datagram.is_traced) {
        emit(datagram.cause, trace::PacketDropped{datagram.id, finding});
    }
}

} // namespace rdmalab::sim
