#pragma once

#include "sim/adapter/verbs/owner.hpp"

namespace rdmalab::sim {

struct PostedReceive : ReceiveRequest {
    std::optional<trace::CallerId> caller{};
};

/// A QP's own receive queue, or a shared one.
struct ReceiveQueue {
    Opening& opening;
    PdId pd;
    SrqAttributes attributes;
    std::optional<SrqId> srq{};
    Fifo<PostedReceive> waiting{};
    /// A slot is taken from the post until its completion is polled.
    std::uint32_t slots_used = 0;
    /// Of an SRQ: how many QPs draw on it.
    std::uint32_t users = 0;

    Errno post(const ReceiveRequest& request, Cause call);
    /// The oldest receive, for a message that has come to `qp`.
    std::optional<PostedReceive> take(Qpn qp, Cause& cause);
};

} // namespace rdmalab::sim
