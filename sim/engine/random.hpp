#pragma once

#include <cstdint>

namespace rdmalab::sim {

/// Spreads the bits of a number over all 64, as SplitMix64 does.
constexpr std::uint64_t scrambled(std::uint64_t value) {
    value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
    return value ^ (value >> 31U);
}

/// SplitMix64. Each component has a stream of its own, so that a draw in one never shifts
/// another's. The standard distributions are avoided because libraries differ in their results.
class Random {
public:
    Random(std::uint64_t seed, std::uint64_t stream) : state_(seed) {
        state_ = next() ^ stream;
        state_ = next();
    }

    std::uint64_t next() { return scrambled(state_ += 0x9e3779b97f4a7c15); }

    std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(next() % bound); }
    bool chance(double probability) {
        return static_cast<double>(next() >> 11U) < probability * 0x1p53;
    }

private:
    std::uint64_t state_;
};

} // namespace rdmalab::sim
