#pragma once

#include "sim/engine/prefetch.hpp"
#include "sim/engine/random.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace rdmalab::sim {

/// What a switch looks up for every frame: a flat hash table by MAC or IP address. No address is 0.
template <class Value>
class AddressTable {
public:
    const Value* find(std::uint64_t address) const {
        const Slot& slot = slots_[place_of(address)];
        return slot.address != 0 ? &slot.value : nullptr;
    }
    void prefetch_for(std::uint64_t address) const { prefetch(&slots_[home_of(address)]); }

    /// Adds the address if it is new. That may move the other values.
    Value& operator[](std::uint64_t address) {
        if (Slot& known = slots_[place_of(address)]; known.address != 0) {
            return known.value;
        }
        if (2 * ++count_ > slots_.size()) {
            for (Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
                if (old.address != 0) {
                    slots_[place_of(old.address)] = std::move(old);
                }
            }
        }
        Slot& slot = slots_[place_of(address)];
        slot.address = address;
        return slot.value;
    }

    template <class Action>
    void for_each(Action action) {
        for (Slot& slot : slots_) {
            if (slot.address != 0) {
                action(slot.value);
            }
        }
    }

private:
    struct Slot {
        std::uint64_t address = 0;
        Value value{};
    };

    std::size_t home_of(std::uint64_t address) const {
        return scrambled(address) & (slots_.size() - 1);
    }

    std::size_t place_of(std::uint64_t address) const {
        std::size_t place = home_of(address);
        while (slots_[place].address != 0 && slots_[place].address != address) {
            place = (place + 1) & (slots_.size() - 1);
        }
        return place;
    }

    /// A power of two, and at most half full.
    std::vector<Slot> slots_ = std::vector<Slot>(2);
    std::size_t count_ = 0;
};

} // namespace rdmalab::sim
