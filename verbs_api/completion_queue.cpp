#include "verbs_api/completion_queue.hpp"

#include "verbs_api/resource.hpp"

#include <utility>

namespace rdmalab {

std::optional<CqId> CompletionChannel::wait(Duration timeout) {
    const auto cq = context().driver().next_cq_event(id(), timeout);
    if (cq) {
        context().record(trace::CqEventTaken{id(), *cq});
    }
    return cq;
}

std::optional<Completion> CompletionQueue::poll_for(Duration timeout) {
    const auto polled = context().driver().poll(id(), timeout);
    const bool was_empty = std::exchange(last_poll_was_empty_, !polled);
    if (polled) {
        context().record(trace::CompletionPolled{id(), polled->completion}, Errno::Ok,
                         polled->cause);
        return polled->completion;
    }
    if (!was_empty || timeout > Duration::zero()) {
        context().record(trace::PollEmpty{id(), timeout});
    }
    return std::nullopt;
}

Completion CompletionQueue::wait() {
    for (;;) {
        if (const auto completion = poll_for(forever)) {
            return *completion;
        }
    }
}

Result<> CompletionQueue::arm(bool solicited_only) {
    return context().conclude("ibv_req_notify_cq", context().driver().arm_cq(id(), solicited_only),
                              trace::CqArmed{id(), solicited_only});
}

} // namespace rdmalab
