#pragma once

// The pieces of the views of a fabric.

#include "gui/panels/panels.hpp"
#include "views/drawing/plot.hpp"
#include "views/panels/map/map_marks.hpp"

namespace rdmalab::gui {

using views::Explorer;
using views::LinkId;
using views::Walkthrough;
using views::Workspace;

inline constexpr float list_pitch = 20;
inline constexpr Pen faint_pen{Face::Small, colour::faint_ink};

/// Cut off the left of the row.
void draw_workspace_tabs(Frame& frame, Walkthrough& walk, Rect& row);
void draw_map(Frame& frame, Walkthrough& walk, const views::MapMarks& marks, Rect box);
void draw_aligned_headers(Frame& frame, const Walkthrough& walk, Rect& page);
/// Without its title.
void draw_measurements(Canvas& canvas, const views::Plot& plot, Rect box);
/// Whose traffic the plots show.
std::vector<fabric::PortRef> selected_ports(const views::MapSelection& selection,
                                            const views::Cabling& cabling);
void draw_plots(Frame& frame, Walkthrough& walk, Rect box);

/// Each fills a card from its title down.
void draw_node_panel(Frame& frame, Walkthrough& walk, NodeId node, Rect box);
void draw_link_panel(Frame& frame, Walkthrough& walk, LinkId link, Rect box);
void draw_overview(Frame& frame, Walkthrough& walk, Rect box);
/// With a button that ends the selection.
void draw_selection_title(Frame& frame, Rect& box, std::string_view title);
/// The queue and the credits of each lane that these output ports have used.
void draw_buffers(Frame& frame, Walkthrough& walk, Rect& page,
                  std::span<const fabric::PortRef> ports);

std::string node_hint(const Frame& frame, const Walkthrough& walk, NodeId node);
std::string link_hint(const Frame& frame, const Walkthrough& walk, LinkId link);

} // namespace rdmalab::gui
