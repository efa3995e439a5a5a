#include "views/panels/host/memory_view.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

std::uint64_t focus_of(const std::deque<trace::MemoryAccess>& accesses, std::size_t step_begin,
                       std::size_t fresh_begin) {
    if (accesses.empty()) {
        return 0;
    }
    const std::size_t latest = accesses.back().event.value;
    std::uint64_t focus = accesses.back().offset;
    for (auto access = accesses.rbegin(); access != accesses.rend() && latest < fresh_begin;
         ++access) {
        const bool of_same_move = latest < step_begin || access->event.value >= step_begin;
        if (of_same_move && access->offset + access->length == focus) {
            focus = access->offset;
        }
    }
    return focus;
}

} // namespace

Tone MemoryView::tone_at(std::uint64_t place) const {
    Tone tone = Tone::Plain;
    for (const MemoryMark& mark : marks) {
        if (place >= mark.offset && place - mark.offset < mark.length) {
            tone = mark.tone;
        }
    }
    return tone;
}

MemoryView view_memory(const trace::RegionState& region, std::size_t rows, std::size_t step_begin,
                       std::size_t fresh_begin) {
    MemoryView view{.length = region.region.length};
    for (const trace::MemoryAccess& access : region.accesses) {
        if (access.event.value >= step_begin) {
            const bool read = access.kind == trace::MemoryAccess::Kind::DmaRead;
            view.marks.push_back({access.offset, access.length, read ? Tone::Accent : Tone::Busy});
        }
    }
    const Bytes& known = *region.bytes;
    const std::size_t known_rows = (known.size() + bytes_in_row - 1) / bytes_in_row;
    const std::size_t wanted_row =
        focus_of(region.accesses, step_begin, fresh_begin) / bytes_in_row;
    view.offset = std::min(wanted_row, known_rows - std::min(known_rows, rows)) * bytes_in_row;
    view.bytes = copy_of(ByteView(known).subspan(
        view.offset, std::min(rows * bytes_in_row, known.size() - view.offset)));
    return view;
}

std::uint64_t pages_in(const Region& region) {
    constexpr std::uint64_t page_size = 4096;
    const std::uint64_t end = region.address.value + region.length;
    return (end + page_size - 1) / page_size - region.address.value / page_size;
}

std::optional<std::uint64_t> as_number(const trace::RegionState& region) {
    const Bytes& bytes = *region.bytes;
    if (bytes.size() != sizeof(std::uint64_t) || region.region.length != bytes.size()) {
        return std::nullopt;
    }
    std::uint64_t number = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
        number = number << 8U | std::to_integer<unsigned>(*byte);
    }
    return number;
}

} // namespace rdmalab::views
