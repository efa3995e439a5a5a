#include "core/base/user_folders.hpp"

#include <cstdlib>

namespace rdmalab {

std::optional<std::filesystem::path> user_folder(UserFolder kind) {
    // The specification has a relative path ignored.
    const auto named_by = [](const char* variable) -> std::optional<std::filesystem::path> {
        const char* value = std::getenv(variable);
        return value != nullptr && *value == '/' ? std::optional(value) : std::nullopt;
    };
    const bool is_config = kind == UserFolder::Config;
    if (const auto base = named_by(is_config ? "XDG_CONFIG_HOME" : "XDG_STATE_HOME")) {
        return *base / "rdmalab";
    }
    if (const auto home = named_by("HOME")) {
        return *home / (is_config ? ".config" : ".local/state") / "rdmalab";
    }
    return std::nullopt;
}

std::filesystem::path expand_home(std::string_view typed) {
    const char* home = std::getenv("HOME");
    if (home == nullptr || (typed != "~" && !typed.starts_with("~/"))) {
        return typed;
    }
    return std::string(home).append(typed.substr(1));
}

} // namespace rdmalab
