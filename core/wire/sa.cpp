// The layouts agree with opensm's ib_types.h.

#include "core/wire/sa.hpp"

#include "core/wire/layouts.hpp"

namespace rdmalab::wire {
namespace {

using Record = decltype(SaMad::record);

/// What follows the SA header, whatever the size of the record in it.
constexpr std::size_t data_size = 200;

/// Gb/s as links are sold, indexed by `ibv_rate`.
constexpr std::array<double, 25> rates{0,   0,   2.5, 10,  30,  5,   20, 40, 60,  80,  120, 14,  56,
                                       112, 168, 25,  100, 200, 300, 28, 50, 400, 600, 800, 1200};

void describe(Cursor& at, std::string_view selector_name, Selected& selected) {
    at.field("path.selector", selector_name, 2, selected.selector)
        .means([](std::uint64_t code) -> std::string {
            return std::array{">", "<", "=", "best"}.at(code);
        });
}

void describe_mtu(Cursor& at, Selected& mtu) {
    describe(at, "MTUSelector", mtu);
    at.field("path.mtu", "MTU", 6, mtu.value).means(Cursor::name_of<Mtu>);
}

void describe_rate_and_lifetime(Cursor& at, Selected& rate, Selected& lifetime) {
    describe(at, "RateSelector", rate);
    at.field("path.rate", "Rate", 6, rate.value).means(rate_meaning);
    describe(at, "PacketLifeTimeSelector", lifetime);
    at.field("path.lifetime", "PacketLifeTime", 6, lifetime.value).means(timeout_meaning);
}

void describe(Cursor& at, PathRecord& path) {
    at.header("path", "PathRecord");
    at.field("cm.service", "ServiceID", 64, path.service).hex();
    at.field("path.gid", "DGID", path.dgid);
    at.field("path.gid", "SGID", path.sgid);
    at.field("path.lid", "DLID", 16, path.dlid);
    at.field("path.lid", "SLID", 16, path.slid);
    at.constant("path.raw", "RawTraffic", 1, 0);
    at.reserved(3);
    at.field("grh.flow", "FlowLabel", 20, path.flow_label);
    at.field("grh.hop-limit", "HopLimit", 8, path.hop_limit);
    at.field("grh.class", "TClass", 8, path.traffic_class);
    at.field("path.reversible", "Reversible", 1, path.reversible);
    at.field("path.count", "NumbPath", 7, path.paths);
    at.field("bth.pkey", "P_Key", 16, path.pkey);
    at.constant("path.qos", "QoSClass", 12, 0);
    at.field("lrh.sl", "SL", 4, path.service_level);
    describe_mtu(at, path.mtu);
    describe_rate_and_lifetime(at, path.rate, path.packet_lifetime);
    at.constant("path.preference", "Preference", 8, 0);
    at.reserved(48);
}

void describe(Cursor& at, MemberRecord& member) {
    at.header("member", "MCMemberRecord");
    at.field("member.mgid", "MGID", member.mgid);
    at.field("member.port-gid", "PortGID", member.port_gid);
    at.field("member.qkey", "Q_Key", 32, member.qkey);
    at.field("member.mlid", "MLID", 16, member.mlid);
    describe_mtu(at, member.mtu);
    at.field("grh.class", "TClass", 8, member.traffic_class);
    at.field("bth.pkey", "P_Key", 16, member.pkey);
    describe_rate_and_lifetime(at, member.rate, member.packet_lifetime);
    at.field("lrh.sl", "SL", 4, member.service_level);
    at.field("grh.flow", "FlowLabel", 20, member.flow_label);
    at.field("grh.hop-limit", "HopLimit", 8, member.hop_limit);
    at.field("member.scope", "Scope", 4, member.scope);
    at.field("member.join-state", "JoinState", 4, member.join_state);
    at.constant("member.proxy", "ProxyJoin", 1, 0);
    at.reserved(23);
}

void describe_record(Cursor& at, Record& record) {
    std::visit([&](auto& one) { describe(at, one); }, record);
}

/// A response says how far apart its records lie, in words of eight bytes.
std::size_t attribute_offset(SaMad mad) {
    const bool is_response =
        mad.method == Method::GetResponse || mad.method == Method::DeleteResponse;
    Cursor at = Cursor::measuring();
    describe_record(at, mad.record);
    return is_response && mad.status == MadStatus::Ok ? (at.offset() + 7) / 8 : 0;
}

void describe_body(Cursor& at, SaMad& mad) {
    ByteView unsegmented;
    at.header("sa", "SA");
    at.view("sa.rmpp", "RMPP Header", 12, unsegmented);
    at.constant("sa.sm-key", "SM_Key", 64, 0).hex();
    at.constant("sa.offset", "AttributeOffset", 16, attribute_offset(mad));
    at.reserved(16);
    at.field("sa.components", "ComponentMask", 64, mad.components).hex();
    describe_record(at, mad.record);
    at.reserve_rest(data_size);
}

std::optional<SaMad> read_body(Cursor& at, const MadHeader& header) {
    SaMad mad{.method = header.method, .status = header.status, .transaction = header.transaction};
    if (header.attribute == number_of(OtherAttribute::Member)) {
        mad.record = MemberRecord{};
    } else if (header.attribute != number_of(OtherAttribute::Path)) {
        return std::nullopt;
    }
    describe_body(at, mad);
    return mad;
}

} // namespace

std::uint8_t rate_code(fabric::LinkRate rate) {
    constexpr std::array<double, 8> lane_sold_as{2.5, 5, 10, 10, 14, 25, 50, 100};
    const double sold_as = lane_sold_as.at(number_of(rate.generation)) * number_of(rate.width);
    std::uint8_t best = 0;
    for (std::size_t code = 0; code < rates.size(); ++code) {
        best = rates.at(code) <= sold_as && rates.at(code) > rates.at(best)
                   ? static_cast<std::uint8_t>(code)
                   : best;
    }
    return best;
}

std::string rate_meaning(std::uint64_t code) {
    return code < rates.size() && rates.at(code) > 0 ? fmt::format("{} Gb/s", rates.at(code)) : "";
}

MadBytes emit(const SaMad& mad) {
    const bool is_path = std::holds_alternative<PathRecord>(mad.record);
    MadHeader header{.mad_class = MadClass::Administration,
                     .method = mad.method,
                     .status = mad.status,
                     .transaction = mad.transaction,
                     .attribute =
                         number_of(is_path ? OtherAttribute::Path : OtherAttribute::Member)};
    MadBytes bytes{};
    Cursor at = Cursor::writing(bytes);
    SaMad copy = mad;
    describe(at, header);
    describe_body(at, copy);
    return bytes;
}

std::optional<SaMad> parse_sa(ByteView mad) {
    Cursor at = Cursor::reading(mad);
    const auto header = read_mad_header(at, MadClass::Administration);
    return header ? read_body(at, *header) : std::nullopt;
}

void dissect_sa(Cursor& at, const MadHeader& header) {
    read_body(at, header);
}

} // namespace rdmalab::wire
