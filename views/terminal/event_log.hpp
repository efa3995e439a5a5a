#pragma once

#include "views/story/trace_index.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

/// The events from `begin` to before `end`.
struct EventRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// A call that made, connected or destroyed an object.
bool is_set_up(const trace::Event& event);

/// What the reader has met, so that it is spelled out only once. A step that is shown again, after
/// going back or a change, is spelled out as it was the first time.
class Familiarity {
public:
    void turn_to(std::size_t step) { step_ = step; }
    void meet(const std::string& kind) { first_steps_.try_emplace(kind, step_); }
    bool knows(const std::string& kind) const {
        const auto first = first_steps_.find(kind);
        return first != first_steps_.end() && first->second < step_;
    }

private:
    std::size_t step_ = 0;
    std::map<std::string, std::size_t> first_steps_;
};

/// Tells what happened in few enough lines to be read. Machinery that the reader knows is left to
/// the ladder. With no `origin`, the sentences have no times.
void tell_events(Screen& screen, const TraceIndex& index, EventRange range,
                 std::optional<Time> origin, Familiarity& reader);

} // namespace rdmalab::views
