#pragma once

// How backends and traces speak of a program's calls. Programs need none of it.

#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/work.hpp"

namespace rdmalab {

enum class ObjectKind : std::uint8_t {
    Device,
    Pd,
    Mr,
    Mw,
    Channel,
    Cq,
    Srq,
    Qp,
    Ah,
};
constexpr auto names(ObjectKind /*tag*/) {
    using enum ObjectKind;
    return std::to_array<Name<ObjectKind>>({{Device, "device"},
                                            {Pd, "PD"},
                                            {Mr, "MR"},
                                            {Mw, "MW"},
                                            {Channel, "channel"},
                                            {Cq, "CQ"},
                                            {Srq, "SRQ"},
                                            {Qp, "QP"},
                                            {Ah, "AH"}});
}

constexpr std::string_view destroying_verb(ObjectKind kind) {
    switch (kind) {
    case ObjectKind::Pd: return "ibv_dealloc_pd";
    case ObjectKind::Mr: return "ibv_dereg_mr";
    case ObjectKind::Mw: return "ibv_dealloc_mw";
    case ObjectKind::Channel: return "ibv_destroy_comp_channel";
    case ObjectKind::Cq: return "ibv_destroy_cq";
    case ObjectKind::Srq: return "ibv_destroy_srq";
    case ObjectKind::Qp: return "ibv_destroy_qp";
    case ObjectKind::Ah: return "ibv_destroy_ah";
    case ObjectKind::Device: break;
    }
    return "ibv_close_device";
}

/// What is fixed when a QP is created: `ibv_qp_init_attr`.
struct QpSetup {
    PdId pd{};
    QpType type = QpType::Rc;
    CqId send_cq{};
    CqId recv_cq{};
    std::optional<SrqId> srq{};
    QpCapacity capacity{};
    bool signal_all = false;
    RDMALAB_FIELDS(pd, type, send_cq, recv_cq, srq, capacity, signal_all)
};

inline std::uint64_t total_length(std::span<const Sge> entries) {
    std::uint64_t length = 0;
    for (const Sge& entry : entries) {
        length += entry.length;
    }
    return length;
}

inline std::uint64_t message_length(const SendRequest& request) {
    return request.inline_data.empty() ? total_length(request.local) : request.inline_data.size();
}

/// The functions of librdmacm, without their rdma_ prefix.
enum class CmCall : std::uint8_t {
    CreateId,
    DestroyId,
    Bind,
    Listen,
    ResolveAddress,
    ResolveRoute,
    CreateQp,
    Connect,
    Accept,
    Reject,
    Disconnect,
    JoinMulticast,
    LeaveMulticast
};
constexpr auto names(CmCall /*tag*/) {
    using enum CmCall;
    return std::to_array<Name<CmCall>>({{CreateId, "create_id"},
                                        {DestroyId, "destroy_id"},
                                        {Bind, "bind_addr"},
                                        {Listen, "listen"},
                                        {ResolveAddress, "resolve_addr"},
                                        {ResolveRoute, "resolve_route"},
                                        {CreateQp, "create_qp"},
                                        {Connect, "connect"},
                                        {Accept, "accept"},
                                        {Reject, "reject"},
                                        {Disconnect, "disconnect"},
                                        {JoinMulticast, "join_multicast"},
                                        {LeaveMulticast, "leave_multicast"}});
}

enum class SocketCall : std::uint8_t {
    Open,
    Bind,
    Listen,
    Accept,
    Connect,
    Send,
    Receive,
    Shutdown,
    SetOption,
    Close,
    Ping,
};
constexpr auto names(SocketCall /*tag*/) {
    using enum SocketCall;
    return std::to_array<Name<SocketCall>>({{Open, "socket"},
                                            {Bind, "bind"},
                                            {Listen, "listen"},
                                            {Accept, "accept"},
                                            {Connect, "connect"},
                                            {Send, "send"},
                                            {Receive, "recv"},
                                            {Shutdown, "shutdown"},
                                            {SetOption, "setsockopt"},
                                            {Close, "close"},
                                            {Ping, "ping"}});
}

} // namespace rdmalab
