#include "sim/adapter/verbs/completion_queue.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

std::optional<FindingId> CompletionQueue::land() {
    const Site& site = opening_.site;
    while (visible_ < entries_.size() && entries_[visible_].visible <= site.now()) {
        CompletionEntry& entry = entries_[visible_];
        if (overrun_ || visible_ == capacity_) {
            const Cause cause = entry.cause;
            entries_.keep_first(visible_);
            if (std::exchange(overrun_, true)) {
                break;
            }
            const FindingId finding = site.report(
                {.id = "cq-overrun", .details = {{"cq", id_}, {"capacity", capacity_}}}, cause);
            opening_.raise(AsyncEventType::CqError, id_.value, cause);
            return finding;
        }
        ++visible_;
        entry.cause = site.emit(entry.cause, trace::CompletionWritten{id_, entry.completion});
        interrupt_for(entry);
        opening_.owner.changed.notify();
    }
    return std::nullopt;
}

void CompletionQueue::interrupt_for(const CompletionEntry& entry) {
    const bool is_urgent = entry.solicited || entry.completion.status != Status::Success;
    if (arming_ == Arming::Any || (arming_ == Arming::Solicited && is_urgent)) {
        arming_ = Arming::No;
        if (channel_ != nullptr) {
            channel_->fired.push_back(id_);
            opening_.site.emit(entry.cause, trace::InterruptRaised{id_});
        }
    }
}

std::optional<CompletionEntry> CompletionQueue::take() {
    if (!has_completion()) {
        return std::nullopt;
    }
    CompletionEntry entry = entries_.take_front();
    --visible_;
    return entry;
}

void CompletionQueue::arm(bool solicited_only) {
    arming_ = std::max(arming_, solicited_only ? Arming::Solicited : Arming::Any);
}

std::uint32_t CompletionQueue::purge(Qpn qp) {
    std::uint32_t shared = 0;
    const std::size_t visible = visible_;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
        if (entries_[i].completion.qp == qp) {
            shared += entries_[i].srq ? 1 : 0;
            visible_ -= i < visible ? 1 : 0;
        }
    }
    entries_.erase_if([&](const auto& entry) { return entry.completion.qp == qp; });
    return shared;
}

} // namespace rdmalab::sim
