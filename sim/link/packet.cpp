#include "sim/link/packet.hpp"

#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"

#include <utility>

namespace rdmalab::sim {

std::string label_of(const Packet& packet) {
    return packet.frame ? wire::label(*packet.frame, packet.headers.transport, packet.payload)
                        : wire::label(packet.headers.transport, packet.payload);
}

Bytes bytes_on_wire(const Packet& packet) {
    const wire::Transport& transport = packet.headers.transport;
    Bytes bytes = packet.frame ? wire::emit(*packet.frame, transport, packet.payload)
                               : wire::emit(packet.headers, packet.payload);
    if (packet.fate != Packet::Fate::Corrupt) {
        return bytes;
    }
    // The last byte before any CRCs and padding.
    constexpr std::size_t icrc_bytes = 4;
    constexpr std::size_t vcrc_bytes = 2;
    std::size_t end = bytes.size() - vcrc_bytes;
    if (const auto& frame = packet.frame) {
        end = wire::mac_header_size + (frame->tag ? wire::vlan_tag_size : 0) +
              wire::network_size(*frame, transport, packet.payload.size());
    }
    bytes.at(end - (packet.has_transport() ? icrc_bytes : 0) - 1) ^= std::byte{1};
    return bytes;
}

void Recycle::operator()(Packet* packet) const {
    packet->next = std::exchange(packet->pool->free_, packet);
    --packet->pool->in_use_;
}

PacketPool::~PacketPool() {
    for (Batch* batch : batches_) {
        std::destroy_at(batch);
    }
}

void PacketPool::grow() {
    batches_.push_back(new (memory_.allocate(sizeof(Batch), alignof(Batch))) Batch);
    for (Packet& packet : *batches_.back()) {
        packet.next = std::exchange(free_, &packet);
    }
}

PacketPtr PacketPool::make() {
    if (free_ == nullptr) {
        grow();
    }
    Packet* packet = std::exchange(free_, free_->next);
    if (free_ != nullptr) {
        free_->prefetch_whole();
    }
    Payload buffer = std::move(packet->payload);
    buffer.clear();
    std::destroy_at(packet);
    packet = new (packet) Packet;
    packet->payload = std::move(buffer);
    packet->id = PacketId{++made_};
    packet->pool = this;
    ++in_use_;
    return PacketPtr(packet);
}

PacketPtr PacketPool::copy(Packet& original) {
    PacketPtr packet = make();
    *packet = original;
    if (original.ingress != nullptr) {
        packet->twin = original.twin != nullptr ? original.twin : &original;
        original.twin = packet.get();
    }
    return packet;
}

} // namespace rdmalab::sim
