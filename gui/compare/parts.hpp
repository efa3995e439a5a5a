#pragma once

// The pieces of the view of a comparison.

#include "gui/compare/comparison.hpp"
#include "gui/panels/panels.hpp"
#include "views/drawing/plot.hpp"

namespace rdmalab::gui {

inline constexpr float lane_label_width = 150;

inline Colour colour_of(compare::Contender contender) {
    return views::series_colour(number_of(contender));
}

/// Has it done to the comparison once the frame is drawn.
void change_later(Frame& frame, std::function<void(Comparison&)> wish);
/// A button that shows the key which the command has in a comparison.
Button comparison_button(const Frame& frame, Command command, std::string label = {},
                         std::optional<Icon> sign = {});

/// The workload, and the parameters to change.
void draw_setup(Frame& frame, const Comparison& comparison, Rect box);
void draw_lanes(Frame& frame, const Comparison& comparison, Rect box);
/// Cut off the left of the lane. Returns the room under the contender's name.
Rect draw_lane_name(Frame& frame, compare::Contender contender, Rect& lane);
/// One lane's packet, with each layer where the other lanes have theirs, and room for every name.
void draw_header_names(Frame& frame, const Comparison& comparison, std::size_t lane, Rect strip);
void draw_headers(Frame& frame, const Comparison& comparison, Rect box);
void draw_results(Frame& frame, const Comparison& comparison, Rect& page);
void draw_assumptions(Frame& frame, const Comparison& comparison, Rect& page);
void draw_chart(Frame& frame, const Comparison& comparison, Rect box);

} // namespace rdmalab::gui
