// fuzzer                        lists the targets
// fuzzer TARGET --seed FOLDER   writes its seeds there
// fuzzer TARGET ARGS...         runs libFuzzer on it

#include "tests/fuzz/mutator.hpp"
#include "tests/fuzz/targets.hpp"

#include <fstream>
#include <iostream>

namespace {

using rdmalab::fuzz::Target;

const Target* chosen = nullptr;
std::optional<rdmalab::fuzz::Mutator> mutator;

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
    return {reinterpret_cast<const char*>(data), size};
}

/// Returns an exit status, unless there is fuzzing to do.
std::optional<int> begin_with(const std::vector<std::string>& words) {
    for (const Target& target : rdmalab::fuzz::all_targets()) {
        if (words.empty()) {
            std::cout << target.name << '\n';
        } else if (target.name == words[0]) {
            chosen = &target;
        }
    }
    if (words.empty()) {
        return 0;
    }
    if (chosen == nullptr) {
        std::cerr << "there is no target " << words[0] << '\n';
        return 2;
    }
    const rdmalab::fuzz::Inputs seeds = chosen->seeds();
    if (words.size() == 3 && words[1] == "--seed") {
        for (std::size_t at = 0; at < seeds.size(); ++at) {
            std::ofstream(words[2] + "/seed-" + std::to_string(at), std::ios::binary) << seeds[at];
        }
        return 0;
    }
    mutator.emplace(chosen->form, seeds);
    return std::nullopt;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(int* argc, char*** argv) {
    if (const auto status = begin_with({*argv + 1, *argv + *argc})) {
        std::exit(*status);
    }
    (*argv)[1] = (*argv)[0];
    --*argc;
    ++*argv;
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->takes(as_text(data, size));
    return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
    if (seed % 4 == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    return mutator->mutated(as_text(data, size), seed).copy(reinterpret_cast<char*>(data), room);
}
}
// NOLINTEND(readability-identifier-naming)
