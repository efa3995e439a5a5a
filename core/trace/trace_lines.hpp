#pragma once

#include <filesystem>
#include <istream>
#include <memory>

namespace rdmalab::trace {

/// A trace file a line at a time, since its text is larger than its events. It keeps to the limits
/// on the size of the file and of a line. Throws InputError.
class TraceLines {
public:
    explicit TraceLines(const std::filesystem::path& path);

    /// The next that is not blank; empty at the end. It lasts until the next call.
    std::string_view next();
    /// Of that line.
    std::size_t number() const { return number_; }
    bool is_last() { return (*stream_ >> std::ws).eof(); }

private:
    bool read_line();

    std::string file_;
    std::unique_ptr<std::istream> stream_;
    std::string line_;
    std::size_t number_ = 0;
    std::size_t bytes_ = 0;
};

} // namespace rdmalab::trace
