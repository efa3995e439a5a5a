#pragma once

#include "gui/fabric/map_style.hpp"

namespace rdmalab::gui {

/// What all layers of the map are drawn from, in one frame.
struct MapScene {
    Frame& frame;
    Canvas& canvas;
    const Walkthrough& walk;
    const Explorer& explorer;
    Workspace workspace;
    const views::MapMarks& marks;
    const views::MapLayout& layout;
    /// The part of the screen that the map shows in.
    Rect view;
    /// Where the map's top left corner is on the screen.
    Point origin;

    /// Where a box of the layout is on the screen.
    Rect placed(Rect box) const {
        return {box.x + origin.x, box.y + origin.y, box.width, box.height};
    }
    bool is_in_view(Rect box) const {
        return view.contains({box.x, box.y}) && view.contains({box.right(), box.bottom()});
    }
};

} // namespace rdmalab::gui
