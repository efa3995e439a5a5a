#pragma once

#include "sim/adapter/verbs/owner.hpp"

#include <functional>

namespace rdmalab::sim {

struct Channel {
    ChannelId id;
    Fifo<CqId> fired{};
    std::uint32_t users = 0;
};

struct CompletionEntry {
    Completion completion{};
    /// Polling it frees a send queue's slots up to this request, or else one receive's slot.
    std::optional<std::uint64_t> request{};
    std::optional<SrqId> srq{};
    bool solicited = false;
    /// What the program learns by polling it.
    Knowledge known{};
    Cause cause{};
    Time visible{};
};

class CompletionQueue {
public:
    CompletionQueue(CqId id, Opening& opening, std::uint32_t capacity, Channel* channel)
        : id_(id), opening_(opening), capacity_(capacity), channel_(channel) {}

    CqId id() const { return id_; }
    Channel* channel() const { return channel_; }
    std::uint32_t capacity() const { return capacity_; }
    bool has_completion() const { return visible_ > 0; }
    std::size_t unpolled() const { return visible_; }
    void resize(std::uint32_t capacity) { capacity_ = capacity; }
    bool is_armed() const { return arming_ != Arming::No; }

    /// Starts an entry on its way over PCIe.
    void write(CompletionEntry entry) { entries_.push_back(std::move(entry)); }
    /// Lands the entries whose time has come. Returns the finding if one overruns the queue.
    std::optional<FindingId> land();
    std::optional<CompletionEntry> take();
    void arm(bool solicited_only);
    /// Removes a QP's entries, as resetting or destroying it does. Returns how many were an SRQ's.
    std::uint32_t purge(Qpn qp);

    /// How many queues of QPs complete here.
    std::uint32_t users = 0;
    /// For a client without a fiber: there is something to poll. It must not destroy this queue.
    std::function<void()> on_completion{};

private:
    enum class Arming : std::uint8_t { No, Solicited, Any };

    void interrupt_for(const CompletionEntry& entry);

    CqId id_;
    Opening& opening_;
    std::uint32_t capacity_;
    Channel* channel_;
    Fifo<CompletionEntry> entries_;
    std::size_t visible_ = 0;
    Arming arming_ = Arming::No;
    bool overrun_ = false;
};

} // namespace rdmalab::sim
