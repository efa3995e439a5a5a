#pragma once

#include "sim/engine/prefetch.hpp"

#include <cstdint>

namespace rdmalab::sim {

/// Which QPs' contexts an adapter holds. The one that was used longest ago makes room.
class ContextCache {
public:
    /// Each QP has one. The cache is a ring linked through them, so that a use allocates nothing.
    class Entry {
        friend class ContextCache;
        Entry* newer_ = nullptr;
        Entry* older_ = nullptr;
    };

    explicit ContextCache(std::uint32_t capacity) : room_(capacity) {
        ends_.newer_ = ends_.older_ = &ends_;
    }
    ContextCache(const ContextCache&) = delete;
    ContextCache& operator=(const ContextCache&) = delete;
    ~ContextCache() = default;

    /// Returns whether it was there. It is afterwards.
    bool use(Entry& entry) {
        const bool was_held = entry.newer_ != nullptr;
        if (was_held || room_ == 0) {
            forget(was_held ? entry : *ends_.newer_);
        }
        --room_;
        entry.newer_ = &ends_;
        entry.older_ = ends_.older_;
        entry.older_->newer_ = ends_.older_ = &entry;
        return was_held;
    }

    void forget(Entry& entry) {
        if (entry.newer_ != nullptr) {
            entry.newer_->older_ = entry.older_;
            entry.older_->newer_ = entry.newer_;
            entry = {};
            ++room_;
        }
    }

    void prefetch_ends() const {
        prefetch(ends_.newer_);
        prefetch(ends_.older_);
    }

private:
    /// Between the newest and the oldest.
    Entry ends_;
    std::uint32_t room_;
};

} // namespace rdmalab::sim
