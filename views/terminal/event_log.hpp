#pragma once

#include "views/terminal/screen.hpp"
#include "views/trace_index.hpp"

#include <set>

namespace rdmalab::views {

/// The events from `begin` to before `end`.
struct EventRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Tells what happened in a range of events, in few enough lines to be read. It remembers what it
/// has explained, so that the machinery is spelled out once and afterwards left to the ladder.
class EventLog {
public:
    /// With no `origin`, the sentences have no times.
    void tell(Screen& screen, const TraceIndex& index, EventRange range,
              std::optional<Time> origin);

private:
    std::set<std::string> explained_;
};

} // namespace rdmalab::views
