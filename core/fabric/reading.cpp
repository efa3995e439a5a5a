#include "core/fabric/reading.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"

#include <fmt/core.h>

namespace rdmalab::fabric {

bool Reading::has_file(const std::filesystem::path& path) const {
    std::error_code ignored;
    return find_file ? find_file(path) != nullptr : std::filesystem::exists(path, ignored);
}

std::string Reading::read_file(const std::filesystem::path& path) const {
    if (!find_file) {
        return read_text_file(path);
    }
    if (const std::string* text = find_file(path)) {
        return *text;
    }
    throw InputError("", fmt::format("the lesson's own folder has no file '{}'", path.string()));
}

void add_warning(std::vector<std::string>& warnings, std::string_view place,
                 std::string_view oddity) {
    constexpr std::size_t most_warnings = 50;
    if (warnings.size() <= most_warnings) {
        warnings.push_back(
            fmt::format("{}: {}", place,
                        warnings.size() < most_warnings ? oddity : "more warnings are left out"));
    }
}

} // namespace rdmalab::fabric
