#pragma once

#include "core/base/time.hpp"
#include "core/verbs/work.hpp"
#include "verbs_api/handle.hpp"

namespace rdmalab {

/// `ibv_comp_channel`: lets a program sleep until an armed CQ has a completion.
class CompletionChannel : public Handle {
public:
    using Handle::Handle;

    ChannelId id() const { return {number()}; }

    /// ibv_get_cq_event and ibv_ack_cq_events. Returns the CQ that fired, or nothing in time.
    [[nodiscard]] std::optional<CqId> wait(Duration timeout = forever);
};

/// `ibv_cq`.
class CompletionQueue : public Handle {
public:
    CompletionQueue(std::shared_ptr<detail::Resource> resource, std::uint32_t capacity)
        : Handle(std::move(resource)), capacity_(capacity) {}

    CqId id() const { return {number()}; }
    std::uint32_t capacity() const { return capacity_; }

    /// ibv_poll_cq, for one entry.
    [[nodiscard]] std::optional<Completion> poll() { return poll_for(Duration::zero()); }
    /// Polls until there is a completion or the time is up.
    [[nodiscard]] std::optional<Completion> poll_for(Duration timeout);
    /// Polls until there is a completion.
    [[nodiscard]] Completion wait();

    /// ibv_req_notify_cq: the next completion, or the next solicited or failed one, wakes the
    /// channel once.
    Result<> arm(bool solicited_only = false);

private:
    std::uint32_t capacity_;
    bool last_poll_was_empty_ = false;
};

} // namespace rdmalab
