#include "sim/tcpip/devices/ethernet_device.hpp"

#include "core/fabric/nic_settings.hpp"
#include "sim/adapter/adapter.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// mlx5's basic block of a send queue.
constexpr std::uint32_t descriptor_size = 64;

std::uint32_t bytes_in_memory(const Packet& frame) {
    return wire::mac_header_size + datagram_size(frame);
}

} // namespace

EthernetDevice::EthernetDevice(Kernel& host_kernel, Setup setup, Adapter& adapter, Port& own_port)
    : Netdev(host_kernel, std::move(setup)), adapter_(adapter), port_(own_port),
      vlan_(fabric::nic_settings(adapter.description()).vlan) {}

bool EthernetDevice::offloads_segmentation() const {
    return kernel().settings().tso && offloads_checksums();
}

/// Losses are kept by QP, so ARP goes by a number that no QP can have.
QpName EthernetDevice::arp_sender() const {
    return {adapter_.id(), Qpn{0xff00'0000U | port_.number()}};
}

std::optional<FindingId> EthernetDevice::last_loss() const {
    return adapter_.world().last_loss_of(arp_sender());
}

void EthernetDevice::forget_loss() {
    adapter_.world().last_loss.erase(arp_sender());
}

void EthernetDevice::encapsulate(const Skb& skb) const {
    address_frame(skb, port_.mac_address());
    wire::Frame& frame = skb.frame();
    if (vlan_ != 0) {
        frame.tag = {.priority = static_cast<std::uint8_t>(frame.ip.dscp / 8), .vlan = vlan_};
    }
    if (frame.is<wire::Arp>()) {
        skb.packet->provenance.requester = arp_sender();
    }
}

Time EthernetDevice::ring_doorbell() {
    Datapath& datapath = adapter_.datapath();
    const Time rung = datapath.ring(0);
    return rung + (datapath.fetch(descriptor_size) - adapter_.now());
}

void EthernetDevice::kick() {
    const auto has_room = [&](const Skb& skb) {
        const std::uint8_t priority = port_.lane_of(*skb.packet);
        return !port_.is_ethernet() || pipeline_bytes_[priority] + port_.queued_bytes(priority) <
                                           adapter_.datapath().bytes_ahead();
    };
    while (Skb* skb = next_queued(has_room)) {
        launch(*skb);
    }
}

/// Starts the packet's next frame on its way.
void EthernetDevice::launch(Skb& skb) {
    Launched launched{.priority = port_.lane_of(*skb.packet)};
    if (skb.segment_size != 0) {
        launched.frame = cut_segment(*skb.packet, skb.offset, skb.segment_size);
        skb.offset += skb.segment_size;
    }
    if (skb.segment_size == 0 || skb.offset >= skb.packet->payload.size()) {
        Skb done = dequeue();
        launched.receipt = done.receipt;
        if (!launched.frame) {
            launched.frame = std::move(done.packet);
        }
    }

    Datapath& datapath = adapter_.datapath();
    const std::uint32_t bytes = bytes_in_memory(*launched.frame);
    const Time processed = datapath.process_outgoing(nullptr).done;
    const Time read = datapath.read_payload(bytes);
    last_ready_ =
        std::max(last_ready_, std::max(processed, read) + adapter_.profile().transmit_pipeline);
    pipeline_bytes_[launched.priority] += bytes;
    adapter_.engine().at(last_ready_, [this, place = pipeline_.put(std::move(launched))] {
        deliver(pipeline_.take(place));
    });
}

void EthernetDevice::deliver(Launched launched) {
    pipeline_bytes_[launched.priority] -= bytes_in_memory(*launched.frame);
    if (launched.receipt) {
        adapter_.datapath().write_completion();
        complete(outgoing_flow(*launched.frame), *launched.receipt, launched.frame->cause);
    }
    adapter_.send(port_, std::move(launched.frame));
    kick();
}

void EthernetDevice::on_frame(PacketPtr frame) {
    // The port's buffer is held until the frame has crossed PCIe, as for RoCE.
    Datapath& datapath = adapter_.datapath();
    const Time crossed = datapath.process_incoming(nullptr, bytes_in_memory(*frame));
    Port::vacate(*frame, crossed);
    const Duration completion = datapath.write_completion() - adapter_.now();
    last_visible_ =
        std::max(last_visible_, crossed + adapter_.profile().receive_pipeline + completion);
    adapter_.engine().at(last_visible_,
                         [this, arrived = frame.release()] { receive(PacketPtr(arrived)); });
}

} // namespace rdmalab::sim
