#pragma once

#include "cli/command.hpp"
#include "lessons/format/problems.hpp"

namespace rdmalab::cli {

/// The rest of the group "lesson".
std::vector<Command> author_commands();

/// A misspelt finding never occurs, so a check that there is none would pass for ever. Only the
/// views know which there are.
void check_finding_names(const lessons::Lesson& lesson, lessons::Problems& problems);
json::Value report_of(const lessons::Problems& problems);

} // namespace rdmalab::cli
