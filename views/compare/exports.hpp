#pragma once

// A comparison for a terminal, for programs and for slides.

#include "lessons/compare/compare.hpp"
#include "views/drawing/plot.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

void list_experiments(Screen& screen);
/// The workload, and unless it is to be brief all that is assumed; then the results and why.
void show_comparison(Screen& screen, const compare::Report& report, bool brief);

json::Value to_json(const compare::Report& report, Language language);
/// A line for each run.
std::string to_csv(const compare::Report& report);

Plot plot_of(const compare::Report& report, Language language);

} // namespace rdmalab::views
