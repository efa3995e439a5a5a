#include "sim/tcpip/tcp/stream_buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace rdmalab::sim::tcp {
namespace {

/// Calls `use(place in the ring, place in the range, length)` for the range's one or two pieces.
template <class Use>
void for_ring_pieces(std::int64_t ring_size, Range range, Use use) {
    for (Position at = range.begin; at < range.end;) {
        const std::int64_t place = at & (ring_size - 1);
        const std::int64_t length = std::min(range.end - at, ring_size - place);
        use(place, at - range.begin, length);
        at += length;
    }
}

} // namespace

void StreamBuffer::write(Position at, Chunk chunk) {
    if (chunk.size == 0) {
        return;
    }
    end_ = std::max(end_, at + chunk.size);
    if (chunk.data == nullptr && is_blank()) {
        return;
    }
    if (end_ - begin_ > std::ssize(ring_)) {
        grow();
    }
    for_ring_pieces(std::ssize(ring_), {at, at + chunk.size},
                    [&](std::int64_t place, std::int64_t offset, std::int64_t length) {
                        if (chunk.data != nullptr) {
                            std::memcpy(&ring_[place], chunk.data + offset, length);
                        } else {
                            std::memset(&ring_[place], 0, length);
                        }
                    });
}

void StreamBuffer::read(Position at, std::span<std::byte> into) const {
    if (is_blank()) {
        std::ranges::fill(into, std::byte{});
        return;
    }
    for_ring_pieces(std::ssize(ring_), {at, at + std::ssize(into)},
                    [&](std::int64_t place, std::int64_t offset, std::int64_t length) {
                        std::memcpy(&into[offset], &ring_[place], length);
                    });
}

void StreamBuffer::grow() {
    Bytes larger(std::bit_ceil(static_cast<std::size_t>(end_ - begin_)));
    for_ring_pieces(std::ssize(larger), {begin_, begin_ + std::ssize(ring_)},
                    [&](std::int64_t place, std::int64_t offset, std::int64_t length) {
                        read(begin_ + offset, std::span(larger).subspan(place, length));
                    });
    ring_ = std::move(larger);
}

} // namespace rdmalab::sim::tcp
