#pragma once

// What a program did and saw. Both backends record these.

#include "core/base/units.hpp"
#include "core/verbs/calls.hpp"
#include "core/verbs/cm.hpp"

namespace rdmalab::trace {

struct DeviceOpened {
    static constexpr std::string_view name = "device-opened";
    std::string device{};
    LocalPort port{};
    RDMALAB_FIELDS(device, port)
};

struct PdAllocated {
    static constexpr std::string_view name = "pd-allocated";
    PdId pd{};
    RDMALAB_FIELDS(pd)
};

struct MrRegistered {
    static constexpr std::string_view name = "mr-registered";
    PdId pd{};
    Region region{};
    Flags<Access> access{};
    RDMALAB_FIELDS(pd, region, access)
};

struct MwAllocated {
    static constexpr std::string_view name = "mw-allocated";
    PdId pd{};
    MwId window{};
    MemoryKey rkey{};
    RDMALAB_FIELDS(pd, window, rkey)
};

struct ChannelCreated {
    static constexpr std::string_view name = "channel-created";
    ChannelId channel{};
    RDMALAB_FIELDS(channel)
};

struct CqCreated {
    static constexpr std::string_view name = "cq-created";
    CqId cq{};
    std::uint32_t requested = 0;
    std::uint32_t capacity = 0;
    std::optional<ChannelId> channel{};
    RDMALAB_FIELDS(cq, requested, capacity, channel)
};

struct SrqCreated {
    static constexpr std::string_view name = "srq-created";
    PdId pd{};
    SrqId srq{};
    SrqAttributes attributes{};
    RDMALAB_FIELDS(pd, srq, attributes)
};

struct SrqArmed {
    static constexpr std::string_view name = "srq-armed";
    SrqId srq{};
    std::uint32_t limit = 0;
    RDMALAB_FIELDS(srq, limit)
};

struct AhCreated {
    static constexpr std::string_view name = "ah-created";
    PdId pd{};
    AhId handle{};
    AddressVector path{};
    RDMALAB_FIELDS(pd, handle, path)
};

/// The capacity is what was granted.
struct QpCreated {
    static constexpr std::string_view name = "qp-created";
    Qpn qp{};
    QpSetup setup{};
    RDMALAB_FIELDS(qp, setup)
};

struct QpModified {
    static constexpr std::string_view name = "qp-modified";
    Qpn qp{};
    QpAttributes attributes{};
    RDMALAB_FIELDS(qp, attributes)
};

struct QpQueried {
    static constexpr std::string_view name = "qp-queried";
    Qpn qp{};
    QpState state{};
    RDMALAB_FIELDS(qp, state)
};

struct MulticastAttached {
    static constexpr std::string_view name = "multicast-attached";
    Qpn qp{};
    Gid group{};
    Lid lid{};
    bool attached = false;
    RDMALAB_FIELDS(qp, group, lid, attached)
};

struct SendPosted {
    static constexpr std::string_view name = "send-posted";
    Qpn qp{};
    SendRequest request{};
    RDMALAB_FIELDS(qp, request)
};

/// To the SRQ if there is one, and otherwise to the QP.
struct ReceivePosted {
    static constexpr std::string_view name = "receive-posted";
    Qpn qp{};
    std::optional<SrqId> srq{};
    ReceiveRequest request{};
    RDMALAB_FIELDS(qp, srq, request)
};

struct CompletionPolled {
    static constexpr std::string_view name = "completion-polled";
    CqId cq{};
    Completion completion{};
    RDMALAB_FIELDS(cq, completion)
};

/// A poll, or a wait of this length, found nothing. Of a run of these only the first is recorded.
struct PollEmpty {
    static constexpr std::string_view name = "poll-empty";
    CqId cq{};
    Duration waited{};
    RDMALAB_FIELDS(cq, waited)
};

struct CqArmed {
    static constexpr std::string_view name = "cq-armed";
    CqId cq{};
    bool solicited_only = false;
    RDMALAB_FIELDS(cq, solicited_only)
};

struct CqEventTaken {
    static constexpr std::string_view name = "cq-event-taken";
    ChannelId channel{};
    CqId cq{};
    RDMALAB_FIELDS(channel, cq)
};

struct AsyncEventTaken {
    static constexpr std::string_view name = "async-event-taken";
    AsyncEvent event{};
    RDMALAB_FIELDS(event)
};

/// `number` is a QPN, an lkey or the id of the object.
struct Destroyed {
    static constexpr std::string_view name = "destroyed";
    ObjectKind kind{};
    std::uint32_t number = 0;
    RDMALAB_FIELDS(kind, number)
};

/// The program gave an object a name for people.
struct Labelled {
    static constexpr std::string_view name = "labelled";
    ObjectKind kind{};
    std::uint32_t number = 0;
    std::string label{};
    RDMALAB_FIELDS(kind, number, label)
};

/// What the host's CPU finds in a region. It is how a hardware run shows memory.
struct MemorySeen {
    static constexpr std::string_view name = "memory-seen";
    Address address{};
    Bytes bytes{};
    RDMALAB_FIELDS(address, bytes)
};

/// Out of band, not through RDMA.
struct MessageSent {
    static constexpr std::string_view name = "message-sent";
    HostId to{};
    Bytes bytes{};
    RDMALAB_FIELDS(to, bytes)
};

struct MessageReceived {
    static constexpr std::string_view name = "message-received";
    HostId from{};
    Bytes bytes{};
    RDMALAB_FIELDS(from, bytes)
};

/// Each member is set only by the calls that take it.
struct CmCalled {
    static constexpr std::string_view name = "cm-called";
    CmIdNumber id{};
    CmCall call{};
    std::optional<QpType> type{};
    std::optional<SocketAddress> address{};
    std::optional<IpAddress> source{};
    std::optional<ConnectionParameters> parameters{};
    std::optional<Qpn> qp{};
    RDMALAB_FIELDS(id, call, type, address, source, parameters, qp)
};

struct CmEventTaken {
    static constexpr std::string_view name = "cm-event-taken";
    CmIdNumber id{};
    CmEvent event{};
    RDMALAB_FIELDS(id, event)
};

} // namespace rdmalab::trace
