#include "sim/tcpip/ip/fragments.hpp"

#include "core/wire/frame_codec.hpp"
#include "sim/tcpip/ip/icmp.hpp"
#include "sim/tcpip/skb.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

std::vector<PacketPtr> fragments_of(const Packet& datagram, std::uint32_t mtu) {
    const wire::Frame& frame = *datagram.frame;
    const auto* piece = frame.as<wire::Fragment>();
    const wire::Fragment whole =
        piece != nullptr ? *piece : wire::Fragment{wire::five_tuple_of(frame).protocol};
    const Bytes bytes = piece != nullptr ? copy_of(datagram.payload)
                                         : wire::emit_ip_payload(frame, datagram.payload);
    const std::uint32_t step = (mtu - wire::Ip::size) / 8 * 8;
    std::vector<PacketPtr> fragments;
    for (std::size_t offset = 0; offset < bytes.size(); offset += step) {
        const std::size_t length = std::min<std::size_t>(step, bytes.size() - offset);
        Packet& fragment = *fragments.emplace_back(copy_headers(datagram));
        fragment.frame->body =
            wire::Fragment{.protocol = whole.protocol,
                           .more = whole.more || offset + length < bytes.size(),
                           .offset = static_cast<std::uint16_t>(whole.offset + offset)};
        fragment.payload = ByteView(bytes).subspan(offset, length);
    }
    return fragments;
}

PacketPtr Reassembly::add(PacketPtr fragment) {
    const wire::Ip ip = fragment->frame->ip;
    const wire::Fragment piece = *fragment->frame->as<wire::Fragment>();
    const auto length = static_cast<std::uint32_t>(fragment->payload.size());
    const Cause cause = fragment->cause;
    const Key key{ip.source, ip.destination, ip.identification, piece.protocol};
    if (memory_ > memory_limit && !partials_.contains(key)) {
        kernel_.drop(*fragment, {.id = "ip-reassembly-full",
                                 .details = {{"bytes", memory_limit}},
                                 .severity = Severity::Warning});
        return nullptr;
    }
    const auto [entry, is_new] = partials_.try_emplace(key);
    Partial& partial = entry->second;
    if (is_new) {
        partial.deadline = kernel_.now() + time_limit;
        set_timer(partial.deadline);
    }
    if (partial.pieces.try_emplace(piece.offset, std::move(fragment)).second) {
        partial.bytes += length;
        memory_ += true_size(length);
    }
    if (!piece.more) {
        partial.length = piece.offset + length;
    }
    return partial.length && partial.bytes >= *partial.length ? join(remove(key), cause) : nullptr;
}

PacketPtr Reassembly::join(const Partial& partial, Cause cause) const {
    Bytes bytes;
    for (const auto& [offset, piece] : partial.pieces) {
        bytes.resize(offset);
        bytes.insert(bytes.end(), piece->payload.begin(), piece->payload.end());
    }
    const Packet& first = *partial.pieces.begin()->second;
    const auto decoded =
        wire::parse_ip_payload(first.frame->ip, first.frame->as<wire::Fragment>()->protocol, bytes);
    if (!decoded || !decoded->intact) {
        kernel_.drop(first, {.id = "ip-reassembly-mixed",
                             .details = {{"source", first.frame->ip.source}},
                             .severity = Severity::Warning});
        return nullptr;
    }
    PacketPtr datagram = copy_headers(first);
    datagram->frame = decoded->frame;
    datagram->payload = decoded->payload;
    datagram->cause = cause;
    return datagram;
}

Reassembly::Partial Reassembly::remove(const Key& key) {
    Partial partial = std::move(partials_.extract(key).mapped());
    for (const auto& [offset, piece] : partial.pieces) {
        memory_ -= true_size(piece->payload.size());
    }
    return partial;
}

void Reassembly::set_timer(Time deadline) {
    if (!std::exchange(has_timer_, true)) {
        kernel_.engine().in_background(deadline - kernel_.now(), [this] { expire(); });
    }
}

void Reassembly::expire() {
    has_timer_ = false;
    Time next = forever;
    std::vector<Key> expired;
    for (const auto& [key, partial] : partials_) {
        if (partial.deadline <= kernel_.now()) {
            expired.push_back(key);
        } else {
            next = std::min(next, partial.deadline);
        }
    }
    for (const Key& key : expired) {
        const Partial partial = remove(key);
        const Packet& first = *partial.pieces.begin()->second;
        const FindingId finding = kernel_.drop(
            first, {.id = "ip-reassembly-timeout",
                    .details = {{"source", first.frame->ip.source}, {"limit", time_limit}},
                    .severity = Severity::Warning,
                    .because = kernel_.world().last_loss_of(first.provenance.requester)});
        kernel_.icmp().complain(first, Icmp::Kind::ReassemblyTimeExceeded, finding,
                                kernel_.cpu().interrupt_core(0));
    }
    if (next != forever) {
        set_timer(next);
    }
}

} // namespace rdmalab::sim
