#pragma once

// The views that a lesson's step may ask for, as text.

#include "lessons/run.hpp"
#include "views/panels/fabric/fabric_state.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

/// What is plugged into each switch, if they are few.
void show_cabling(Screen& screen, const Cabling& cabling);

/// As the step left the fabric. Anything but a plot.
void show_view(Screen& screen, const FabricHistory& history, const lessons::View& view,
               const lessons::StepResult& step);

/// A bar for each row and each of `columns`. `worded` is `table` with the lesson's labels.
void show_bars(Screen& screen, const lessons::Table& table, const lessons::Table& worded,
               const std::vector<std::string>& columns);

} // namespace rdmalab::views
