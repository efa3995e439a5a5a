#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace rdmalab::sim {

/// First in, first out, in one piece of memory. An empty std::deque holds 600 bytes, and most of a
/// model's queues stay empty; this holds none. Any change may move the items.
template <class T>
class Fifo {
public:
    bool empty() const { return items_.empty(); }
    std::size_t size() const { return items_.size() - gone_; }

    auto begin() { return items_.begin() + static_cast<std::ptrdiff_t>(gone_); }
    auto begin() const { return items_.begin() + static_cast<std::ptrdiff_t>(gone_); }
    auto end() { return items_.end(); }
    auto end() const { return items_.end(); }
    T& operator[](std::size_t place) { return items_[gone_ + place]; }
    const T& operator[](std::size_t place) const { return items_[gone_ + place]; }
    T& front() { return items_[gone_]; }
    const T& front() const { return items_[gone_]; }
    T& back() { return items_.back(); }

    T& push_back(T item) { return items_.emplace_back(std::move(item)); }
    void insert(typename std::vector<T>::iterator before, T item) {
        items_.insert(before, std::move(item));
    }

    void pop_front() {
        ++gone_;
        close_up();
    }
    T take_front() {
        T first = std::move(front());
        pop_front();
        return first;
    }
    void keep_first(std::size_t count) {
        items_.resize(gone_ + count);
        close_up();
    }
    template <class Predicate>
    void erase_if(Predicate is_unwanted) {
        items_.erase(std::remove_if(begin(), end(), is_unwanted), end());
        close_up();
    }
    void clear() {
        items_.clear();
        gone_ = 0;
    }

private:
    /// Only once half have gone, so that it costs at most one move for each.
    void close_up() {
        if (gone_ >= size()) {
            items_.erase(items_.begin(), begin());
            gone_ = 0;
        }
    }

    std::vector<T> items_;
    /// How many at the front of `items_` have been popped.
    std::size_t gone_ = 0;
};

} // namespace rdmalab::sim
