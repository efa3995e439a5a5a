#pragma once

// Every colour, in both themes. Tests hold text to WCAG's contrast, and keep the tones and the
// series apart for viewers who lack any one kind of cone.

#include "core/base/names.hpp"
#include "views/drawing/tone.hpp"

namespace rdmalab::views {

enum class Theme : std::uint8_t { Light, Dark };
constexpr auto names(Theme /*tag*/) {
    using enum Theme;
    return std::to_array<Name<Theme>>({{Light, "light"}, {Dark, "dark"}});
}

/// It has a value for each theme, so only what paints it need know which one is in use.
class Colour {
public:
    constexpr Colour() = default;
    constexpr Colour(std::uint32_t light, std::uint32_t dark) : light_(light), dark_(dark) {}

    constexpr std::uint32_t rgb(Theme theme) const {
        return theme == Theme::Light ? light_ : dark_;
    }
    constexpr std::uint8_t alpha() const { return alpha_; }
    constexpr Colour faded(std::uint8_t opacity) const {
        Colour paler = *this;
        paler.alpha_ = opacity;
        return paler;
    }
    friend constexpr bool operator==(Colour, Colour) = default;

private:
    std::uint32_t light_ = 0;
    std::uint32_t dark_ = 0;
    std::uint8_t alpha_ = 0xff;
};

namespace colour {
inline constexpr Colour desk{0xe9ecf1, 0x0f131a};
/// Also the colour of text on `solid`, or on a strong tone.
inline constexpr Colour paper{0xffffff, 0x1a202b};
inline constexpr Colour shade{0xf3f5f8, 0x222a37};
inline constexpr Colour rule{0xd5dae3, 0x364153};
inline constexpr Colour wire{0x8994a6, 0x6b7890};
inline constexpr Colour solid{0x2c3a55, 0xb9c5da};
inline constexpr Colour ink{0x1b2433, 0xe6ebf3};
inline constexpr Colour faint_ink{0x5a6678, 0xa3afc2};
inline constexpr Colour veil = Colour{0x182236, 0x000000}.faded(0x99);
inline constexpr Colour spotlight{0xfff8e1, 0x332d1a};
inline constexpr Colour amber{0xe09600, 0xf0a81e};
inline constexpr Colour deadlock{0x8a0f7a, 0xf57ae4};

// The header, code and hints are dark in either theme.
inline constexpr Colour night{0x182236, 0x080b10};
inline constexpr Colour dusk{0x2c3a55, 0x2c3a55};
inline constexpr Colour night_ink{0xf2f5fa, 0xe6ebf3};
inline constexpr Colour faint_night_ink{0x9fadc6, 0x9fadc6};
inline constexpr Colour night_accent{0x8ec2ff, 0x8ec2ff};
inline constexpr Colour night_good{0x8fd9b9, 0x8fd9b9};
inline constexpr Colour night_busy{0xffc65c, 0xffc65c};
inline constexpr Colour night_bad{0xffa08f, 0xffa08f};
} // namespace colour

/// For text and lines, and as the ground of text in the paper's colour.
constexpr Colour strong(Tone tone) {
    switch (tone) {
    case Tone::Muted: return colour::faint_ink;
    case Tone::Accent: return {0x1660d4, 0x64a0f7};
    case Tone::Busy: return {0x946000, 0xffcf49};
    case Tone::Good: return {0x0a7a5c, 0x5adab1};
    case Tone::Bad: return {0xa01525, 0xfe7b60};
    case Tone::Control: return {0x5c2a8c, 0xdcb9f7};
    case Tone::Plain: break;
    }
    return colour::ink;
}

/// As the ground of text in the strong colour.
constexpr Colour tint(Tone tone) {
    switch (tone) {
    case Tone::Accent: return {0xe2eefe, 0x172d4d};
    case Tone::Busy: return {0xffeec6, 0x3f3212};
    case Tone::Good: return {0xdcf4ea, 0x12382f};
    case Tone::Bad: return {0xfde6e1, 0x44201e};
    case Tone::Control: return {0xefe7fb, 0x33264d};
    default: return {0xeef1f5, 0x2a3342};
    }
}

Colour blend(Colour from, Colour to, double share);
Colour series_colour(std::size_t index);
/// For a share from 0 to 1. The greater it is, the more it stands out from the paper.
Colour heat(double share);
/// For a node that is this many links from the subnet manager.
Colour ring_colour(std::size_t hops);

} // namespace rdmalab::views
