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

/// A file that appears under its name only when whole. Throws InputError if it cannot be written.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    std::ostream& stream() { return stream_; }
    void commit();

private:
    std::filesystem::path path_;
    std::filesystem::path draft_; ///< Empty when writing straight to a pipe or a device.
    std::ofstream stream_;
};

} // namespace rdmalab
