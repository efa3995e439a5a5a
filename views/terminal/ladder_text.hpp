#pragma once

#include "views/story/ladder.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

inline constexpr std::size_t usual_ladder_head = 16;

/// Rows that repeat are folded, and a long ladder loses its middle, from row `head` on. Times count
/// from `origin`.
void draw_ladder(Screen& screen, const Ladder& ladder, Time origin,
                 std::size_t head = usual_ladder_head);

/// "+1.234 us", in a column of fixed width. What came before the origin has only a dash.
Piece time_stamp(Time time, Time origin);

} // namespace rdmalab::views
