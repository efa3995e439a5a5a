#pragma once

// Errors, warnings and help are written in English where they arise, in layers that know no
// language. Whoever shows one translates it, by the patterns in views/translations/*.json.

#include "core/base/language.hpp"

#include <string>
#include <vector>

namespace rdmalab::views {

/// In `english`, each {} stands for a value. `chinese` places them as {0}, {1} and so on.
/// A value is translated in its turn, unless it is in quotes, or is a single word and so may be a
/// name. {0:noun} translates a single word too.
struct Translation {
    std::string english;
    std::string chinese;
};

const std::vector<Translation>& all_translations();

/// A line at a time. What no pattern fits stays as it is, like the place in "file:3: cause".
std::string translated(std::string_view message, Language language);

} // namespace rdmalab::views
