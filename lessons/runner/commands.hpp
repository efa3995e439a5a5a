#pragma once

// The `command` step: what a lesson would run, and whether it may.

#include "lessons/run.hpp"

namespace rdmalab::lessons {

/// Throws InputError unless the step's command can be shown exactly as it would run.
ShellCommand command_of(const Step& step, const Lesson& lesson);
/// Each once, in their order, and then those of its exercise.
std::vector<ShellCommand> commands_of(const Lesson& lesson);
/// As "h0$ ibping ‹stat.lid›", with "&" after a daemon.
std::string as_typed(const ShellCommand& command);

/// Whether the lesson is someone else's, and has a command that is not in `settings.agreed`.
bool needs_agreement(const Lesson& lesson, const RunSettings& settings);
/// Throws InputError if so.
void require_agreement(const Lesson& lesson, const RunSettings& settings);
/// Throws MissingFacility, which says what to install.
void require_programs(const Lesson& lesson, const RunSettings& settings);

/// Ours, and the folders of administrators' tools, which a user's PATH lacks.
std::string command_path();
/// Throws InputError unless it is printable ASCII. A control character could hide part of what is
/// shown, and a foreign letter pass for another.
const std::string& visible_text(const json::Value& value);
/// Whether no shell and no program would take it for more than one value.
bool is_plain_word(std::string_view text);

} // namespace rdmalab::lessons
