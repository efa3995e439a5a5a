#pragma once

#include "core/verbs/cm.hpp"
#include "verbs_api/device.hpp"

namespace rdmalab {

class Host;

/// `rdma_cm_id`, with an event channel of its own. It finds a peer by IP address, and takes its QP
/// through the states that a program would otherwise set by hand. Calls return at once; their
/// outcomes come from `next_event`.
class CmId {
public:
    CmId(CmId&&) noexcept;
    CmId& operator=(CmId&&) noexcept;
    ~CmId();

    /// rdma_bind_addr. Port 0 asks for any free port.
    Result<> bind(SocketAddress address);
    /// rdma_listen. Each peer then comes as a ConnectRequest.
    Result<> listen();
    /// The id for a ConnectRequest that this one received. Accept or reject through it.
    CmId take_request(const CmEvent& request);

    /// rdma_resolve_addr, then rdma_resolve_route.
    Result<> resolve_address(SocketAddress peer, IpAddress source = {});
    Result<> resolve_route();

    SocketAddress local_address() const;
    /// Opens the device that the id's address belongs to: `id->verbs`.
    Result<Device> open_device();
    /// rdma_create_qp, of the id's type. An RC QP is left in INIT, and a UD QP in RTS.
    Result<QueuePair> create_qp(ProtectionDomain& pd, const CompletionQueue& send_cq,
                                const CompletionQueue& recv_cq, QpOptions options = {});

    /// rdma_connect, rdma_accept and rdma_reject.
    Result<> connect(const ConnectionParameters& parameters = {});
    Result<> accept(const ConnectionParameters& parameters = {});
    Result<> reject(ByteView private_data = {});
    /// rdma_disconnect. It moves the QP to ERR; both ends should call it.
    Result<> disconnect();

    /// rdma_join_multicast and rdma_leave_multicast. They attach and detach the id's QP.
    Result<> join_multicast(IpAddress group);
    Result<> leave_multicast(IpAddress group);

    /// rdma_get_cm_event and rdma_ack_cm_event. Returns nothing if none comes in time.
    [[nodiscard]] std::optional<CmEvent> next_event(Duration timeout = forever);

private:
    friend class Host;
    class State;

    CmId(Host& host, CmIdNumber number, QpType type);
    State& state() const;

    std::unique_ptr<State> state_;
};

} // namespace rdmalab
