#include "core/trace/region_access.hpp"

#include <algorithm>

namespace rdmalab::trace {
namespace {

constexpr std::size_t most_accesses = 64;

Bytes& unshared_bytes(RegionState& region) {
    if (region.bytes.use_count() > 1) {
        region.bytes = std::make_shared<Bytes>(*region.bytes);
    }
    return *region.bytes;
}

/// Only the region's known start grows: bytes beyond a gap have nowhere to go.
void store(RegionState& region, std::uint64_t offset, ByteView bytes) {
    if (offset > region.bytes->size() || offset >= RegionState::most_bytes) {
        return;
    }
    bytes = bytes.first(std::min(bytes.size(), RegionState::most_bytes - offset));
    Bytes& known = unshared_bytes(region);
    known.resize(std::max(known.size(), offset + bytes.size()));
    std::ranges::copy(bytes, std::span(known).subspan(offset).begin());
}

/// The part of some memory that lies in a region.
struct Overlap {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    ByteView bytes{};
};

std::optional<Overlap> overlap(const Region& region, Address address, std::uint64_t length,
                               ByteView bytes) {
    const std::uint64_t begin = std::max(address.value, region.address.value);
    const std::uint64_t end =
        std::min(address.value + length, region.address.value + region.length);
    if (begin >= end) {
        return std::nullopt;
    }
    bytes = bytes.subspan(std::min(begin - address.value, bytes.size()));
    return Overlap{begin - region.address.value, end - begin,
                   bytes.first(std::min(end - begin, bytes.size()))};
}

/// From the first to the last of the known bytes that `seen` contradicts.
std::optional<Overlap> difference(const Bytes& known, const Overlap& seen) {
    std::optional<Overlap> changed;
    for (std::size_t i = 0; i < seen.bytes.size() && seen.offset + i < known.size(); ++i) {
        if (known[seen.offset + i] != seen.bytes[i]) {
            const std::uint64_t first = changed ? changed->offset : seen.offset + i;
            changed = Overlap{first, seen.offset + i + 1 - first};
        }
    }
    return changed;
}

} // namespace

void note_access(RegionState& region, const HostAccess& access) {
    const auto part = overlap(region.region, access.address, access.length, access.bytes);
    if (!part) {
        return;
    }
    const bool is_look = access.kind == MemoryAccess::Kind::Seen;
    if (const auto news = is_look ? difference(*region.bytes, *part) : part) {
        region.accesses.push_back({access.kind, news->offset, news->length, access.event});
        if (region.accesses.size() > most_accesses) {
            region.accesses.pop_front();
        }
        region.touched = access.event;
    }
    if (!part->bytes.empty()) {
        store(region, part->offset, part->bytes);
    }
}

} // namespace rdmalab::trace
