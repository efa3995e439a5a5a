#pragma once

// A lesson's files on disk.

#include <filesystem>
#include <map>

namespace rdmalab::lessons {

class Problems;

/// The text of files by their names.
using Files = std::map<std::string, std::string>;

/// Whether the file has that name in any letter case, perhaps with the ".txt" that Notepad adds.
bool is_saved_as(const std::filesystem::path& file, std::string_view name);

/// lesson.json, its prose and exercise.json, and each file of the folder that these name. Throws
/// InputError only if lesson.json cannot be read.
Files read_lesson_files(const std::filesystem::path& folder, Problems& problems);

/// Makes the folder if need be. No file takes its name until all are written. Throws InputError.
void write_files(const std::filesystem::path& folder, const Files& files);

} // namespace rdmalab::lessons
