#pragma once

#include "core/base/language.hpp"
#include "views/story/trace_index.hpp"

namespace rdmalab::views {

/// What happened and why it matters, in plain text. It names the host.
std::string sentence_for(const TraceIndex& index, trace::EventId event, Language language);

} // namespace rdmalab::views
