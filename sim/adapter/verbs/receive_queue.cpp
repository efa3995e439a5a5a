#include "sim/adapter/verbs/receive_queue.hpp"

namespace rdmalab::sim {

Errno ReceiveQueue::post(const ReceiveRequest& request, Cause call) {
    if (slots_used == attributes.max_wr) {
        return opening.site.refuse(Errno::NoMemory,
                                   {.id = "rq-full",
                                    .details = {{"capacity", attributes.max_wr},
                                                {"unpolled", slots_used - waiting.size()}}},
                                   call);
    }
    if (request.local.size() > attributes.max_sge) {
        return opening.site.refuse(
            Errno::Invalid,
            {.id = "too-many-sges",
             .details = {{"given", request.local.size()}, {"limit", attributes.max_sge}}},
            call);
    }
    ++slots_used;
    waiting.push_back({request, opening.site.caller(trace::Caller::Act::Post)});
    return Errno::Ok;
}

std::optional<PostedReceive> ReceiveQueue::take(Qpn qp, Cause& cause) {
    if (waiting.empty()) {
        return std::nullopt;
    }
    PostedReceive request = waiting.take_front();
    cause = opening.site.emit(cause, trace::ReceiveTaken{qp, srq, request.id});
    if (srq && waiting.size() < attributes.limit) {
        attributes.limit = 0;
        opening.raise(AsyncEventType::SrqLimitReached, srq->value, cause);
    }
    return request;
}

} // namespace rdmalab::sim
