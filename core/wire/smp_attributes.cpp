// The layouts agree with libibmad's table of fields. A field that no struct holds gets the value
// that an adapter or a switch reports once opensm has set it up with its defaults.

#include "core/wire/layouts.hpp"
#include "core/wire/smp.hpp"

#include <algorithm>
#include <bit>

namespace rdmalab::wire {
namespace {

using fabric::Generation;
using fabric::Width;

/// opensm's default for the lifetimes of packets and for the subnet's timeout: about a second.
constexpr unsigned usual_lifetime = 18;

void describe(Cursor& at, NodeDescription& description) {
    std::array<char, sizeof(SmpData)> text{};
    description.text.copy(text.data(), text.size());
    at.header("node-description", "NodeDescription");
    at.block("node-description.text", "NodeString", std::as_writable_bytes(std::span(text)));
    description.text.assign(text.begin(), std::ranges::find(text, '\0'));
    at.shown_as([&] {
        std::string shown = description.text;
        std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '.');
        return '"' + shown + '"';
    });
}

void describe(Cursor& at, NodeInfo& info) {
    constexpr unsigned oui_shift = 40;
    at.header("node-info", "NodeInfo");
    at.constant("mad.base-version", "BaseVersion", 8, 1);
    at.constant("mad.class-version", "ClassVersion", 8, 1);
    at.field("node-info.type", "NodeType", 8, info.type)
        .means([](std::uint64_t type) -> std::string {
            return type < 4 ? std::array{"", "CA", "Switch", "Router"}.at(type) : "";
        });
    at.field("node-info.ports", "NumPorts", 8, info.port_count);
    at.constant("node-info.system-guid", "SystemImageGUID", 64, info.node_guid.value).hex();
    at.field("node-info.node-guid", "NodeGUID", 64, info.node_guid);
    at.field("node-info.port-guid", "PortGUID", 64, info.port_guid);
    at.constant("node-info.partitions", "PartitionCap", 16,
                info.type == NodeInfo::Type::Switch ? 8 : 128);
    at.constant("node-info.model", "DeviceID", 16, 0).hex();
    at.constant("node-info.model", "Revision", 32, 0).hex();
    at.field("node-info.local-port", "LocalPortNum", 8, info.local_port);
    at.constant("node-info.vendor", "VendorID", 24, info.node_guid.value >> oui_shift).hex();
    at.reserve_rest(sizeof(SmpData));
}

void describe(Cursor& at, SwitchInfo& info) {
    at.header("switch-info", "SwitchInfo");
    at.field("switch-info.linear-cap", "LinearFDBCap", 16, info.linear_capacity);
    at.constant("switch-info.random", "RandomFDBCap", 16, 0);
    at.field("switch-info.multicast-cap", "MulticastFDBCap", 16, info.multicast_capacity);
    at.field("switch-info.linear-top", "LinearFDBTop", 16, info.linear_top);
    at.constant("switch-info.random", "DefaultPort", 8, 0);
    at.constant("switch-info.default-multicast", "DefaultMulticastPrimaryPort", 8, 255);
    at.constant("switch-info.default-multicast", "DefaultMulticastNotPrimaryPort", 8, 255);
    at.constant("switch-info.lifetime", "LifeTimeValue", 5, usual_lifetime).means(timeout_meaning);
    at.field("switch-info.state-change", "PortStateChange", 1, info.port_state_changed);
    at.constant("switch-info.sl-to-vl", "OptimizedSLtoVLMapping", 2, 0);
    at.constant("switch-info.random", "LIDsPerPort", 16, 0);
    at.constant("switch-info.enforcement", "PartitionEnforcementCap", 16, 0);
    at.constant("switch-info.enforcement", "InboundEnforcementCap", 1, 0);
    at.constant("switch-info.enforcement", "OutboundEnforcementCap", 1, 0);
    at.constant("port-info.raw", "FilterRawInboundCap", 1, 0);
    at.constant("port-info.raw", "FilterRawOutboundCap", 1, 0);
    at.constant("switch-info.enhanced", "EnhancedPort0", 1, 0);
    at.reserved(11);
    at.constant("switch-info.multicast-top", "MulticastFDBTop", 16, 0).hex();
    at.reserve_rest(sizeof(SmpData));
}

// In PortInfo, a width or a speed is the bit whose number is its place in one of these lists.
constexpr std::array widths{Width::X1, Width::X4, Width::X8, Width::X12, Width::X2};
constexpr std::array speeds{Generation::Sdr, Generation::Ddr, Generation::Qdr};
constexpr std::array extended_speeds{Generation::Fdr, Generation::Edr, Generation::Hdr,
                                     Generation::Ndr};

/// The bits of all the values from `least` to `most`.
template <class E, std::size_t N>
unsigned bits_of(const std::array<E, N>& list, E least, E most) {
    unsigned bits = 0;
    for (std::size_t i = 0; i < N; ++i) {
        bits |= list.at(i) >= least && list.at(i) <= most ? 1U << i : 0;
    }
    return bits;
}

template <class E, std::size_t N>
E value_of(const std::array<E, N>& list, unsigned bit, E otherwise) {
    const auto place = static_cast<std::size_t>(std::countr_zero(bit));
    return place < N ? list.at(place) : otherwise;
}

template <const auto& List>
std::string set_meaning(std::uint64_t bits) {
    std::vector<std::string> set;
    for (std::size_t i = 0; i < List.size(); ++i) {
        if ((bits >> i & 1U) != 0) {
            set.push_back(to_text(List.at(i)));
        }
    }
    return join(set, ", ");
}

std::string physical_state_meaning(std::uint64_t state) {
    constexpr std::array states{
        "no change",         "Sleep",  "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
        "LinkErrorRecovery", "PhyTest"};
    return state < states.size() ? states.at(state) : "";
}

/// The fields of PortInfo that hold its struct's members in another form.
struct PortCodes {
    static constexpr std::uint32_t is_sm = 1U << 1U;
    static constexpr std::uint32_t has_system_guid = 1U << 11U;
    static constexpr std::uint32_t has_extended_speeds = 1U << 14U;
    static constexpr std::uint32_t has_second_mask = 1U << 15U;
    // In the second mask:
    static constexpr unsigned has_2x = 1U << 4U;
    static constexpr unsigned has_hdr = 1U << 5U;
    static constexpr unsigned has_ndr = 1U << 10U;

    explicit PortCodes(const PortInfo& info) {
        const auto [generation, lanes] = info.rate;
        width = bits_of(widths, lanes, lanes);
        widths_supported = width | bits_of(widths, Width::X1, Width::X1);
        speeds_supported = bits_of(speeds, Generation::Sdr, generation);
        speed = std::bit_floor(speeds_supported);
        extended_supported = bits_of(extended_speeds, Generation::Fdr, generation);
        extended_speed = std::bit_floor(extended_supported);
        second_mask = (lanes == Width::X2 ? has_2x : 0) |
                      (generation >= Generation::Hdr ? has_hdr : 0) |
                      (generation >= Generation::Ndr ? has_ndr : 0);
        capabilities = has_system_guid | (info.is_sm ? is_sm : 0) |
                       (extended_speed != 0 ? has_extended_speeds : 0) |
                       (second_mask != 0 ? has_second_mask : 0);
        state = info.state.value_or(PortState{});
    }

    void decode(PortInfo& info) const {
        info.is_sm = (capabilities & is_sm) != 0;
        info.rate = {
            value_of(extended_speeds, extended_speed, value_of(speeds, speed, Generation::Sdr)),
            value_of(widths, width, Width::X1)};
        info.state = state == PortState{} ? std::nullopt : std::optional(state);
    }

    std::uint32_t capabilities = 0;
    unsigned second_mask = 0;
    unsigned width = 0;
    unsigned widths_supported = 0;
    unsigned speed = 0;
    unsigned speeds_supported = 0;
    unsigned extended_speed = 0;
    unsigned extended_supported = 0;
    PortState state{};
};

void describe_link(Cursor& at, PortInfo& info, PortCodes& codes) {
    at.constant("port-info.widths", "LinkWidthEnabled", 8, codes.widths_supported)
        .means(set_meaning<widths>);
    at.constant("port-info.widths", "LinkWidthSupported", 8, codes.widths_supported)
        .means(set_meaning<widths>);
    at.field("port-info.width", "LinkWidthActive", 8, codes.width).means(set_meaning<widths>);
    at.constant("port-info.speeds", "LinkSpeedSupported", 4, codes.speeds_supported)
        .means(set_meaning<speeds>);
    at.field("port-info.state", "PortState", 4, codes.state);
    at.field("port-info.physical-state", "PortPhysicalState", 4, info.physical_state)
        .means(physical_state_meaning);
    at.constant("port-info.down-state", "LinkDownDefaultState", 4,
                number_of(PhysicalState::Polling))
        .means(physical_state_meaning);
    at.constant("port-info.mkey", "M_KeyProtectBits", 2, 0);
    at.reserved(3);
    at.constant("port-info.lmc", "LMC", 3, 0);
    at.field("port-info.speed", "LinkSpeedActive", 4, codes.speed).means(set_meaning<speeds>);
    at.constant("port-info.speeds", "LinkSpeedEnabled", 4, codes.speeds_supported)
        .means(set_meaning<speeds>);
}

void describe_lanes(Cursor& at, PortInfo& info) {
    constexpr unsigned eight_lanes = 4;
    const auto lanes_meaning = [](std::uint64_t code) -> std::string {
        return code < 6 ? std::array{"", "VL0", "VL0-1", "VL0-3", "VL0-7", "VL0-14"}.at(code) : "";
    };
    at.field("port-info.neighbor-mtu", "NeighborMTU", 4, info.neighbor_mtu);
    at.constant("port-info.sm-sl", "MasterSMSL", 4, 0);
    at.constant("port-info.lanes", "VLCap", 4, eight_lanes).means(lanes_meaning);
    at.constant("port-info.init", "InitType", 4, 0);
    at.constant("port-info.arbitration", "VLHighLimit", 8, 0);
    at.constant("port-info.arbitration", "VLArbitrationHighCap", 8, 8);
    at.constant("port-info.arbitration", "VLArbitrationLowCap", 8, 8);
    at.constant("port-info.init", "InitTypeReply", 4, 0);
    at.field("port-info.mtu-cap", "MTUCap", 4, info.mtu_capability);
    at.constant("port-info.stall", "VLStallCount", 3, 7);
    at.constant("port-info.stall", "HOQLife", 5, usual_lifetime).means(timeout_meaning);
    at.constant("port-info.lanes", "OperationalVLs", 4, eight_lanes).means(lanes_meaning);
}

void describe_policing(Cursor& at) {
    at.constant("port-info.enforcement", "PartitionEnforcementInbound", 1, 0);
    at.constant("port-info.enforcement", "PartitionEnforcementOutbound", 1, 0);
    at.constant("port-info.raw", "FilterRawInbound", 1, 0);
    at.constant("port-info.raw", "FilterRawOutbound", 1, 0);
    at.constant("port-info.violations", "M_KeyViolations", 16, 0);
    at.constant("port-info.violations", "P_KeyViolations", 16, 0);
    at.constant("port-info.violations", "Q_KeyViolations", 16, 0);
    at.constant("port-info.guid-cap", "GUIDCap", 8, 1);
    at.constant("port-info.reregister", "ClientReregister", 1, 0);
    at.constant("port-info.trap-suppression", "MulticastPKeyTrapSuppressionEnabled", 2, 0);
    at.constant("port-info.timeouts", "SubnetTimeOut", 5, usual_lifetime).means(timeout_meaning);
    at.reserved(3);
    at.constant("port-info.timeouts", "RespTimeValue", 5, 16).means(timeout_meaning);
    at.constant("port-info.thresholds", "LocalPhyErrors", 4, 8);
    at.constant("port-info.thresholds", "OverrunErrors", 4, 8);
    at.constant("port-info.hints", "MaxCreditHint", 16, 0);
    at.reserved(8);
    at.constant("port-info.hints", "LinkRoundTripLatency", 24, 0);
}

void describe(Cursor& at, PortInfo& info) {
    PortCodes codes(info);
    at.header("port-info", "PortInfo");
    at.constant("port-info.mkey", "M_Key", 64, 0).hex();
    at.field("port-info.gid-prefix", "GidPrefix", 64, info.gid_prefix).hex();
    at.field("port-info.lid", "LID", 16, info.lid);
    at.field("port-info.sm-lid", "MasterSMLID", 16, info.sm_lid);
    at.field("port-info.capabilities", "CapabilityMask", 32, codes.capabilities)
        .hex()
        .means([](std::uint64_t mask) -> std::string {
            return (mask & PortCodes::is_sm) != 0 ? "IsSM" : "";
        });
    at.constant("port-info.diagnostic", "DiagCode", 16, 0);
    at.constant("port-info.mkey", "M_KeyLeasePeriod", 16, 0);
    at.field("node-info.local-port", "LocalPortNum", 8, info.local_port);
    describe_link(at, info, codes);
    describe_lanes(at, info);
    describe_policing(at);
    const Cursor::Meaning extended = set_meaning<extended_speeds>;
    at.constant("port-info.capabilities", "CapabilityMask2", 16, codes.second_mask).hex();
    at.field("port-info.extended-speed", "LinkSpeedExtActive", 4, codes.extended_speed)
        .means(extended);
    at.constant("port-info.speeds", "LinkSpeedExtSupported", 4, codes.extended_supported)
        .means(extended);
    at.reserved(3);
    at.constant("port-info.speeds", "LinkSpeedExtEnabled", 5, codes.extended_supported)
        .means(extended);
    codes.decode(info);
}

void describe(Cursor& at, ForwardingBlock& block, std::uint32_t modifier = 0) {
    std::size_t lid = modifier * ForwardingBlock::size;
    at.header("forwarding", "LinearForwardingTable");
    for (PortNumber& port : block.ports) {
        at.field("forwarding.port", "LID", 8, port)
            .numbered(lid++)
            .means([](std::uint64_t out) -> std::string {
                return out == ForwardingBlock::no_route ? "no route" : "";
            });
    }
}

void describe(Cursor& at, MulticastBlock& block, std::uint32_t modifier = 0) {
    constexpr std::uint32_t block_count = 512;
    std::size_t lid = first_multicast_lid.value + modifier % block_count * MulticastBlock::size;
    at.header("multicast-forwarding", "MulticastForwardingTable");
    for (std::uint16_t& mask : block.masks) {
        at.field("multicast-forwarding.mask", "MLID", 16, mask).hex().numbered(lid++);
    }
}

template <class Attribute, class... Context>
bool dissect_as(Cursor& at, Context... context) {
    Attribute value;
    describe(at, value, context...);
    return true;
}

} // namespace

bool dissect_attribute(Cursor& at, const MadHeader& header) {
    switch (static_cast<SmpAttribute>(header.attribute)) {
    case NodeDescription::attribute: return dissect_as<NodeDescription>(at);
    case NodeInfo::attribute: return dissect_as<NodeInfo>(at);
    case SwitchInfo::attribute: return dissect_as<SwitchInfo>(at);
    case PortInfo::attribute: return dissect_as<PortInfo>(at);
    case ForwardingBlock::attribute: return dissect_as<ForwardingBlock>(at, header.modifier);
    case MulticastBlock::attribute: return dissect_as<MulticastBlock>(at, header.modifier);
    }
    return false;
}

template <class Attribute>
SmpData pack(const Attribute& value) {
    SmpData data{};
    Cursor at = Cursor::writing(data);
    Attribute copy = value;
    describe(at, copy);
    return data;
}

template <class Attribute>
Attribute unpack(const SmpData& data) {
    Cursor at = Cursor::reading(data);
    Attribute value;
    describe(at, value);
    return value;
}

template SmpData pack(const NodeDescription&);
template NodeDescription unpack(const SmpData&);
template SmpData pack(const NodeInfo&);
template NodeInfo unpack(const SmpData&);
template SmpData pack(const SwitchInfo&);
template SwitchInfo unpack(const SmpData&);
template SmpData pack(const PortInfo&);
template PortInfo unpack(const SmpData&);
template SmpData pack(const ForwardingBlock&);
template ForwardingBlock unpack(const SmpData&);
template SmpData pack(const MulticastBlock&);
template MulticastBlock unpack(const SmpData&);

} // namespace rdmalab::wire
