#include "sim/tcpip/devices/gro.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

void append_payload(Payload& whole, const Payload& more) {
    const std::size_t before = whole.size();
    if (whole.is_blank() && more.is_blank()) {
        whole.make_blank(before + more.size());
    } else {
        whole.resize(before + more.size());
        std::ranges::copy(more, whole.writable().subspan(before).begin());
    }
}

/// A segment with any of these is delivered alone, or as the last of those merged.
bool ends_merging(const wire::Tcp& tcp) {
    return tcp.psh || tcp.fin || tcp.syn || tcp.rst;
}

/// Whether TSO could have cut both from one packet, as Linux's tcp_gro_receive asks.
bool continues(const Gro::Merged& merged, const Packet& next) {
    const wire::Frame& frame = *merged.packet->frame;
    const wire::Tcp& first = *frame.as<wire::Tcp>();
    const wire::Tcp& tcp = *next.frame->as<wire::Tcp>();
    const auto stamps = [](const wire::Tcp& header) {
        const auto both = header.timestamps.value_or(wire::Tcp::Timestamps{});
        return std::pair(both.value, both.echo);
    };
    const auto length = static_cast<std::uint32_t>(merged.packet->payload.size());
    return tcp.sequence == first.sequence + length && !next.payload.empty() &&
           next.payload.size() <= merged.segment_size &&
           datagram_size(*merged.packet) + next.payload.size() <= longest_datagram &&
           tcp.acknowledgement == first.acknowledgement && stamps(tcp) == stamps(first) &&
           tcp.sack_count == 0 && first.sack_count == 0 && tcp.ece == first.ece && !tcp.cwr &&
           !tcp.syn && !tcp.rst && next.frame->ip.traffic_class() == frame.ip.traffic_class();
}

} // namespace

void Gro::add(PacketPtr packet, bool may_merge) {
    const auto length = static_cast<std::uint32_t>(packet->payload.size());
    const wire::Tcp* tcp = may_merge ? packet->frame->as<wire::Tcp>() : nullptr;
    if (tcp == nullptr) {
        all_.push_back({.packet = std::move(packet), .segment_size = length});
        return;
    }
    const wire::FiveTuple flow = wire::five_tuple_of(*packet->frame);
    const auto open = std::ranges::find_if(all_, [&](const Merged& merged) {
        return merged.is_open && wire::five_tuple_of(*merged.packet->frame) == flow;
    });
    const bool is_open = length > 0 && !ends_merging(*tcp);
    if (open != all_.end() && continues(*open, *packet)) {
        append_payload(open->packet->payload, packet->payload);
        wire::Tcp& first = *open->packet->frame->as<wire::Tcp>();
        first.psh = tcp->psh;
        first.fin = tcp->fin;
        ++open->segments;
        open->is_open = is_open && length == open->segment_size;
        return;
    }
    if (open != all_.end()) {
        open->is_open = false;
    }
    all_.push_back({.packet = std::move(packet), .segment_size = length, .is_open = is_open});
}

} // namespace rdmalab::sim
