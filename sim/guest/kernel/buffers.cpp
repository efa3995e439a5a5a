#include "sim/guest/kernel/buffers.hpp"

#include <sys/uio.h>

#include <climits>

namespace rdmalab::guest {

Buffers::Buffers(Memory& memory, Address address, std::size_t size) : memory_(&memory) {
    add(address, size);
}

Buffers Buffers::from_vector(Memory& memory, Address vector, std::size_t count) {
    if (count > IOV_MAX) {
        throw CallFailed{EINVAL};
    }
    Buffers buffers(memory, {}, 0);
    for (std::size_t index = 0; index < count; ++index) {
        const auto part = memory.load<iovec>({vector.value + index * sizeof(iovec)});
        buffers.add(pointed_at(part.iov_base), part.iov_len);
    }
    return buffers;
}

void Buffers::add(Address address, std::size_t size) {
    if (const std::size_t taken = std::min(size, longest_transfer - size_); taken > 0) {
        parts_.emplace_back(address, taken);
        size_ += taken;
    }
}

Bytes Buffers::gather() const {
    Bytes bytes(size_);
    std::span<std::byte> rest = bytes;
    for (const auto& [address, size] : parts_) {
        if (!memory_->read(address, rest.first(size))) {
            throw CallFailed{EFAULT};
        }
        rest = rest.subspan(size);
    }
    return bytes;
}

void Buffers::scatter(ByteView bytes) const {
    for (const auto& [address, size] : parts_) {
        if (const ByteView part = bytes.first(std::min(size, bytes.size())); !part.empty()) {
            memory_->store_bytes(address, part);
            bytes = bytes.subspan(part.size());
        }
    }
}

} // namespace rdmalab::guest
