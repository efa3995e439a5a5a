#include "core/trace/trace_lines.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

#include <fmt/core.h>

#include <array>
#include <sstream>

namespace rdmalab::trace {
namespace {

void check_trace_size(std::size_t bytes, std::string_view file) {
    if (bytes > limits::trace_bytes) {
        throw InputError(file, fmt::format("the trace is larger than the limit of {} GiB",
                                           limits::trace_bytes >> 30U));
    }
}

/// A file that an editor has saved anew is read whole, like any other text.
std::unique_ptr<std::istream> open_as_text(const std::filesystem::path& path) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored)) {
        check_trace_size(std::filesystem::file_size(path, ignored), path.string());
        auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
        if (file->get() == '{' && file->peek() == '"' && file->unget()) {
            return file;
        }
    } else if (std::filesystem::is_fifo(path, ignored)) {
        return std::make_unique<std::ifstream>(path, std::ios::binary);
    }
    return std::make_unique<std::istringstream>(read_text_file(path));
}

} // namespace

TraceLines::TraceLines(const std::filesystem::path& path)
    : file_(path.string()), stream_(open_as_text(path)) {}

std::string_view TraceLines::next() {
    while (read_line()) {
        ++number_;
        if (!trim(line_).empty()) {
            return line_;
        }
    }
    return {};
}

/// std::getline would take a line of any length.
bool TraceLines::read_line() {
    line_.clear();
    const std::size_t start = bytes_;
    std::array<char, 4096> part; // NOLINT(*-member-init): clearing it for each line is slow.
    for (bool goes_on = true; goes_on;) {
        stream_->getline(part.data(), part.size());
        const auto count = static_cast<std::size_t>(stream_->gcount());
        const std::size_t kept = stream_->good() ? count - 1 : count;
        if (line_.size() + kept > limits::file_bytes) {
            throw InputError(fmt::format("{}:{}", file_, number_ + 1),
                             fmt::format("the line is longer than the limit of {} MiB",
                                         limits::file_bytes >> 20U));
        }
        line_.append(part.data(), kept);
        check_trace_size(bytes_ += count, file_);
        goes_on = stream_->rdstate() == std::ios::failbit && count > 0;
        if (goes_on) {
            stream_->clear();
        }
    }
    return bytes_ > start;
}

} // namespace rdmalab::trace
