#include "sim/engine/fifo.hpp"
#include "sim/engine/random.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>

namespace rdmalab::sim {

TEST_CASE("a Fifo holds what a deque would, through any changes") {
    Random dice(1, 0);
    Fifo<int> fifo;
    std::deque<int> model;
    for (int step = 0; step < 3000; ++step) {
        const std::uint32_t choice = dice.below(100);
        const std::uint32_t place = dice.below(static_cast<std::uint32_t>(model.size()) + 1);
        if (choice < 55 || model.empty()) {
            fifo.push_back(step);
            model.push_back(step);
        } else if (choice < 93) {
            REQUIRE(fifo.front() == model.front());
            fifo.pop_front();
            model.pop_front();
        } else if (choice < 97) {
            fifo.insert(fifo.begin() + place, step);
            model.insert(model.begin() + place, step);
        } else if (choice < 99) {
            const auto is_even = [](int item) { return item % 2 == 0; };
            fifo.erase_if(is_even);
            std::erase_if(model, is_even);
        } else {
            fifo.keep_first(place);
            model.resize(place);
        }
        REQUIRE(fifo.empty() == model.empty());
        REQUIRE(fifo.size() == model.size());
        REQUIRE(std::ranges::equal(fifo, model));
    }
}

} // namespace rdmalab::sim
