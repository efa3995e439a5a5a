#pragma once

// The attributes of subnet management. Times are coded like a QP's `timeout`.

#include "core/fabric/link_rate.hpp"
#include "core/verbs/device.hpp"
#include "core/verbs/manager_state.hpp"
#include "core/wire/mad.hpp"

namespace rdmalab::wire {

enum class SmpAttribute : std::uint16_t {
    Notice = 0x02,
    NodeDescription = 0x10,
    NodeInfo = 0x11,
    SwitchInfo = 0x12,
    GuidInfo = 0x14,
    PortInfo = 0x15,
    PKeyTable = 0x16,
    SlToVlTable = 0x17,
    ArbitrationTable = 0x18,
    LinearForwardingTable = 0x19,
    MulticastForwardingTable = 0x1b,
    SmInfo = 0x20,
    VendorPortInfo = 0xff90,
};
constexpr auto names(SmpAttribute /*tag*/) {
    using enum SmpAttribute;
    return std::to_array<Name<SmpAttribute>>(
        {{Notice, "Notice"},
         {NodeDescription, "NodeDescription"},
         {NodeInfo, "NodeInfo"},
         {SwitchInfo, "SwitchInfo"},
         {GuidInfo, "GUIDInfo"},
         {PortInfo, "PortInfo"},
         {PKeyTable, "P_KeyTable"},
         {SlToVlTable, "SLtoVLMappingTable"},
         {ArbitrationTable, "VLArbitrationTable"},
         {LinearForwardingTable, "LinearForwardingTable"},
         {MulticastForwardingTable, "MulticastForwardingTable"},
         {SmInfo, "SMInfo"},
         {VendorPortInfo, "MlnxExtPortInfo"}});
}

using SmpData = std::array<std::byte, 64>;

struct NodeDescription {
    static constexpr auto attribute = SmpAttribute::NodeDescription;
    std::string text{};
};

struct NodeInfo {
    static constexpr auto attribute = SmpAttribute::NodeInfo;
    enum class Type : std::uint8_t { Adapter = 1, Switch = 2 };

    Type type = Type::Adapter;
    PortNumber port_count = 0;
    Guid system_guid{};
    Guid node_guid{};
    Guid port_guid{};
    /// The entries in the P_Key table of an adapter's port, or of a switch's port 0.
    std::uint16_t partition_capacity = 0;
    std::uint16_t device_id = 0;
    std::uint32_t revision = 0;
    /// The port by which this SMP came in.
    PortNumber local_port = 0;
    std::uint32_t vendor_id = 0;
};

struct SwitchInfo {
    static constexpr auto attribute = SmpAttribute::SwitchInfo;

    std::uint16_t linear_capacity = 0;
    std::uint16_t multicast_capacity = 0;
    /// The highest LID that the switch forwards.
    Lid linear_top{};
    PortNumber default_multicast_primary = 0;
    PortNumber default_multicast_other = 0;
    std::uint8_t lifetime = 0;
    /// A port has gone up or down since this was cleared, which writing true does.
    bool port_state_changed = false;
    /// One SlToVlTable can set all ports.
    bool optimized_sl_to_vl = false;
    /// The entries in the P_Key table of each port but 0.
    std::uint16_t enforcement_capacity = 0;
    bool can_enforce_inbound = false;
    bool can_enforce_outbound = false;
    bool enhanced_port0 = false;
    Lid multicast_top{};
};

/// The bits of PortInfo's CapabilityMask.
namespace capability {
inline constexpr std::uint32_t is_sm = 1U << 1U;
inline constexpr std::uint32_t traps = 1U << 3U;
inline constexpr std::uint32_t sl_mapping = 1U << 6U;
inline constexpr std::uint32_t system_guid = 1U << 11U;
inline constexpr std::uint32_t switch_pkey_trap = 1U << 12U;
inline constexpr std::uint32_t extended_speeds = 1U << 14U;
inline constexpr std::uint32_t second_mask = 1U << 15U;
inline constexpr std::uint32_t connection_management = 1U << 16U;
inline constexpr std::uint32_t vendor_class = 1U << 20U;
inline constexpr std::uint32_t mask_notice = 1U << 22U;
inline constexpr std::uint32_t client_reregistration = 1U << 25U;
// Of CapabilityMask2:
inline constexpr std::uint16_t width_2x = 1U << 4U;
inline constexpr std::uint16_t speed_hdr = 1U << 5U;
inline constexpr std::uint16_t speed_ndr = 1U << 10U;
} // namespace capability

// In PortInfo, a width or a speed is the bit whose number is its place in one of these lists.
inline constexpr std::array coded_widths{fabric::Width::X1, fabric::Width::X4, fabric::Width::X8,
                                         fabric::Width::X12, fabric::Width::X2};
inline constexpr std::array coded_speeds{fabric::Generation::Sdr, fabric::Generation::Ddr,
                                         fabric::Generation::Qdr};
inline constexpr std::array coded_extended_speeds{fabric::Generation::Fdr, fabric::Generation::Edr,
                                                  fabric::Generation::Hdr, fabric::Generation::Ndr};
inline constexpr std::array coded_vendor_speeds{fabric::Generation::Fdr10};

/// Sets of widths or of speeds, as bits. In a Set, an `enabled` of 0 means no change.
struct LinkChoice {
    std::uint8_t supported = 0;
    std::uint8_t enabled = 0;
    std::uint8_t active = 0;
};

/// The modifier is the port's number. A switch's address, keys and capabilities are in port 0's.
struct PortInfo {
    static constexpr auto attribute = SmpAttribute::PortInfo;
    /// In the modifier: the sender knows of the extended speeds, so its Set of them counts.
    static constexpr std::uint32_t knows_extended_speeds = 1U << 31U;
    /// A `head_of_queue_lifetime` from here on is for ever.
    static constexpr std::uint8_t endless_lifetime = 20;

    std::uint64_t m_key = 0;
    std::uint64_t gid_prefix = 0;
    Lid lid{};
    Lid sm_lid{};
    std::uint32_t capabilities = 0;
    std::uint16_t more_capabilities = 0;
    /// In seconds.
    std::uint16_t m_key_lease = 0;
    PortNumber local_port = 0;
    LinkChoice widths{};
    LinkChoice speeds{};
    LinkChoice extended_speeds{};
    /// In a Set, nothing means no change.
    std::optional<PortState> state{};
    PhysicalState physical_state = PhysicalState::NoChange;
    PhysicalState down_default_state = PhysicalState::NoChange;
    std::uint8_t m_key_protection = 0;
    std::uint8_t lmc = 0;
    Mtu neighbor_mtu = Mtu::Bytes256;
    Mtu mtu_capability = Mtu::Bytes256;
    std::uint8_t sm_service_level = 0;
    /// Numbers of data lanes: 1, 2, 4, 8 or 15. In a Set, 0 means no change.
    std::uint8_t lane_capability = 0;
    std::uint8_t operational_lanes = 0;
    std::uint8_t high_limit = 0;
    std::uint8_t high_arbitration_capacity = 0;
    std::uint8_t low_arbitration_capacity = 0;
    std::uint8_t stall_count = 0;
    std::uint8_t head_of_queue_lifetime = 0;
    bool enforce_inbound = false;
    bool enforce_outbound = false;
    std::uint16_t m_key_violations = 0;
    std::uint16_t pkey_violations = 0;
    std::uint16_t qkey_violations = 0;
    std::uint8_t guid_capacity = 0;
    bool client_reregister = false;
    std::uint8_t subnet_timeout = 0;
    std::uint8_t response_time = 0;
    std::uint8_t physical_error_threshold = 0;
    std::uint8_t overrun_threshold = 0;

    bool is_sm() const { return (capabilities & capability::is_sm) != 0; }
    /// FDR10 reads as QDR, as on real switches: only VendorPortInfo tells them apart.
    fabric::LinkRate rate() const;
    /// As a Set, this leaves the port's states and its link as they are.
    PortInfo unchanged() const;
};

/// Mellanox's ExtendedPortInfo. The modifier is the port's number.
struct VendorPortInfo {
    static constexpr auto attribute = SmpAttribute::VendorPortInfo;
    static constexpr std::uint32_t vendor_id = 0x0002c9;

    bool state_change_enabled = false;
    LinkChoice speeds{};

    bool is_fdr10() const { return (speeds.active & 1U) != 0; }
};

/// The modifier is the block's number.
struct GuidBlock {
    static constexpr auto attribute = SmpAttribute::GuidInfo;
    static constexpr std::size_t size = 8;

    std::array<Guid, size> guids{};
};

struct PKeyBlock {
    static constexpr auto attribute = SmpAttribute::PKeyTable;
    static constexpr std::size_t size = 32;
    /// The modifier has the block in its low bits, and a switch's port from this bit up.
    static constexpr unsigned port_shift = 16;

    std::array<PKey, size> pkeys{};
};

/// For a switch the modifier has the output port in its low byte, and the input port in the next.
struct SlToVlTable {
    static constexpr auto attribute = SmpAttribute::SlToVlTable;
    static constexpr unsigned input_shift = 8;
    // In the modifier of a Set, where SwitchInfo allows it. Port 0 is an input, but not an output,
    // unless it is enhanced.
    static constexpr std::uint32_t all_outputs = 1U << 16U;
    static constexpr std::uint32_t all_inputs = 1U << 17U;

    std::array<std::uint8_t, 16> lanes{};
};

struct ArbitrationBlock {
    static constexpr auto attribute = SmpAttribute::ArbitrationTable;
    static constexpr std::size_t size = 32;
    /// The modifier has a switch's port in its low bits, and the block from this bit up.
    static constexpr unsigned block_shift = 16;
    /// The first of each table's two blocks.
    static constexpr std::uint32_t low_block = 1;
    static constexpr std::uint32_t high_block = 3;

    struct Entry {
        std::uint8_t lane = 0;
        /// In blocks of 64 bytes.
        std::uint8_t weight = 0;
    };
    std::array<Entry, size> entries{};
};

/// The output ports for 64 LIDs. The modifier is the first of them, divided by 64.
struct ForwardingBlock {
    static constexpr auto attribute = SmpAttribute::LinearForwardingTable;
    static constexpr std::size_t size = 64;
    static constexpr PortNumber no_route = 255;

    std::array<PortNumber, size> ports{};
};

/// For 32 multicast LIDs, which of 16 ports get a copy.
struct MulticastBlock {
    static constexpr auto attribute = SmpAttribute::MulticastForwardingTable;
    static constexpr std::size_t size = 32;
    static constexpr std::size_t ports_per_mask = 16;
    /// The modifier has the block in its low bits, and the group of 16 ports from this bit up.
    static constexpr unsigned port_group_shift = 28;

    std::array<std::uint16_t, size> masks{};
};

struct SmInfo {
    static constexpr auto attribute = SmpAttribute::SmInfo;
    /// The modifier of a Set.
    enum class Control : std::uint8_t { Handover = 1, Acknowledge, Disable, Standby, Discover };

    Guid guid{};
    std::uint64_t sm_key = 0;
    std::uint32_t activity = 0;
    std::uint8_t priority = 0;
    ManagerState state = ManagerState::NotActive;
};

enum class Trap : std::uint16_t {
    LinkState = 128,
    Capabilities = 144,
    BadMKey = 256,
    BadPKey = 257,
    BadQKey = 258,
    SwitchBadPKey = 259,
};
constexpr auto names(Trap /*tag*/) {
    using enum Trap;
    return std::to_array<Name<Trap>>({{LinkState, "link state changed"},
                                      {Capabilities, "capabilities changed"},
                                      {BadMKey, "bad M_Key"},
                                      {BadPKey, "bad P_Key"},
                                      {BadQKey, "bad Q_Key"},
                                      {SwitchBadPKey, "bad P_Key at a switch's port"}});
}

/// What a Trap, and the TrapRepress that stops it repeating, carry.
struct Notice {
    static constexpr auto attribute = SmpAttribute::Notice;

    /// The packet that had the bad key.
    struct Offender {
        Lid slid{};
        Lid dlid{};
        std::uint64_t key = 0;
        std::uint8_t service_level = 0;
        Qpn source_qp{};
        Qpn dest_qp{};
        // If it was an SMP:
        Method method{};
        SmpAttribute attribute{};
        std::uint32_t modifier = 0;
    };

    Trap trap = Trap::LinkState;
    NodeInfo::Type producer = NodeInfo::Type::Switch;
    Lid issuer{};
    /// Of trap 144: the new CapabilityMask.
    std::uint32_t capabilities = 0;
    /// Of traps 256 to 259.
    Offender offender{};
    /// Of trap 259.
    PortNumber port = 0;
};

// Defined for each attribute above.
template <class Attribute>
SmpData pack(const Attribute& value);
template <class Attribute>
Attribute unpack(const SmpData& data);

} // namespace rdmalab::wire
