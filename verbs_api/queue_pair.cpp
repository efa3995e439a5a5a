#include "verbs_api/queue_pair.hpp"

#include "verbs_api/resource.hpp"

#include <algorithm>

namespace rdmalab {

using detail::result_of;

Result<> SharedReceiveQueue::post_receives(std::span<const ReceiveRequest> requests) {
    return context().post(
        "ibv_post_srq_recv", requests,
        [&](const auto& request) { return trace::ReceivePosted{.srq = id(), .request = request}; },
        [&](const auto& calls) { return context().driver().post_receive(id(), requests, calls); });
}

Result<> SharedReceiveQueue::arm(std::uint32_t limit) {
    return context().conclude("ibv_modify_srq", context().driver().arm_srq(id(), limit),
                              trace::SrqArmed{id(), limit});
}

Result<SrqAttributes> SharedReceiveQueue::query() {
    return result_of("ibv_query_srq", context().driver().query_srq(id()));
}

Result<> QueuePair::modify(const QpAttributes& change) {
    const auto call = context().record(trace::QpModified{qpn(), change});
    const Errno error = context().driver().modify_qp(qpn(), change, call);
    context().recorder().refuse(call, error);
    return result_of("ibv_modify_qp", error);
}

Result<QpAttributes> QueuePair::query() {
    const auto status = context().driver().query_qp(qpn());
    if (!status) {
        return context().refuse("ibv_query_qp", status.error(), trace::QpQueried{.qp = qpn()});
    }
    context().record(trace::QpQueried{qpn(), status->attributes.state.value_or(QpState::Error)});
    return status->attributes;
}

QpState QueuePair::state() {
    return query().value().state.value_or(QpState::Error);
}

bool QueuePair::draining() {
    return result_of("ibv_query_qp", context().driver().query_qp(qpn())).value().draining;
}

Result<> QueuePair::post_sends(std::span<const SendRequest> requests) {
    return context().post(
        "ibv_post_send", requests,
        [&](const auto& request) { return trace::SendPosted{qpn(), request}; },
        [&](const auto& calls) { return context().driver().post_send(qpn(), requests, calls); });
}

Result<> QueuePair::post_receives(std::span<const ReceiveRequest> requests) {
    return context().post(
        "ibv_post_recv", requests,
        [&](const auto& request) { return trace::ReceivePosted{.qp = qpn(), .request = request}; },
        [&](const auto& calls) { return context().driver().post_receive(qpn(), requests, calls); });
}

Result<> QueuePair::attach(const Gid& group, Lid lid) {
    const Errno error = context().driver().attach_multicast(qpn(), group, lid);
    auto& groups = resource_of(*this)->groups();
    if (error == Errno::Ok && std::ranges::count(groups, std::pair{group, lid}) == 0) {
        groups.emplace_back(group, lid);
    }
    return context().conclude("ibv_attach_mcast", error,
                              trace::MulticastAttached{qpn(), group, lid, true});
}

Result<> QueuePair::detach(const Gid& group, Lid lid) {
    const Errno error = context().driver().detach_multicast(qpn(), group, lid);
    if (error == Errno::Ok) {
        std::erase(resource_of(*this)->groups(), std::pair{group, lid});
    }
    return context().conclude("ibv_detach_mcast", error,
                              trace::MulticastAttached{qpn(), group, lid, false});
}

} // namespace rdmalab
