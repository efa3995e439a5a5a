#pragma once

// Text as people type, paste and save it. docs/reference/input.md says what is tolerated.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace rdmalab {

/// With plain spaces for no-break and ideographic ones, and with ASCII for the full-width letters,
/// digits and signs of a Chinese keyboard. Invisible characters are left out.
std::string as_typed(std::string_view text);

/// With U+FFFD in place of each byte that is not UTF-8, as a JSON file would hold it.
std::string valid_text(std::string_view bytes);

/// A file's lines without what a terminal, a web page or a chat adds to them: colours, odd spaces
/// and Markdown's fences. Each keeps its number. Throws InputError for one past the limit.
std::string as_plain_lines(std::string_view text, std::string_view file);
std::string line_too_long();

/// Takes the first line off `text`, and returns it trimmed.
std::string_view pop_line(std::string_view& text);

/// The number at the start of `text`, or NaN; and what follows it.
std::pair<double, std::string_view> split_number(std::string_view text);

/// As `parse_unsigned`, and also the "3.0" or "3E+00" that a spreadsheet or a script makes of 3.
/// Not "3.000", which is 3000 in many countries.
std::optional<std::uint64_t> parse_whole(std::string_view text);

/// "on", "true" or "yes", or their opposites, in any letter case.
std::optional<bool> parse_truth(std::string_view text);

} // namespace rdmalab
