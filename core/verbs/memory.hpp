#pragma once

#include "core/base/flags.hpp"
#include "core/base/reflect.hpp"
#include "core/verbs/ids.hpp"

namespace rdmalab {

enum class Access : std::uint8_t {
    LocalWrite = 1,
    RemoteWrite = 2,
    RemoteRead = 4,
    RemoteAtomic = 8,
    WindowBind = 16,
};
template <>
inline constexpr bool is_flag<Access> = true;
constexpr auto names(Access /*tag*/) {
    using enum Access;
    return std::to_array<Name<Access>>({{LocalWrite, "LOCAL_WRITE"},
                                        {RemoteWrite, "REMOTE_WRITE"},
                                        {RemoteRead, "REMOTE_READ"},
                                        {RemoteAtomic, "REMOTE_ATOMIC"},
                                        {WindowBind, "MW_BIND"}});
}

/// A registered region, as `ibv_mr` describes it.
struct Region {
    Address address{};
    std::uint64_t length = 0;
    MemoryKey lkey{};
    MemoryKey rkey{};
    RDMALAB_FIELDS(address, length, lkey, rkey)
};

/// A scatter/gather entry: one piece of local memory.
struct Sge {
    Address address{};
    std::uint32_t length = 0;
    MemoryKey lkey{};
    RDMALAB_FIELDS(address, length, lkey)
};

/// A place in a peer's memory, and the key to it.
struct RemoteMemory {
    Address address{};
    MemoryKey rkey{};
    /// So that no stray bytes are sent out of band.
    std::uint32_t padding = 0;
    RDMALAB_FIELDS(address, rkey)
};

/// Opens a type 2 window onto a part of a region.
struct WindowBinding {
    MwId window{};
    /// The window's next key. Only its low 8 bits may differ from the key that it has now.
    MemoryKey rkey{};
    /// The region, by its lkey, and the part of it.
    Sge range{};
    Flags<Access> access{};
    RDMALAB_FIELDS(window, rkey, range, access)
};

} // namespace rdmalab
