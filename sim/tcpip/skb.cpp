#include "sim/tcpip/skb.hpp"

#include "core/wire/frame_codec.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

std::uint32_t datagram_size(const Packet& packet) {
    return wire::network_size(*packet.frame, packet.headers.transport, packet.payload.size());
}

std::uint64_t true_size(std::uint64_t payload_bytes) {
    // An estimate: Linux's default buffer is sized for 256 small packets, of 832 bytes each.
    constexpr std::uint64_t bookkeeping = 768;
    return payload_bytes + bookkeeping;
}

PacketPtr copy_headers(const Packet& original) {
    PacketPtr copy = original.pool->make();
    copy->frame = original.frame;
    copy->cause = original.cause;
    copy->provenance = original.provenance;
    return copy;
}

PacketPtr renew(Packet& original) {
    PacketPtr renewed = copy_headers(original);
    std::swap(renewed->payload, original.payload);
    return renewed;
}

PacketPtr cut_segment(const Packet& whole, std::uint32_t offset, std::uint32_t segment_size) {
    PacketPtr segment = copy_headers(whole);
    const std::size_t length = std::min<std::size_t>(segment_size, whole.payload.size() - offset);
    if (whole.payload.is_blank()) {
        segment->payload.make_blank(length);
    } else {
        segment->payload = ByteView(whole.payload).subspan(offset, length);
    }
    segment->frame->ip.identification += static_cast<std::uint16_t>(offset / segment_size);
    wire::Tcp& tcp = *segment->frame->as<wire::Tcp>();
    const bool is_last = offset + length == whole.payload.size();
    tcp.sequence += offset;
    tcp.cwr = tcp.cwr && offset == 0;
    tcp.psh = tcp.psh && is_last;
    tcp.fin = tcp.fin && is_last;
    return segment;
}

} // namespace rdmalab::sim
