#pragma once

#include "core/base/json.hpp"

namespace rdmalab::views {

/// A line of headings, from the keys of the first of `records`, and a line for each. All must be
/// objects with the same keys. Null is an empty cell. Text that a spreadsheet would run as a
/// formula gets an apostrophe before it.
std::string to_csv(const json::Array& records);

} // namespace rdmalab::views
