#include "core/base/files.hpp"

#include "core/base/errors.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace rdmalab {
namespace {

namespace fs = std::filesystem;

/// Suggests the nearest entry for the first part of the path that does not exist.
std::string why_missing(fs::path path) {
    std::error_code ignored;
    while (path.has_parent_path() && !fs::exists(path.parent_path(), ignored)) {
        path = path.parent_path();
    }
    std::vector<std::string> siblings;
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        siblings.push_back(entry.path().filename());
    }
    std::ranges::sort(siblings);
    if (siblings.empty()) {
        return "no such file";
    }
    path.replace_filename(nearest(path.filename().string(), siblings));
    return fmt::format("no such file; the nearest name is '{}'", path.string());
}

std::string from_utf16(std::string raw, const fs::path& path) {
    std::string text(raw.size() / 2 * 3, '\0');
    char* in = raw.data();
    char* out = text.data();
    std::size_t in_left = raw.size();
    std::size_t out_left = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    if (in_left != 0) {
        throw InputError(path.string(),
                         fmt::format("byte {} is not valid UTF-16", raw.size() - in_left));
    }
    text.resize(text.size() - out_left);
    return text;
}

std::string with_unix_line_ends(std::string text) {
    std::size_t kept = std::min(text.find('\r'), text.size());
    char previous = 0;
    for (const char c : std::string_view(text).substr(kept)) {
        if (std::exchange(previous, c) != '\r' || c != '\n') {
            text[kept++] = c == '\r' ? '\n' : c;
        }
    }
    text.resize(kept);
    return text;
}

} // namespace

std::string read_text_file(const fs::path& path, std::size_t most_bytes) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
        throw InputError(path.string(), "this is a folder, not a file");
    }
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw InputError(path.string(), errno == ENOENT ? why_missing(path)
                                                        : std::generic_category().message(errno));
    }
    const auto check_size = [&](std::uintmax_t bytes) {
        if (bytes > most_bytes) {
            throw InputError(
                path.string(),
                fmt::format("the file is larger than the limit of {} MiB", most_bytes >> 20U));
        }
    };
    std::string raw;
    std::error_code is_no_regular_file;
    if (const auto size = fs::file_size(path, is_no_regular_file); !is_no_regular_file) {
        check_size(size);
        raw.reserve(size);
    }
    std::array<char, 65536> block{};
    while (file.read(block.data(), block.size()) || file.gcount() > 0) {
        check_size(raw.size() + file.gcount());
        raw.append(block.data(), file.gcount());
    }
    if (file.bad()) {
        throw InputError(path.string(), std::generic_category().message(errno));
    }
    if (raw.starts_with("\xff\xfe") || raw.starts_with("\xfe\xff")) {
        raw = from_utf16(std::move(raw), path);
    } else if (raw.size() > 1 && (raw[0] == 0) != (raw[1] == 0)) {
        throw InputError(path.string(),
                         "this is no text, or UTF-16 without a BOM; save it as UTF-8");
    }
    constexpr std::string_view bom = "\xef\xbb\xbf";
    raw.erase(0, raw.starts_with(bom) ? bom.size() : 0);
    return with_unix_line_ends(std::move(raw));
}

} // namespace rdmalab
