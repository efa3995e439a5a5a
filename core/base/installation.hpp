#pragma once

// Where rdmalab's own files are, whether it is installed or runs where it was built.

#include <filesystem>
#include <string_view>

namespace rdmalab {

/// The running program.
std::filesystem::path own_program();

/// A program or library that comes with rdmalab: the installed one, or else the one that the build
/// left at `built`. Throws MissingFacility, which says that `user` needs it.
std::filesystem::path find_companion(const std::filesystem::path& built, std::string_view user);

/// Likewise, a folder of data.
std::filesystem::path find_data(const std::filesystem::path& built, std::string_view user);

} // namespace rdmalab
