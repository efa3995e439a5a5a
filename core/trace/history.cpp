#include "core/trace/state.hpp"

#include <algorithm>

namespace rdmalab::trace {

History::History(const Trace& trace, std::size_t events_between_snapshots)
    : History(trace, std::vector<EventId>(trace.events.size()), events_between_snapshots) {
    for (std::size_t at = 0; at < events_.size(); ++at) {
        events_[at] = id_at<EventId>(at);
    }
}

History::History(const Trace& trace, std::vector<EventId> events,
                 std::size_t events_between_snapshots)
    : trace_(&trace), events_(std::move(events)), interval_(events_between_snapshots) {}

const State& History::at(std::size_t cursor) {
    cursor = std::min(cursor, trace_->events.size());
    const State& snapshot =
        *std::prev(std::ranges::upper_bound(snapshots_, cursor, {}, &State::cursor));
    if (current_.cursor > cursor || current_.cursor < snapshot.cursor) {
        current_ = snapshot;
    }
    auto done = static_cast<std::size_t>(
        std::ranges::lower_bound(events_, id_at<EventId>(current_.cursor)) - events_.begin());
    while (done < events_.size() && events_[done].value < cursor) {
        current_.cursor = events_[done++].value;
        current_.advance(*trace_);
        if (done == saved_ + interval_) {
            snapshots_.push_back(current_);
            saved_ = done;
        }
    }
    current_.cursor = cursor;
    current_.time = cursor == 0 ? Time{} : trace_->events[cursor - 1].time;
    return current_;
}

std::map<HostId, History> histories_of(const Trace& trace, std::span<const HostId> hosts) {
    std::vector<std::vector<EventId>> own(trace.fabric.hosts.size());
    std::vector<std::size_t> queue_pairs(own.size());
    for (std::size_t at = 0; at < trace.events.size(); ++at) {
        const Event& event = trace.events[at];
        if (event.as<FindingReported>() != nullptr && trace.backend == BackendKind::Hardware) {
            // There any finding casts doubt on the states of all QPs.
            std::ranges::for_each(own, [&](auto& events) { events.push_back(id_at<EventId>(at)); });
        } else if (event.host && event.as<PacketSent>() == nullptr &&
                   event.as<PacketHop>() == nullptr && event.as<FindingReported>() == nullptr) {
            own[event.host->value].push_back(id_at<EventId>(at));
            queue_pairs[event.host->value] += event.as<QpCreated>() != nullptr ? 1 : 0;
        }
    }
    std::map<HostId, History> histories;
    for (const HostId host : hosts) {
        // A snapshot of many QPs is large, so there are fewer of them.
        const std::size_t interval = std::max<std::size_t>(2048, 8 * queue_pairs[host.value]);
        histories.try_emplace(host, trace, std::move(own[host.value]), interval)
            .first->second.at(trace.events.size());
    }
    return histories;
}

} // namespace rdmalab::trace
