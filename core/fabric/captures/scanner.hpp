#pragma once

#include "core/base/typed_text.hpp"
#include "core/fabric/captures/capture.hpp"

namespace rdmalab::fabric {

/// Takes a line of a capture apart from the left, ignoring blanks and letter case. What expects
/// something that is not there throws InputError.
class Scanner {
public:
    Scanner(const Capture& capture, std::size_t line, std::string_view text)
        : capture_(&capture), line_(line), rest_(trim(text)) {}

    std::size_t line() const { return line_; }
    std::string_view rest() const { return rest_; }
    bool at_digit() const { return rest_.find_first_of("0123456789") == 0; }
    bool at(std::string_view word) const;

    bool take(std::string_view word);
    void expect(std::string_view word);
    std::string_view word();
    /// What comes before `end`, which is taken too.
    std::string_view until(std::string_view end);
    /// Up to the last `end` in the line, since a description may hold some of its own.
    std::string_view until_last(std::string_view end);

    std::uint64_t number(std::string_view what, std::uint64_t least, std::uint64_t most);
    /// With or without "0x".
    std::uint64_t hexadecimal(std::string_view what, std::uint64_t most = UINT64_MAX);
    Guid guid() { return Guid{hexadecimal("a GUID")}; }
    PortNumber port();
    /// 0 for a port that no subnet manager has reached, which may also say 65535.
    Lid lid();

    [[noreturn]] void fail(std::string_view expected) const;

private:
    void skip(std::size_t count);
    std::string_view cut(std::size_t at, std::string_view end);
    std::uint64_t digits(std::string_view what, int base, std::uint64_t least, std::uint64_t most);

    const Capture* capture_;
    std::size_t line_;
    std::string_view rest_;
};

/// Gives `read` each line that says something. One for which that returns false gets a warning.
template <class Read>
void scan_lines(Capture& capture, std::string_view text, Read read) {
    for (std::size_t number = 1; !text.empty(); ++number) {
        const std::string_view line = pop_line(text);
        Scanner in(capture, number, line);
        const bool is_progress = in.at("DR path ") && line.find(" -> ") != std::string_view::npos;
        if (!line.empty() && !is_progress && !read(in) && !line.starts_with('#')) {
            capture.warn(number, fmt::format("ignored a line that is no record: '{:.60}'", line));
        }
    }
}

} // namespace rdmalab::fabric
