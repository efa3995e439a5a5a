#pragma once

#include <array>
#include <string_view>

namespace rdmalab {

/// What looks like a space, or like nothing, and what it stands for.
struct OddSpace {
    std::string_view utf8;
    std::string_view plain;
};

/// No-break, thin, narrow no-break and ideographic spaces; the zero-width one; and a stray BOM.
inline constexpr auto odd_spaces = std::to_array<OddSpace>({{"\u00a0", " "},
                                                            {"\u2009", " "},
                                                            {"\u202f", " "},
                                                            {"\u3000", " "},
                                                            {"\u200b", ""},
                                                            {"\ufeff", ""}});

} // namespace rdmalab
