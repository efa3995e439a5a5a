#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace rdmalab {

/// Config is for what the user has chosen, and State for what the user has done.
enum class UserFolder { Config, State };

/// rdmalab's folder of that kind, by the XDG base directory specification. It may not exist yet.
/// Nothing for a user who has no home.
std::optional<std::filesystem::path> user_folder(UserFolder kind);

/// With the user's home for a leading "~" or "~/", in a path that no shell has seen.
std::filesystem::path expand_home(std::string_view typed);

} // namespace rdmalab
