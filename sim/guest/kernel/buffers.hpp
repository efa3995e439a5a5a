#pragma once

#include "sim/guest/kernel/memory.hpp"

namespace rdmalab::guest {

/// A longer read or write is cut short, as Linux cuts one of 2 GiB.
inline constexpr std::size_t longest_transfer = 64U << 20U;

/// The buffers of `readv`, `sendmsg` and their like. It throws CallFailed.
class Buffers {
public:
    Buffers(Memory& memory, Address address, std::size_t size);
    static Buffers from_vector(Memory& memory, Address vector, std::size_t count);

    std::size_t size() const { return size_; }
    Bytes gather() const;
    /// As much of it as fits.
    void scatter(ByteView bytes) const;

private:
    void add(Address address, std::size_t size);

    Memory* memory_;
    std::vector<std::pair<Address, std::size_t>> parts_;
    std::size_t size_ = 0;
};

} // namespace rdmalab::guest
