#pragma once

// The enums have the values of libibverbs, and its spellings without the IBV_ prefixes.

#include "core/verbs/device.hpp"
#include "core/verbs/memory.hpp"

namespace rdmalab {

enum class QpType : std::uint8_t {
    Rc = 2,
    Uc,
    Ud,
};
constexpr auto names(QpType /*tag*/) {
    using enum QpType;
    return std::to_array<Name<QpType>>({{Rc, "RC"}, {Uc, "UC"}, {Ud, "UD"}});
}

enum class QpState : std::uint8_t {
    Reset,
    Init,
    Rtr,
    Rts,
    Sqd,
    Sqe,
    Error,
};
constexpr auto names(QpState /*tag*/) {
    using enum QpState;
    return std::to_array<Name<QpState>>({{Reset, "RESET"},
                                         {Init, "INIT"},
                                         {Rtr, "RTR"},
                                         {Rts, "RTS"},
                                         {Sqd, "SQD"},
                                         {Sqe, "SQE"},
                                         {Error, "ERR"}});
}

enum class MigrationState : std::uint8_t {
    Migrated,
    Rearm,
    Armed,
};
constexpr auto names(MigrationState /*tag*/) {
    using enum MigrationState;
    return std::to_array<Name<MigrationState>>(
        {{Migrated, "MIGRATED"}, {Rearm, "REARM"}, {Armed, "ARMED"}});
}

/// A bit of `ibv_qp_attr_mask`.
enum class QpAttribute : std::uint32_t {
    State = 1U << 0U,
    CurrentState = 1U << 1U,
    NotifyWhenDrained = 1U << 2U,
    AccessFlags = 1U << 3U,
    PKeyIndex = 1U << 4U,
    Port = 1U << 5U,
    QueueKey = 1U << 6U,
    Path = 1U << 7U,
    PathMtu = 1U << 8U,
    Timeout = 1U << 9U,
    RetryCount = 1U << 10U,
    RnrRetry = 1U << 11U,
    RqPsn = 1U << 12U,
    MaxRdAtomic = 1U << 13U,
    AlternatePath = 1U << 14U,
    MinRnrTimer = 1U << 15U,
    SqPsn = 1U << 16U,
    MaxDestRdAtomic = 1U << 17U,
    Migration = 1U << 18U,
    DestQpn = 1U << 20U,
};
template <>
inline constexpr bool is_flag<QpAttribute> = true;
constexpr auto names(QpAttribute /*tag*/) {
    using enum QpAttribute;
    return std::to_array<Name<QpAttribute>>({{State, "STATE"},
                                             {CurrentState, "CUR_STATE"},
                                             {NotifyWhenDrained, "EN_SQD_ASYNC_NOTIFY"},
                                             {AccessFlags, "ACCESS_FLAGS"},
                                             {PKeyIndex, "PKEY_INDEX"},
                                             {Port, "PORT"},
                                             {QueueKey, "QKEY"},
                                             {Path, "AV"},
                                             {PathMtu, "PATH_MTU"},
                                             {Timeout, "TIMEOUT"},
                                             {RetryCount, "RETRY_CNT"},
                                             {RnrRetry, "RNR_RETRY"},
                                             {RqPsn, "RQ_PSN"},
                                             {MaxRdAtomic, "MAX_QP_RD_ATOMIC"},
                                             {AlternatePath, "ALT_PATH"},
                                             {MinRnrTimer, "MIN_RNR_TIMER"},
                                             {SqPsn, "SQ_PSN"},
                                             {MaxDestRdAtomic, "MAX_DEST_RD_ATOMIC"},
                                             {Migration, "PATH_MIG_STATE"},
                                             {DestQpn, "DEST_QPN"}});
}

using QpMask = Flags<QpAttribute>;

/// `ibv_qp_cap`. A device may grant more than was asked for.
struct QpCapacity {
    std::uint32_t max_send_wr = 16;
    std::uint32_t max_recv_wr = 16;
    std::uint32_t max_send_sge = 1;
    std::uint32_t max_recv_sge = 1;
    std::uint32_t max_inline_data = 0;
    RDMALAB_FIELDS(max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data)
};

/// `ibv_srq_attr`.
struct SrqAttributes {
    std::uint32_t max_wr = 16;
    std::uint32_t max_sge = 1;
    /// An event comes when fewer receives than this are left. 0 means not armed.
    std::uint32_t limit = 0;
    RDMALAB_FIELDS(max_wr, max_sge, limit)
};

/// `ibv_qp_attr` and its mask in one: a member that is set is in the mask.
struct QpAttributes {
    std::optional<QpState> state{};
    std::optional<QpState> current_state{};
    // To INIT:
    std::optional<std::uint16_t> pkey_index{};
    std::optional<PortNumber> port{};
    std::optional<Flags<Access>> access{};
    std::optional<QKey> qkey{};
    // To RTR:
    std::optional<AddressVector> path{};
    std::optional<Mtu> path_mtu{};
    std::optional<Qpn> dest_qpn{};
    std::optional<Psn> rq_psn{};
    std::optional<std::uint8_t> max_dest_rd_atomic{};
    std::optional<std::uint8_t> min_rnr_timer{};
    // To RTS:
    std::optional<Psn> sq_psn{};
    std::optional<std::uint8_t> timeout{};
    std::optional<std::uint8_t> retry_count{};
    std::optional<std::uint8_t> rnr_retry{};
    std::optional<std::uint8_t> max_rd_atomic{};
    // Seldom used:
    std::optional<bool> notify_when_drained{};
    std::optional<AddressVector> alternate_path{};
    std::optional<MigrationState> migration{};
    RDMALAB_FIELDS(state, current_state, pkey_index, port, access, qkey, path, path_mtu, dest_qpn,
                   rq_psn, max_dest_rd_atomic, min_rnr_timer, sq_psn, timeout, retry_count,
                   rnr_retry, max_rd_atomic, notify_when_drained, alternate_path, migration)

    QpMask mask() const;
    /// Takes over every member that is set in `change`.
    void update(const QpAttributes& change);
};

} // namespace rdmalab
