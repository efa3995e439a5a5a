#pragma once

// One view at a time: for a lecture, and for text that is too large for all the panels at once.

#include "gui/panels/panels.hpp"

namespace rdmalab::gui {

/// One of the things that can fill the screen.
struct View {
    /// As --view takes it.
    std::string name{};
    views::Pane pane{};
    std::optional<views::Workspace> workspace{};
    std::optional<DetailsTab> tab{};
};

std::vector<View> views_of(const views::Walkthrough& walk);
std::string title_of(const Frame& frame, const View& view);
bool is_shown(const View& view, Session& session);
void show_view(const View& view, Session& session);
/// Throws InputError.
void show_view_named(const std::string& name, Session& session);

/// Says whether the command means something else while one view is shown, and has done that.
bool perform_in_one_view(Command command, Session& session);

/// In place of the header.
void draw_presenter_bar(Frame& frame, Rect box);
void draw_pane_tabs(Frame& frame, Rect row);

} // namespace rdmalab::gui
