#pragma once

#include "sim/adapter/memory/address_space.hpp"
#include "sim/guest/kernel/packing.hpp"

#include <sys/types.h>

namespace rdmalab::guest {

/// A program's memory, for DMA and for the arguments of its system calls.
class Memory final : public sim::AddressSpace {
public:
    explicit Memory(pid_t pid) : pid_(pid) {}
    /// For a test that makes a program's calls itself.
    explicit Memory(AddressSpace& stand_in) : pid_(0), stand_in_(&stand_in) {}

    bool read(Address address, std::span<std::byte> into) override;
    bool write(Address address, ByteView from) override;

    /// Once the program is gone, its pid may become another's.
    void revoke() { pid_ = 0; }

    // These throw CallFailed with EFAULT.
    Bytes load_bytes(Address address, std::size_t size);
    void store_bytes(Address address, ByteView bytes);
    /// Up to its zero.
    std::string load_text(Address address);

    template <class T>
    T load(Address address) {
        T value{};
        if (!read(address, std::as_writable_bytes(std::span(&value, 1)))) {
            throw CallFailed{EFAULT};
        }
        return value;
    }
    template <class T>
    void store(Address address, const T& value) {
        store_bytes(address, std::as_bytes(std::span(&value, 1)));
    }

private:
    pid_t pid_;
    AddressSpace* stand_in_ = nullptr;
};

} // namespace rdmalab::guest
