#pragma once

#include "lessons/run.hpp"
#include "views/drawing/plot.hpp"

namespace rdmalab::views {

/// These columns of a step's table against its first: lines if that holds rising numbers, and
/// otherwise bars. Cells that are no numbers are left out; with none left, there is no plot.
std::optional<Plot> plot_table(const lessons::Table& table, const std::vector<std::string>& columns,
                               const lessons::Lesson& lesson, Language language);

/// A line for each, of the data delivered against time.
Plot plot_deliveries(const std::vector<lessons::Delivery>& deliveries,
                     const lessons::Lesson& lesson, Language language);

} // namespace rdmalab::views
