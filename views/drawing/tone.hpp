#pragma once

#include <cstdint>

namespace rdmalab::views {

/// What a colour is to say. Whoever draws chooses the colours, and always adds words.
enum class Tone : std::uint8_t { Plain, Muted, Accent, Busy, Good, Bad, Control };

} // namespace rdmalab::views
