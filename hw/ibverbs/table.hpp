#pragma once

#include "hw/ibverbs/convert.hpp"

#include <map>
#include <mutex>

namespace rdmalab::hw::ibverbs {

/// Owns libibverbs' objects of one kind, by their numbers. Safe from several threads.
template <class T>
class Table {
public:
    explicit Table(int (*destroyer)(T*)) : destroy_(destroyer) {}
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() {
        for (const auto& [number, object] : objects_) {
            destroy_(object);
        }
    }

    void add(std::uint32_t number, T* object) {
        const std::scoped_lock lock(mutex_);
        objects_[number] = object;
    }

    /// For a number that a program may have made up.
    T* find(std::uint32_t number) const {
        const std::scoped_lock lock(mutex_);
        const auto found = objects_.find(number);
        return found == objects_.end() ? nullptr : found->second;
    }

    /// For a number that a handle vouches for.
    template <class Id>
    T* operator[](Id id) const {
        const std::scoped_lock lock(mutex_);
        return objects_.at(id.value);
    }

    /// 0 if it is gone.
    std::uint32_t number_of(const T* wanted) const {
        const std::scoped_lock lock(mutex_);
        for (const auto& [number, object] : objects_) {
            if (object == wanted) {
                return number;
            }
        }
        return 0;
    }

    Errno destroy(std::uint32_t number) {
        T* const object = find(number);
        const Errno error = object == nullptr ? Errno::Invalid : error_from(destroy_(object));
        // The device may give the number to another thread's new object at once.
        const std::scoped_lock lock(mutex_);
        if (const auto entry = objects_.find(number);
            error == Errno::Ok && entry != objects_.end() && entry->second == object) {
            objects_.erase(entry);
        }
        return error;
    }

private:
    int (*destroy_)(T*);
    std::map<std::uint32_t, T*> objects_;
    mutable std::mutex mutex_;
};

} // namespace rdmalab::hw::ibverbs
