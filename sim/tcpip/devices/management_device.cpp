#include "sim/tcpip/devices/management_device.hpp"

#include "core/wire/frame_codec.hpp"
#include "sim/link/node.hpp"
#include "sim/tcpip/kernels.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

Duration time_on_management_link(const Packet& frame) {
    return ManagementDevice::rate.time_for(frame.size + wire::frame_spacing);
}

} // namespace

ManagementDevice::ManagementDevice(Kernel& host_kernel, Setup setup, MacAddress mac,
                                   Kernels& kernels)
    : Netdev(host_kernel, std::move(setup)), mac_(mac), kernels_(kernels) {}

Time ManagementDevice::ring_doorbell() {
    return kernel().now() + adapter_latency;
}

void ManagementDevice::kick() {
    if (is_sending_ || next_queued([](const Skb& /*any*/) { return true; }) == nullptr) {
        return;
    }
    Skb skb = dequeue();
    Packet& frame = *skb.packet;
    frame.size = wire::frame_size(*frame.frame, {}, frame.payload.size());
    kernel().announce(frame);
    complete(outgoing_flow(frame), skb.receipt, frame.cause);

    is_sending_ = true;
    const Duration duration = time_on_management_link(frame);
    kernel().engine().after(duration, [this] {
        is_sending_ = false;
        kick();
    });
    // Even a broadcast is shown only to the host that it asks for. The others would ignore it.
    if (auto* to = dynamic_cast<ManagementDevice*>(kernels_.device_with(skb.next_hop))) {
        kernel().engine().after(duration + switch_latency, [to, sent = skb.packet.release()] {
            to->switch_frame(PacketPtr(sent));
        });
    }
}

void ManagementDevice::switch_frame(PacketPtr frame) {
    const Time now = kernel().now();
    if (downlink_free_ - now > rate.time_for(switch_queue)) {
        kernel().drop(*frame, {.id = "management-congested",
                               .details = {{"bytes", switch_queue}},
                               .severity = Severity::Note});
        return;
    }
    downlink_free_ = std::max(downlink_free_, now) + time_on_management_link(*frame);
    kernel().engine().at(downlink_free_ + adapter_latency, [this, arrived = frame.release()] {
        kernel().note_arrival(*arrived);
        receive(PacketPtr(arrived));
    });
}

} // namespace rdmalab::sim
