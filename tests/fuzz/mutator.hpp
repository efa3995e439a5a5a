#pragma once

#include "tests/fuzz/targets.hpp"

#include <random>

namespace rdmalab::fuzz {

/// Changes an input and keeps its syntax, where libFuzzer's own changes would mostly break that.
/// Its dictionary is the words of the seeds, and tests/fuzz/extremes.txt.
class Mutator {
public:
    Mutator(Target::Form form, const Inputs& seeds);

    std::string mutated(std::string_view input, unsigned seed);

private:
    std::size_t below(std::size_t bound) { return random_() % std::max<std::size_t>(bound, 1); }
    void change_word(std::string& text);
    void move_part(std::string& text, char separator);
    void change_field(std::string& bytes);

    Target::Form form_;
    std::vector<std::string> words_;
    std::vector<std::string> extremes_;
    std::mt19937 random_;
};

} // namespace rdmalab::fuzz
