#pragma once

// Dark ink on paper, which survives a projector. The hues stay apart for colour-blind viewers.

#include "views/panels/tone.hpp"

namespace rdmalab::gui {

using views::Tone;

struct Colour {
    std::uint32_t rgb = 0;
    std::uint8_t alpha = 0xff;
};

namespace colour {
inline constexpr Colour desk{0xe9ecf1};
inline constexpr Colour paper{0xffffff};
inline constexpr Colour shade{0xf3f5f8};
inline constexpr Colour rule{0xd5dae3};
inline constexpr Colour wire{0xa3adbd};
inline constexpr Colour ink{0x1b2433};
inline constexpr Colour faint_ink{0x5f6b7e};
inline constexpr Colour night{0x182236};
inline constexpr Colour dusk{0x2c3a55};
inline constexpr Colour night_ink{0xe8edf6};
inline constexpr Colour faint_night_ink{0x9fadc6};
inline constexpr Colour night_accent{0x8ec2ff};
inline constexpr Colour veil{0x182236, 0x99};
inline constexpr Colour spotlight{0xfff8e1};
inline constexpr Colour amber{0xf0a81e};
} // namespace colour

/// For text and lines, and as the ground of white text.
constexpr Colour strong(Tone tone) {
    switch (tone) {
    case Tone::Muted: return colour::faint_ink;
    case Tone::Accent: return {0x1660c4};
    case Tone::Busy: return {0x9a5b00};
    case Tone::Good: return {0x0a7a5c};
    case Tone::Bad: return {0xc5321b};
    case Tone::Control: return {0x7546b8};
    case Tone::Plain: break;
    }
    return colour::ink;
}

/// As the ground of text in the strong colour.
constexpr Colour tint(Tone tone) {
    switch (tone) {
    case Tone::Accent: return {0xe2eefe};
    case Tone::Busy: return {0xffe7b3};
    case Tone::Good: return {0xdcf4ea};
    case Tone::Bad: return {0xfde6e1};
    case Tone::Control: return {0xefe7fb};
    default: return {0xeef1f5};
    }
}

enum class Face : std::uint8_t { Small, Label, Body, Strong, Italic, Title, Code, SmallCode };

constexpr float line_height(Face face) {
    switch (face) {
    case Face::Small:
    case Face::Label: return 17;
    case Face::SmallCode: return 16;
    case Face::Title: return 24;
    default: return 21;
    }
}

} // namespace rdmalab::gui
