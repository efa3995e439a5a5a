#pragma once

// From options and the environment to what the other layers take. All throw InputError.

#include "cli/arguments.hpp"
#include "gui/gui.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::cli {

/// For standard output.
views::ScreenOptions screen_options(const Arguments& arguments);
lessons::RunSettings run_settings(const Arguments& arguments);
gui::Options gui_options(const Arguments& arguments);

/// Refuses files that could not be written, so that no run is wasted on them.
void check_outputs(const Arguments& arguments);

} // namespace rdmalab::cli
