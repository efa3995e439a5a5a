#pragma once

#include "core/verbs/memory.hpp"
#include "verbs_api/handle.hpp"

#include <algorithm>
#include <span>

namespace rdmalab {

/// `ibv_mr`. It does not own the memory, which must outlive it.
class MemoryRegion : public Handle {
public:
    MemoryRegion(std::shared_ptr<detail::Resource> resource, Region region,
                 std::span<std::byte> memory);

    const Region& region() const { return region_; }
    MemoryKey lkey() const { return region_.lkey; }
    MemoryKey rkey() const { return region_.rkey; }

    // Nothing here checks a range: that is the adapter's job, and a lesson's subject.
    /// Of a region too long for one entry, as much as one can hold.
    Sge all() const {
        return slice(
            0, static_cast<std::uint32_t>(std::min<std::uint64_t>(region_.length, UINT32_MAX)));
    }
    Sge slice(std::uint64_t offset, std::uint32_t length) const {
        return {region_.address + offset, length, region_.lkey};
    }
    /// What a peer needs in order to reach this memory.
    RemoteMemory remote(std::uint64_t offset = 0) const {
        return {region_.address + offset, region_.rkey};
    }

    /// Puts the region's present contents into the trace.
    void observe() const;

private:
    Region region_;
    std::span<std::byte> memory_;
};

/// `ibv_mw` of type 2: bound by a work request, and reachable only through the QP that bound it.
class MemoryWindow : public Handle {
public:
    MemoryWindow(std::shared_ptr<detail::Resource> resource, MemoryKey rkey)
        : Handle(std::move(resource)), rkey_(rkey) {}

    /// The binding for an Operation::BindWindow request. Each call gives a fresh key, as
    /// ibv_inc_rkey does.
    WindowBinding next_binding(Sge range, Flags<Access> access);

private:
    MemoryKey rkey_;
};

} // namespace rdmalab
