#pragma once

#include "lessons/run.hpp"
#include "views/terminal/event_log.hpp"

namespace rdmalab::views {

/// A request's way from its post to its completion, which a lesson may spread over several steps.
struct Transfer {
    /// From the post to the end of the step in question.
    EventRange events{};
    /// Whether no later step has more of it, so that its ladder is due.
    bool ends_here = false;
};

/// Nothing, if the step neither starts a transfer nor moves one on.
std::optional<Transfer> transfer_at(const lessons::ScenarioRun& run, std::size_t step);

} // namespace rdmalab::views
