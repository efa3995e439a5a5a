#include "sim/link/lane.hpp"

#include "core/base/errors.hpp"

namespace rdmalab::sim {

std::uint32_t Credits::available(Time now) const {
    std::uint32_t total = free_;
    for (const Refund& refund : refunds_) {
        total += refund.time <= now ? refund.blocks : 0;
    }
    return total;
}

void Credits::collect(Time now) {
    auto refund = refunds_.begin();
    for (; refund != refunds_.end() && refund->time <= now; ++refund) {
        free_ += refund->blocks;
        returning_ -= refund->blocks;
    }
    refunds_.erase(refunds_.begin(), refund);
}

void Credits::give_back(std::uint32_t blocks, Time time, Time now) {
    require(blocks <= held());
    if (refunds_.size() == refunds_.capacity()) {
        collect(now);
    }
    returning_ += blocks;
    // Packets that came in by one port leave by several, and so not in the order of their leaving.
    auto place = refunds_.end();
    while (place != refunds_.begin() && std::prev(place)->time > time) {
        --place;
    }
    refunds_.insert(place, {time, blocks});
}

} // namespace rdmalab::sim
