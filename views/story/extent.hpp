#pragma once

#include "core/base/language.hpp"
#include "core/trace/trace.hpp"

namespace rdmalab::views {

/// What a trace lacks of its run: a sentence for its filter, and one for its cap. None if it is
/// whole.
std::vector<std::string> describe_extent(const trace::Trace& trace, Language language);

} // namespace rdmalab::views
