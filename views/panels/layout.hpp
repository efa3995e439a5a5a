#pragma once

#include "views/panels/geometry.hpp"

namespace rdmalab::views {

inline constexpr float panel_gap = 8;

/// Where each panel goes. One that is not shown has no width.
struct ScreenLayout {
    Rect header{};
    Rect lesson{};
    Rect fabric{};
    Rect hosts{};
    Rect ladder{};
    Rect details{};
    Rect transport{};
};

/// Pixels to a point. A larger window is spent partly on larger text, and partly on more of it.
float scale_for(int width, int height);

struct LayoutNeeds {
    /// The most nodes that the fabric has above one another.
    std::size_t fabric_rows = 1;
    /// The ladder and the details take the room of the fabric and the hosts.
    bool packets_enlarged = false;
};

ScreenLayout lay_out(Rect screen, LayoutNeeds needs);

} // namespace rdmalab::views
