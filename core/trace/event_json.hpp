#pragma once

#include "core/trace/finding.hpp"

namespace rdmalab::trace {

// The reverse of to_json(Event), and the same pair for findings. Those that read throw InputError.
Event event_from_json(json::Value json);
json::Value to_json(const Finding& finding);
Finding finding_from_json(const json::Value& json);

} // namespace rdmalab::trace
