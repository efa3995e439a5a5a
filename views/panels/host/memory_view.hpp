#pragma once

#include "core/trace/state.hpp"
#include "views/drawing/tone.hpp"

namespace rdmalab::views {

inline constexpr std::size_t bytes_in_row = 8;

/// A stretch of a region that the current step has read or changed.
struct MemoryMark {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    Tone tone{};
};

struct MemoryView {
    std::uint64_t length = 0;
    /// The bytes on show, which follow the latest access, and where in the region they are.
    std::uint64_t offset = 0;
    Bytes bytes{};
    std::vector<MemoryMark> marks{};

    Tone tone_at(std::uint64_t place) const;
};

/// Accesses from `step_begin` on are marked. While bytes move, as they do from `fresh_begin` on,
/// the view follows them; afterwards it rests where the move began.
MemoryView view_memory(const trace::RegionState& region, std::size_t rows, std::size_t step_begin,
                       std::size_t fresh_begin);

/// How many pages of 4 KiB the region touches.
std::uint64_t pages_in(const Region& region);

/// A region of eight bytes as the little-endian number that atomics find there.
std::optional<std::uint64_t> as_number(const trace::RegionState& region);

} // namespace rdmalab::views
