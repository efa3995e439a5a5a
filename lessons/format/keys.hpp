#pragma once

// The keys of lesson.json. The reader refuses any other, and the schema is made from these.

#include "lessons/lesson.hpp"

#include <filesystem>

namespace rdmalab::lessons {

inline constexpr std::uint64_t format_version = 1;

std::vector<std::string> keys_of_lesson();
std::vector<std::string> keys_of_scenario();
std::vector<std::string> keys_of_view();
std::vector<std::string> keys_of_watch();
std::vector<std::string> keys_allowed_in(const Step& step);
/// By the key that says what a check looks at.
std::map<std::string, std::vector<std::string>> keys_of_checks();
/// What `where` may name, by the name of the event.
const std::map<std::string, std::vector<std::string>>& fields_of_events();

/// A JSON Schema (draft 7), for editors.
json::Value lesson_schema();

/// Writes a small lesson in both languages, and the schema beside it. Returns the files. Throws
/// InputError, having written nothing, if the folder has any of them.
std::vector<std::filesystem::path> write_starter(const std::filesystem::path& folder);

} // namespace rdmalab::lessons
