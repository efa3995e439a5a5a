#include "core/base/installation.hpp"

#include "core/base/errors.hpp"

#include <fmt/core.h>

namespace rdmalab {
namespace {

std::filesystem::path installed_or_built(const std::filesystem::path& installed_folder,
                                         const std::filesystem::path& built,
                                         std::string_view user) {
    const auto programs = own_program().parent_path();
    const auto installed = (programs / installed_folder / built.filename()).lexically_normal();
    for (const auto& candidate : {installed, built}) {
        if (std::error_code unreadable; exists(candidate, unreadable)) {
            return candidate;
        }
    }
    throw MissingFacility(fmt::format(
        "{} needs {}, which is missing; build or install rdmalab again", user, installed.string()));
}

} // namespace

std::filesystem::path own_program() {
    std::error_code unreadable;
    return std::filesystem::read_symlink("/proc/self/exe", unreadable);
}

std::filesystem::path find_companion(const std::filesystem::path& built, std::string_view user) {
    return installed_or_built(RDMALAB_LIBEXEC, built, user);
}

std::filesystem::path find_data(const std::filesystem::path& built, std::string_view user) {
    return installed_or_built(RDMALAB_DATA, built, user);
}

std::string with_tool_folders(std::string_view path) {
    return fmt::format("{}{}/usr/sbin:/sbin:{}", path, path.empty() ? "" : ":",
                       (own_program().parent_path() / "tools").string());
}

} // namespace rdmalab
