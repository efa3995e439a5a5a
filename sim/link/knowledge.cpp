#include "sim/link/knowledge.hpp"

#include <algorithm>

namespace rdmalab::sim {

bool Knowledge::includes(QpName queue, std::uint64_t request) const {
    if (!entries_) {
        return false;
    }
    const auto entry = std::ranges::lower_bound(*entries_, queue, {}, &Entry::queue);
    return entry != entries_->end() && entry->queue == queue && entry->request >= request;
}

std::vector<Knowledge::Entry>& Knowledge::own_entries() {
    if (entries_.use_count() != 1) {
        entries_ =
            std::make_shared<std::vector<Entry>>(entries_ ? *entries_ : std::vector<Entry>{});
    }
    return *entries_;
}

void Knowledge::learn(QpName queue, std::uint64_t request) {
    if (includes(queue, request)) {
        return;
    }
    auto& entries = own_entries();
    const auto entry = std::ranges::lower_bound(entries, queue, {}, &Entry::queue);
    if (entry != entries.end() && entry->queue == queue) {
        entry->request = request;
    } else {
        entries.insert(entry, {queue, request});
    }
}

void Knowledge::learn(const Knowledge& other) {
    if (!entries_) {
        entries_ = other.entries_;
    } else if (other.entries_ && other.entries_ != entries_) {
        for (const auto& [queue, request] : *other.entries_) {
            learn(queue, request);
        }
    }
}

} // namespace rdmalab::sim
