#pragma once

#include "core/base/units.hpp"

namespace rdmalab {

/// As `rnr_retry`: try again without end.
inline constexpr std::uint8_t retry_for_ever = 7;

/// What a QP's `timeout` of 0 to 31 stands for: 4.096 us times 2 to that power. 0 means forever.
Duration ack_timeout(std::uint8_t code);

/// What a `min_rnr_timer` of 0 to 31 stands for. 0 is the longest, 655.36 ms.
Duration rnr_delay(std::uint8_t code);

} // namespace rdmalab
