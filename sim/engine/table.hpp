#pragma once

#include "core/base/errors.hpp"

#include <memory>

namespace rdmalab::sim {

/// Objects by number. A number is never used twice, so an event or a packet that names a
/// destroyed object finds nothing rather than a stranger.
template <class Key, class T>
class Table {
public:
    explicit Table(std::uint32_t first = 1) : first_(first) {}

    Key next_key() const { return Key{first_ + static_cast<std::uint32_t>(slots_.size())}; }

    template <class... Arguments>
    T& add(Arguments&&... arguments) {
        ++size_;
        return *slots_.emplace_back(std::make_unique<T>(std::forward<Arguments>(arguments)...));
    }

    T* find(Key key) const { return ever_held(key) ? slots_[key.value - first_].get() : nullptr; }
    bool ever_held(Key key) const { return key.value - first_ < slots_.size(); }
    /// What `find` reads, for prefetching.
    const void* slot_of(Key key) const {
        return ever_held(key) ? &slots_[key.value - first_] : nullptr;
    }
    std::size_t size() const { return size_; }

    T& operator[](Key key) const {
        T* found = find(key);
        require(found != nullptr);
        return *found;
    }

    void erase(Key key) {
        require(find(key) != nullptr);
        slots_[key.value - first_].reset();
        --size_;
    }

    /// `visit` may erase the object that it is given.
    template <class Visitor>
    void for_each(Visitor visit) const {
        for (const auto& slot : slots_) {
            if (slot) {
                visit(*slot);
            }
        }
    }

private:
    std::uint32_t first_;
    std::vector<std::unique_ptr<T>> slots_;
    std::size_t size_ = 0;
};

} // namespace rdmalab::sim
