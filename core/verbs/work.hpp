#pragma once

// The enums have the values of libibverbs, and its spellings without the IBV_ prefixes.

#include "core/base/bytes.hpp"
#include "core/verbs/memory.hpp"

namespace rdmalab {

enum class Operation : std::uint8_t {
    Write,
    WriteWithImm,
    Send,
    SendWithImm,
    Read,
    CompareSwap,
    FetchAdd,
    LocalInvalidate,
    BindWindow,
    SendWithInvalidate,
};
constexpr auto names(Operation /*tag*/) {
    using enum Operation;
    return std::to_array<Name<Operation>>({{Write, "RDMA_WRITE"},
                                           {WriteWithImm, "RDMA_WRITE_WITH_IMM"},
                                           {Send, "SEND"},
                                           {SendWithImm, "SEND_WITH_IMM"},
                                           {Read, "RDMA_READ"},
                                           {CompareSwap, "ATOMIC_CMP_AND_SWP"},
                                           {FetchAdd, "ATOMIC_FETCH_AND_ADD"},
                                           {LocalInvalidate, "LOCAL_INV"},
                                           {BindWindow, "BIND_MW"},
                                           {SendWithInvalidate, "SEND_WITH_INV"}});
}

enum class SendFlag : std::uint8_t {
    Fence = 1,
    Signaled = 2,
    Solicited = 4,
};
template <>
inline constexpr bool is_flag<SendFlag> = true;
constexpr auto names(SendFlag /*tag*/) {
    using enum SendFlag;
    return std::to_array<Name<SendFlag>>(
        {{Fence, "FENCE"}, {Signaled, "SIGNALED"}, {Solicited, "SOLICITED"}});
}

/// Where a UD message goes.
struct Destination {
    AhId handle{};
    Qpn qpn{};
    QKey qkey{};
    RDMALAB_FIELDS(handle, qpn, qkey)
};

/// `ibv_send_wr`. An operation reads only the members that it needs.
struct SendRequest {
    std::uint64_t id = 0;
    Operation operation = Operation::Send;
    std::vector<Sge> local{};
    RemoteMemory remote{};
    Flags<SendFlag> flags = SendFlag::Signaled;
    /// In the host's byte order; the backend makes it big-endian on the wire.
    std::uint32_t immediate = 0;
    /// If not empty, this is sent instead of `local`, with IBV_SEND_INLINE: it is copied into
    /// the request when posted, and needs no key.
    Bytes inline_data{};
    std::uint64_t compare_or_add = 0;
    std::uint64_t swap = 0;
    MemoryKey invalidate{};
    std::optional<Destination> destination{};
    std::optional<WindowBinding> binding{};
    RDMALAB_FIELDS(id, operation, local, remote, flags, immediate, inline_data, compare_or_add,
                   swap, invalidate, destination, binding)
};

/// `ibv_recv_wr`.
struct ReceiveRequest {
    std::uint64_t id = 0;
    std::vector<Sge> local{};
    RDMALAB_FIELDS(id, local)
};

/// How a work request ended: `ibv_wc_status`.
enum class Status : std::uint8_t {
    Success,
    LocalLength,
    LocalQpOperation,
    LocalProtection = 4,
    Flushed,
    WindowBind,
    BadResponse,
    LocalAccess,
    RemoteInvalidRequest,
    RemoteAccess,
    RemoteOperation,
    RetryExceeded,
    RnrRetryExceeded,
    RemoteAborted = 16,
    Fatal = 19,
    ResponseTimeout,
    General,
};
constexpr auto names(Status /*tag*/) {
    using enum Status;
    return std::to_array<Name<Status>>({{Success, "SUCCESS"},
                                        {LocalLength, "LOC_LEN_ERR"},
                                        {LocalQpOperation, "LOC_QP_OP_ERR"},
                                        {LocalProtection, "LOC_PROT_ERR"},
                                        {Flushed, "WR_FLUSH_ERR"},
                                        {WindowBind, "MW_BIND_ERR"},
                                        {BadResponse, "BAD_RESP_ERR"},
                                        {LocalAccess, "LOC_ACCESS_ERR"},
                                        {RemoteInvalidRequest, "REM_INV_REQ_ERR"},
                                        {RemoteAccess, "REM_ACCESS_ERR"},
                                        {RemoteOperation, "REM_OP_ERR"},
                                        {RetryExceeded, "RETRY_EXC_ERR"},
                                        {RnrRetryExceeded, "RNR_RETRY_EXC_ERR"},
                                        {RemoteAborted, "REM_ABORT_ERR"},
                                        {Fatal, "FATAL_ERR"},
                                        {ResponseTimeout, "RESP_TIMEOUT_ERR"},
                                        {General, "GENERAL_ERR"}});
}

/// `ibv_wc_opcode`.
enum class CompletionKind : std::uint8_t {
    Send,
    Write,
    Read,
    CompareSwap,
    FetchAdd,
    BindWindow,
    LocalInvalidate,
    Receive = 128,
    ReceiveWriteWithImm,
};
constexpr auto names(CompletionKind /*tag*/) {
    using enum CompletionKind;
    return std::to_array<Name<CompletionKind>>({{Send, "SEND"},
                                                {Write, "RDMA_WRITE"},
                                                {Read, "RDMA_READ"},
                                                {CompareSwap, "COMP_SWAP"},
                                                {FetchAdd, "FETCH_ADD"},
                                                {BindWindow, "BIND_MW"},
                                                {LocalInvalidate, "LOCAL_INV"},
                                                {Receive, "RECV"},
                                                {ReceiveWriteWithImm, "RECV_RDMA_WITH_IMM"}});
}

/// `ibv_wc`. If the status is not Success, only `id`, `status` and `qp` mean anything.
struct Completion {
    std::uint64_t id = 0;
    Status status = Status::Success;
    Qpn qp{};
    CompletionKind kind = CompletionKind::Send;
    /// Of a receive, a READ or an atomic. A UD receive counts the 40 bytes of the GRH.
    std::uint32_t length = 0;
    std::optional<std::uint32_t> immediate{};
    std::optional<MemoryKey> invalidated{};
    // Of a UD receive:
    bool has_grh = false;
    Qpn source_qp{};
    Lid source_lid{};
    std::uint8_t service_level = 0;
    /// With an LMC, which of the port's LIDs it was sent to.
    std::uint8_t dlid_path_bits = 0;
    RDMALAB_FIELDS(id, status, qp, kind, length, immediate, invalidated, has_grh, source_qp,
                   source_lid, service_level, dlid_path_bits)
};

} // namespace rdmalab
