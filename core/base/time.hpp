#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace rdmalab {

using namespace std::chrono_literals;

/// Whole picoseconds: a byte on the fastest link still takes several, and 64 bits hold 106 days.
using Duration = std::chrono::duration<std::int64_t, std::pico>;

/// A moment, as the time since its run began.
using Time = Duration;

/// As a timeout or a deadline: none.
inline constexpr Duration forever = Duration::max();

/// Four significant digits in the unit that suits, as "1.234 us".
std::string to_text(Duration duration);

class DataRate {
public:
    static constexpr DataRate from_gbps(double gbps) { return DataRate(gbps); }

    constexpr double gbps() const { return gbps_; }

    /// How long `bytes` take to pass, to the nearest picosecond.
    constexpr Duration time_for(std::uint64_t bytes) const {
        return Duration{
            static_cast<std::int64_t>((bytes * scaled_ps_per_byte_ + scale / 2) / scale)};
    }

private:
    // Fixed point, so that no packet pays for a division and no result depends on rounding modes.
    static constexpr std::uint64_t scale = 1U << 16U;

    explicit constexpr DataRate(double gbps)
        : gbps_(gbps), scaled_ps_per_byte_(static_cast<std::uint64_t>(8000.0 * scale / gbps)) {}

    double gbps_;
    std::uint64_t scaled_ps_per_byte_;
};

} // namespace rdmalab
