#pragma once

#include "core/base/id.hpp"

#include <optional>

namespace rdmalab::trace {

/// An index into a trace's events.
using EventId = Id<struct EventTag, std::uint32_t>;
/// An index into a trace's findings.
using FindingId = Id<struct FindingTag, std::uint32_t>;
/// An index into a trace's callers.
using CallerId = Id<struct CallerTag, std::uint32_t>;
/// The event that something follows from. Nothing at the start of a chain, or if no one listens.
using Cause = std::optional<EventId>;

} // namespace rdmalab::trace
