#pragma once

#include "core/trace/state.hpp"

namespace rdmalab::trace {

/// A read or a write of a host's memory, or a look at it.
struct HostAccess {
    MemoryAccess::Kind kind{};
    Address address{};
    std::uint64_t length = 0;
    /// As many of the first as are known.
    ByteView bytes{};
    EventId event{};
};

/// Keeps the part of it that lies in the region, if any does.
void note_access(RegionState& region, const HostAccess& access);

} // namespace rdmalab::trace
