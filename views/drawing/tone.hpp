#pragma once

#include <cstdint>
#include <string>

namespace rdmalab::views {

/// What a colour is to say. Whoever draws chooses the colours, and always adds words.
enum class Tone : std::uint8_t { Plain, Muted, Accent, Busy, Good, Bad, Control };

/// A few words, and the sentence that explains them.
struct Chip {
    std::string text{};
    Tone tone = Tone::Plain;
    std::string hint{};
};

} // namespace rdmalab::views
