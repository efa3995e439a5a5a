#pragma once

// The enums have the values of libibverbs, and its spellings without the IBV_ prefixes.

#include "core/base/flags.hpp"
#include "core/base/reflect.hpp"
#include "core/verbs/ids.hpp"

namespace rdmalab {

/// The most payload in one packet.
enum class Mtu : std::uint8_t {
    Bytes256 = 1,
    Bytes512,
    Bytes1024,
    Bytes2048,
    Bytes4096,
};
constexpr auto names(Mtu /*tag*/) {
    using enum Mtu;
    return std::to_array<Name<Mtu>>({{Bytes256, "256"},
                                     {Bytes512, "512"},
                                     {Bytes1024, "1024"},
                                     {Bytes2048, "2048"},
                                     {Bytes4096, "4096"}});
}

constexpr std::uint32_t bytes_in(Mtu mtu) {
    return 128U << number_of(mtu);
}

enum class PortState : std::uint8_t {
    Down = 1,
    Init,
    Armed,
    Active,
};
constexpr auto names(PortState /*tag*/) {
    using enum PortState;
    return std::to_array<Name<PortState>>(
        {{Down, "DOWN"}, {Init, "INIT"}, {Armed, "ARMED"}, {Active, "ACTIVE"}});
}

/// Of the link beneath a port. It polls for a peer, trains with it, and is then up.
enum class PhysicalState : std::uint8_t {
    NoChange = 0, ///< Only in a subnet manager's request.
    Sleep,
    Polling,
    Disabled,
    Training,
    LinkUp,
    ErrorRecovery,
};
constexpr auto names(PhysicalState /*tag*/) {
    using enum PhysicalState;
    return std::to_array<Name<PhysicalState>>({{Sleep, "Sleep"},
                                               {Polling, "Polling"},
                                               {Disabled, "Disabled"},
                                               {Training, "PortConfigurationTraining"},
                                               {LinkUp, "LinkUp"},
                                               {ErrorRecovery, "LinkErrorRecovery"}});
}

enum class LinkLayer : std::uint8_t {
    InfiniBand = 1,
    Ethernet,
};
constexpr auto names(LinkLayer /*tag*/) {
    using enum LinkLayer;
    return std::to_array<Name<LinkLayer>>({{InfiniBand, "InfiniBand"}, {Ethernet, "Ethernet"}});
}

enum class AsyncEventType : std::uint8_t {
    CqError,
    QpFatal,
    QpRequestError,
    QpAccessError,
    CommunicationEstablished,
    SqDrained,
    PathMigrated,
    PathMigrationError,
    DeviceFatal,
    PortActive,
    PortError,
    LidChanged,
    PKeyChanged,
    SmChanged,
    SrqError,
    SrqLimitReached,
    QpLastWqeReached,
    ClientReregister,
    GidChanged,
};
constexpr auto names(AsyncEventType /*tag*/) {
    using enum AsyncEventType;
    return std::to_array<Name<AsyncEventType>>({{CqError, "CQ_ERR"},
                                                {QpFatal, "QP_FATAL"},
                                                {QpRequestError, "QP_REQ_ERR"},
                                                {QpAccessError, "QP_ACCESS_ERR"},
                                                {CommunicationEstablished, "COMM_EST"},
                                                {SqDrained, "SQ_DRAINED"},
                                                {PathMigrated, "PATH_MIG"},
                                                {PathMigrationError, "PATH_MIG_ERR"},
                                                {DeviceFatal, "DEVICE_FATAL"},
                                                {PortActive, "PORT_ACTIVE"},
                                                {PortError, "PORT_ERR"},
                                                {LidChanged, "LID_CHANGE"},
                                                {PKeyChanged, "PKEY_CHANGE"},
                                                {SmChanged, "SM_CHANGE"},
                                                {SrqError, "SRQ_ERR"},
                                                {SrqLimitReached, "SRQ_LIMIT_REACHED"},
                                                {QpLastWqeReached, "QP_LAST_WQE_REACHED"},
                                                {ClientReregister, "CLIENT_REREGISTER"},
                                                {GidChanged, "GID_CHANGE"}});
}

struct AsyncEvent {
    AsyncEventType type{};
    /// The QP, CQ, SRQ or port that the type speaks of.
    std::uint32_t subject = 0;
    RDMALAB_FIELDS(type, subject)
};

struct DeviceAttributes {
    std::string name{};
    Guid node_guid{};
    PortNumber ports = 0;
    std::uint32_t max_qp = 0;
    std::uint32_t max_qp_wr = 0;
    std::uint32_t max_sge = 0;
    std::uint32_t max_cq = 0;
    std::uint32_t max_cqe = 0;
    std::uint32_t max_mr = 0;
    std::uint32_t max_pd = 0;
    std::uint32_t max_srq = 0;
    std::uint32_t max_srq_wr = 0;
    std::uint32_t max_srq_sge = 0;
    std::uint32_t max_qp_rd_atom = 0;
    std::uint32_t max_qp_init_rd_atom = 0;
    RDMALAB_FIELDS(name, node_guid, ports, max_qp, max_qp_wr, max_sge, max_cq, max_cqe, max_mr,
                   max_pd, max_srq, max_srq_wr, max_srq_sge, max_qp_rd_atom, max_qp_init_rd_atom)
};

/// Of one lane: `active_speed`.
enum class LaneSpeed : std::uint8_t {
    Sdr = 1,
    Ddr = 2,
    Qdr = 4,
    Fdr10 = 8,
    Fdr = 16,
    Edr = 32,
    Hdr = 64,
    Ndr = 128,
};
constexpr auto names(LaneSpeed /*tag*/) {
    using enum LaneSpeed;
    return std::to_array<Name<LaneSpeed>>({{Sdr, "SDR"},
                                           {Ddr, "DDR"},
                                           {Qdr, "QDR"},
                                           {Fdr10, "FDR10"},
                                           {Fdr, "FDR"},
                                           {Edr, "EDR"},
                                           {Hdr, "HDR"},
                                           {Ndr, "NDR"}});
}

struct PortAttributes {
    PortState state = PortState::Down;
    LinkLayer link_layer = LinkLayer::InfiniBand;
    Mtu active_mtu = Mtu::Bytes256;
    Lid lid{};
    Lid sm_lid{};
    std::uint32_t max_message = 0;
    PhysicalState physical_state = PhysicalState::Polling;
    /// `active_width`, as a count. It and the speed mean nothing until the link is up.
    std::uint8_t lanes = 0;
    LaneSpeed speed = LaneSpeed::Sdr;
    /// The port answers to 2^lmc LIDs, from `lid` on.
    std::uint8_t lmc = 0;
    std::uint8_t sm_service_level = 0;
    std::uint16_t pkey_table_length = 0;
    std::uint32_t pkey_violations = 0;
    std::uint32_t qkey_violations = 0;
    /// Most entries may be empty.
    std::uint32_t gid_table_length = 0;
    RDMALAB_FIELDS(state, link_layer, active_mtu, lid, sm_lid, max_message, physical_state, lanes,
                   speed, lmc, sm_service_level, pkey_table_length, pkey_violations,
                   qkey_violations, gid_table_length)
};

/// `ibv_gid_type`.
enum class GidType : std::uint8_t { InfiniBand, RoceV1, RoceV2 };
constexpr auto names(GidType /*tag*/) {
    using enum GidType;
    return std::to_array<Name<GidType>>(
        {{InfiniBand, "InfiniBand"}, {RoceV1, "RoCE v1"}, {RoceV2, "RoCE v2"}});
}

/// `ibv_gid_entry`.
struct GidEntry {
    std::uint8_t index = 0;
    Gid gid{};
    GidType type = GidType::InfiniBand;
    /// On RoCE, the network interface whose address this is.
    std::string interface{};
    RDMALAB_FIELDS(index, gid, type, interface)
};

/// The port and the GID through which a program reaches the network.
struct LocalPort {
    PortNumber number = 1;
    std::uint8_t gid_index = 0;
    LinkLayer link_layer = LinkLayer::InfiniBand;
    Mtu mtu = Mtu::Bytes256;
    Lid lid{};
    Gid gid{};
    RDMALAB_FIELDS(number, gid_index, link_layer, mtu, lid, gid)
};

/// What goes into a global route header. RoCE always needs one; InfiniBand only for multicast
/// and to leave the subnet.
struct GlobalRoute {
    Gid dgid{};
    std::uint8_t sgid_index = 0;
    std::uint8_t hop_limit = 64;
    std::uint8_t traffic_class = 0;
    std::uint32_t flow_label = 0;
    RDMALAB_FIELDS(dgid, sgid_index, hop_limit, traffic_class, flow_label)
};

/// The way to a peer's port: `ibv_ah_attr`.
struct AddressVector {
    Lid dlid{};
    std::uint8_t service_level = 0;
    PortNumber port = 1;
    std::optional<GlobalRoute> global{};
    /// With an LMC, which of the port's LIDs the packets come from.
    std::uint8_t source_path_bits = 0;
    RDMALAB_FIELDS(dlid, service_level, port, global, source_path_bits)
};

} // namespace rdmalab
