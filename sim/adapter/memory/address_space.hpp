#pragma once

#include "core/base/bytes.hpp"
#include "core/verbs/ids.hpp"

namespace rdmalab::sim {

struct PeerLink;

/// A process's memory, as DMA reaches it. Each call returns whether all of the range was there.
class AddressSpace {
public:
    static constexpr std::uint64_t page_size = 4096;

    virtual ~AddressSpace() = default;
    virtual bool read(Address address, std::span<std::byte> into) = 0;
    virtual bool write(Address address, ByteView from) = 0;
    /// Memory that is not backed is all zeros and forgets what is written, so packets need not
    /// carry its bytes.
    virtual bool is_backed() const { return true; }
    /// Null for the host's own memory.
    virtual PeerLink* link_to(Address /*address*/) { return nullptr; }
    /// Fetches what `write` will probably read: see Engine::at.
    virtual void prefetch_for_write() const {}
};

} // namespace rdmalab::sim
