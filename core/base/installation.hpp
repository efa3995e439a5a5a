#pragma once

// Where rdmalab's own files are, whether it is installed or runs where it was built.

#include <filesystem>
#include <string>
#include <string_view>

namespace rdmalab {

/// The running program.
std::filesystem::path own_program();

/// A program or library that comes with rdmalab: the installed one, or else the one that the build
/// left at `built`. Throws MissingFacility, which says that `user` needs it.
std::filesystem::path find_companion(const std::filesystem::path& built, std::string_view user);

/// Likewise, a folder of data.
std::filesystem::path find_data(const std::filesystem::path& built, std::string_view user);

/// `path`, as in PATH, followed by where opensm and the diagnostics may be: Debian keeps them off
/// an ordinary user's PATH, and ./start unpacks opensm beside the program.
std::string with_tool_folders(std::string_view path);

} // namespace rdmalab
