#pragma once

// The tables of docs/figures.md, in Markdown. Each runs the benchmarks that it shows.

#include "bench/calibration/readings.hpp"

namespace rdmalab::calibration {

/// How a table marks a target that the model does not meet.
inline constexpr std::string_view missed = "**missed**";

std::string table_of_targets(const std::vector<Reading>& readings);
/// What the sweeps of the targets must look like.
std::string table_of_shapes(const std::vector<Reading>& readings);
std::string table_of_others(const std::vector<Reading>& readings);
std::string table_of_sweeps(const std::vector<Reading>& readings);

} // namespace rdmalab::calibration
