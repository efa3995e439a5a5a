#pragma once

#include <string>
#include <string_view>

namespace rdmalab::views {

/// Takes one character off the front of UTF-8 text, which must not be empty. A byte that starts
/// no valid character is taken alone, and gives U+FFFD.
char32_t pop_character(std::string_view& text);

void erase_last_character(std::string& text);
std::string in_utf8(char32_t character);

/// Chinese characters and their punctuation, which fill two columns and need no spaces.
bool is_wide(char32_t character);

/// How many columns of a terminal the text fills.
std::size_t columns_of(std::string_view text);

/// The text with control characters and invalid bytes spelled out, as "\x1b", so that it cannot
/// drive a terminal.
std::string printable(std::string_view text);

} // namespace rdmalab::views
