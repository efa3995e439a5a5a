#pragma once

#include "core/base/limits.hpp"

#include <filesystem>
#include <fstream>
#include <string>

namespace rdmalab {

/// A text file as UTF-8 with LF line ends, whether it was saved with a BOM, as UTF-16 or with
/// CRLF. Throws InputError, which names the nearest file in that folder if this one is missing.
std::string read_text_file(const std::filesystem::path& path,
                           std::size_t most_bytes = limits::file_bytes);

/// A file that appears under its name only when whole, and on the disk. One that it replaces hands
/// on its permissions, and a symbolic link to it stays. A pipe or a device is written directly.
/// Throws InputError if it cannot be written.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    std::ostream& stream() { return stream_; }
    void commit();

private:
    void open_draft();
    void discard_draft();
    [[noreturn]] void fail();

    std::filesystem::path path_;
    /// What `path_` leads to. Empty when writing directly.
    std::filesystem::path target_;
    int draft_ = -1;
    /// Empty while the draft has no name.
    std::filesystem::path draft_name_;
    std::ofstream stream_;
};

} // namespace rdmalab
