#pragma once

#include "core/base/bytes.hpp"
#include "core/base/reflect.hpp"
#include "core/verbs/ids.hpp"

#include <map>

namespace rdmalab::hw::remote {

/// Bytes of a region that one machine has seen change.
struct Patch {
    MemoryKey region{};
    std::uint64_t offset = 0;
    Bytes bytes{};
    RDMALAB_FIELDS(region, offset, bytes)
};

/// The regions of a borrowed device exist twice: the program writes to one copy and the device to
/// the other. Each machine has a Mirror, and they swap patches. A patch holds only bytes that have
/// changed, so it never undoes a write that the other side has made beside them.
class Mirror {
public:
    /// The other machine's copy starts as zeros.
    void add(MemoryKey region, std::span<std::byte> memory);
    void remove(MemoryKey region) { regions_.erase(region); }

    /// What has changed here since the last time.
    std::vector<Patch> collect();
    /// Leaves out those for a region that was removed. Throws std::runtime_error past a
    /// region's end.
    void apply(const std::vector<Patch>& patches);

private:
    struct Copy {
        std::span<std::byte> memory;
        /// What both machines know it to hold.
        Bytes agreed;
    };

    std::map<MemoryKey, Copy> regions_;
};

} // namespace rdmalab::hw::remote
