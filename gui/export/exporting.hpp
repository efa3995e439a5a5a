#pragma once

// Saving what the window shows.

#include "gui/panels/panels.hpp"

namespace rdmalab::gui {

struct Exportable {
    std::string label{};
    /// The last word of its file's name.
    std::string name{};
    /// Makes the SVG. Empty for the screen, which only the window can photograph.
    std::function<std::string(Session&)> svg{};
};

/// All that can be saved at the cursor. The screen is the first.
std::vector<Exportable> exportables(Session& session);
void draw_export_menu(Frame& frame, Rect screen);
/// Says whether the key was one for the menu.
bool press_in_export_menu(Key key, Session& session);
/// The window's answer to `Exporting::wants_screen`.
void save_screen(Session& session, std::string_view png);

} // namespace rdmalab::gui
