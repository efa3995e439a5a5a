#pragma once

#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/work.hpp"
#include "verbs_api/handle.hpp"

namespace rdmalab {

/// `ibv_ah`: the way to a port, for UD.
class AddressHandle : public Handle {
public:
    using Handle::Handle;

    Destination to(Qpn qp, QKey qkey) const { return {AhId{number()}, qp, qkey}; }
};

/// `ibv_srq`: receives that several QPs draw on.
class SharedReceiveQueue : public Handle {
public:
    using Handle::Handle;

    SrqId id() const { return {number()}; }

    /// ibv_post_srq_recv.
    Result<> post_receive(const ReceiveRequest& request) { return post_receives({&request, 1}); }
    Result<> post_receives(std::span<const ReceiveRequest> requests);
    /// ibv_modify_srq with IBV_SRQ_LIMIT: one event comes when fewer than `limit` are left.
    Result<> arm(std::uint32_t limit);
    /// ibv_query_srq.
    Result<SrqAttributes> query();
};

/// `ibv_qp`.
class QueuePair : public Handle {
public:
    QueuePair(std::shared_ptr<detail::Resource> resource, QpType type, QpCapacity capacity)
        : Handle(std::move(resource)), type_(type), capacity_(capacity) {}

    Qpn qpn() const { return {number()}; }
    QpType type() const { return type_; }
    const QpCapacity& capacity() const { return capacity_; }

    /// ibv_modify_qp.
    Result<> modify(const QpAttributes& change);

    // ibv_query_qp.
    Result<QpAttributes> query();
    QpState state();
    /// Whether the QP is in SQD with requests still under way.
    bool draining();

    /// ibv_post_send. A list stops at the first request that is refused.
    Result<> post_send(const SendRequest& request) { return post_sends({&request, 1}); }
    Result<> post_sends(std::span<const SendRequest> requests);
    /// ibv_post_recv.
    Result<> post_receive(const ReceiveRequest& request) { return post_receives({&request, 1}); }
    Result<> post_receives(std::span<const ReceiveRequest> requests);

    /// ibv_attach_mcast and ibv_detach_mcast.
    Result<> attach(const Gid& group, Lid lid);
    Result<> detach(const Gid& group, Lid lid);

private:
    QpType type_;
    QpCapacity capacity_;
};

} // namespace rdmalab
