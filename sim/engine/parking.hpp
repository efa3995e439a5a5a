#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace rdmalab::sim {

/// Holds values for events, which have room only for a number.
template <class T>
class Parking {
public:
    std::uint32_t put(T value) {
        if (free_.empty()) {
            free_.push_back(static_cast<std::uint32_t>(places_.size()));
            places_.emplace_back();
        }
        const std::uint32_t place = free_.back();
        free_.pop_back();
        places_[place] = std::move(value);
        return place;
    }

    T& operator[](std::uint32_t place) { return places_[place]; }

    T take(std::uint32_t place) {
        free_.push_back(place);
        return std::move(places_[place]);
    }

private:
    std::vector<T> places_;
    std::vector<std::uint32_t> free_;
};

} // namespace rdmalab::sim
