#pragma once

// What an author begins with.

#include "core/base/json.hpp"

#include <filesystem>

namespace rdmalab::lessons {

/// A JSON Schema (draft 7) of lesson.json, for editors.
json::Value lesson_schema();

/// Writes a small lesson in both languages, and the schema beside it. Returns the files. Throws
/// InputError, having written nothing, if the folder has any of them.
std::vector<std::filesystem::path> write_starter(const std::filesystem::path& folder);

} // namespace rdmalab::lessons
