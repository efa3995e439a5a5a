#pragma once

#include "sim/adapter/memory/address_space.hpp"

#include <map>

namespace rdmalab::sim {

/// The memory of a program that runs inside the simulator. Buffers get made-up addresses, so
/// that no real pointer reaches a packet or a trace, and runs repeat exactly.
class LocalMemory final : public AddressSpace {
public:
    explicit LocalMemory(Address first) : next_(first) {}

    /// A part of a buffer that is mapped already gets its address within that buffer.
    Address map(std::span<std::byte> memory, PeerLink* link = nullptr);
    void unmap(Address address);
    /// The buffer is gone, so DMA to its addresses fails from now on.
    void revoke(ByteView memory);

    bool read(Address address, std::span<std::byte> into) override;
    bool write(Address address, ByteView from) override;
    PeerLink* link_to(Address address) override;

private:
    struct Mapping {
        std::span<std::byte> memory;
        PeerLink* link = nullptr;
        std::size_t users = 1;
    };

    std::byte* locate(Address address, std::size_t size);

    std::map<Address, Mapping> mappings_;
    Address next_;
    bool has_peers_ = false;
};

} // namespace rdmalab::sim
