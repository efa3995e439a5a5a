#pragma once

#include "views/drawing/palette.hpp"

namespace rdmalab::gui {

namespace colour = views::colour;
using views::Colour;
using views::Theme;
using views::Tone;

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
