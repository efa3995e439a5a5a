#include "core/wire/smp.hpp"

#include "core/wire/layouts.hpp"

#include <algorithm>

namespace rdmalab::wire {
namespace {

constexpr std::uint16_t link_state_trap = 128;

void describe_path(Cursor& at, std::string_view id, std::string_view name, Smp::Path& path,
                   std::size_t hops) {
    at.block(id, name, std::as_writable_bytes(std::span(path))).shown_as([&] {
        std::vector<std::string> ports;
        for (const PortNumber port : std::span(path).first(std::min(hops + 1, path.size()))) {
            ports.push_back(std::to_string(port));
        }
        return join(ports, ",");
    });
}

/// What lies between the MAD header and the data.
void describe_preamble(Cursor& at, MadClass mad_class) {
    at.header("smp", "SMP");
    at.constant("smp.mkey", "M_Key", 64, 0).hex();
    if (mad_class == MadClass::DirectedRoute) {
        at.constant("smp.dr-lid", "DrSLID", 16, permissive_lid.value).hex();
        at.constant("smp.dr-lid", "DrDLID", 16, permissive_lid.value).hex();
    }
    at.reserve_rest(40);
}

void describe_body(Cursor& at, const MadHeader& header, Smp& smp) {
    describe_preamble(at, header.mad_class);
    // The data of a Get means nothing yet.
    if (!at.dissecting() || header.method == Method::Get || !dissect_attribute(at, header)) {
        at.block("smp.data", "Data", smp.data);
    }
    if (header.mad_class == MadClass::DirectedRoute) {
        at.header("smp-route", "Directed Route");
        describe_path(at, "smp.initial-path", "Initial Path", smp.initial_path, header.hop_count);
        describe_path(at, "smp.return-path", "Return Path", smp.return_path, header.hop_count);
    } else {
        at.reserved(8 * 2 * sizeof(Smp::Path));
    }
}

/// Returns the trap's number.
std::uint16_t describe_notice(Cursor& at, Lid& issuer) {
    constexpr unsigned urgent = 1;
    std::uint16_t trap = link_state_trap;
    describe_preamble(at, MadClass::Subnet);
    at.header("notice", "Notice");
    at.constant("notice.generic", "IsGeneric", 1, 1);
    at.constant("notice.type", "Type", 7, urgent);
    at.constant("notice.producer", "ProducerType", 24, number_of(NodeInfo::Type::Switch));
    at.field("notice.trap", "TrapNumber", 16, trap);
    at.field("notice.issuer", "IssuerLID", 16, issuer);
    at.constant("notice.queue", "NoticeToggle", 1, 0);
    at.constant("notice.queue", "NoticeCount", 15, 0);
    if (trap == link_state_trap) {
        at.constant("notice.lid", "LIDADDR", 16, issuer.value);
        at.reserve_rest(sizeof(SmpData) + 2 * sizeof(Smp::Path));
    }
    return trap;
}

} // namespace

MadBytes emit(const Smp& smp) {
    MadHeader header{.mad_class = MadClass::DirectedRoute,
                     .method = smp.method,
                     .status = smp.status,
                     .transaction = smp.transaction,
                     .attribute = number_of(smp.attribute),
                     .modifier = smp.modifier,
                     .returning = smp.returning,
                     .hop_pointer = smp.hop_pointer,
                     .hop_count = smp.hop_count};
    MadBytes bytes{};
    Cursor at = Cursor::writing(bytes);
    Smp copy = smp;
    describe(at, header);
    describe_body(at, header, copy);
    return bytes;
}

std::optional<Smp> parse_smp(ByteView mad) {
    Cursor at = Cursor::reading(mad);
    const auto header = read_mad_header(at, MadClass::DirectedRoute);
    if (!header) {
        return std::nullopt;
    }
    Smp smp{.method = header->method,
            .returning = header->returning,
            .status = header->status,
            .hop_pointer = header->hop_pointer,
            .hop_count = header->hop_count,
            .transaction = header->transaction,
            .attribute = static_cast<SmpAttribute>(header->attribute),
            .modifier = header->modifier};
    describe_body(at, *header, smp);
    return smp;
}

MadBytes emit(const LinkTrap& trap) {
    MadHeader header{.mad_class = MadClass::Subnet,
                     .method = trap.repress ? Method::TrapRepress : Method::Trap,
                     .transaction = trap.transaction,
                     .attribute = number_of(OtherAttribute::Notice)};
    MadBytes bytes{};
    Cursor at = Cursor::writing(bytes);
    Lid issuer = trap.issuer;
    describe(at, header);
    describe_notice(at, issuer);
    return bytes;
}

std::optional<LinkTrap> parse_link_trap(ByteView mad) {
    Cursor at = Cursor::reading(mad);
    const auto header = read_mad_header(at, MadClass::Subnet);
    if (!header || header->attribute != number_of(OtherAttribute::Notice) ||
        (header->method != Method::Trap && header->method != Method::TrapRepress)) {
        return std::nullopt;
    }
    LinkTrap trap{.transaction = header->transaction, .repress = header->method != Method::Trap};
    return describe_notice(at, trap.issuer) == link_state_trap ? std::optional(trap) : std::nullopt;
}

void dissect_smp(Cursor& at, const MadHeader& header) {
    if (header.mad_class == MadClass::Subnet &&
        header.attribute == number_of(OtherAttribute::Notice)) {
        Lid issuer;
        describe_notice(at, issuer);
    } else {
        Smp smp;
        describe_body(at, header, smp);
    }
}

} // namespace rdmalab::wire
