#pragma once

#include "core/base/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmalab {

constexpr Time deadline_after(Time now, Duration timeout) {
    return timeout > forever - now ? forever : now + timeout;
}

/// A number and a unit from ps to s, as "1.5us" or "10 ms".
std::optional<Duration> parse_duration(std::string_view text);

/// A count of bytes, as "4096", "64KiB" or "1 MB".
std::optional<std::uint64_t> parse_size(std::string_view text);

} // namespace rdmalab
