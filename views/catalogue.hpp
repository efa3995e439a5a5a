#pragma once

// All text for users, from views/messages/*.json, which the build embeds.

#include "core/base/language.hpp"
#include "core/trace/finding.hpp"

namespace rdmalab::views {

using Details = std::vector<trace::Detail>;

/// The message as written. Where there is none with this id, the id itself, so that a trace from
/// a newer version still reads.
std::string_view text(std::string_view id, Language language);

/// The message with each {name} replaced by that detail's value. Values stay text: braces in them
/// are not expanded. In English, {name|one|several} picks a word by whether the value is 1.
std::string text(std::string_view id, Language language, const Details& details);

bool has_text(std::string_view id);
std::vector<std::string> all_message_ids();

} // namespace rdmalab::views
