#include "core/wire/layouts.hpp"
#include "core/wire/smp.hpp"

namespace rdmalab::wire {
namespace {

bool is_smp(MadClass mad_class) {
    return mad_class == MadClass::Subnet || mad_class == MadClass::DirectedRoute;
}

std::string smp_attribute_name(std::uint64_t attribute) {
    return attribute == number_of(OtherAttribute::Notice)
               ? Cursor::name_of<OtherAttribute>(attribute)
               : Cursor::name_of<SmpAttribute>(attribute);
}

/// Each class numbers its attributes anew.
Cursor::Meaning attribute_names(MadClass mad_class) {
    switch (mad_class) {
    case MadClass::Subnet:
    case MadClass::DirectedRoute: return smp_attribute_name;
    case MadClass::Communication: return Cursor::name_of<CmAttribute>;
    case MadClass::Administration: return Cursor::name_of<OtherAttribute>;
    }
    return [](std::uint64_t /*attribute*/) { return std::string(); };
}

template <NamedEnum E>
void describe_code(Cursor& at, std::string_view id, std::string_view name, unsigned bits, E& code) {
    at.field(id, name, bits, code).hex().means(Cursor::name_of<E>);
}

} // namespace

void describe(Cursor& at, MadHeader& header) {
    at.header("mad", "MAD");
    at.constant("mad.base-version", "BaseVersion", 8, 1);
    describe_code(at, "mad.class", "MgmtClass", 8, header.mad_class);
    at.constant("mad.class-version", "ClassVersion", 8, is_smp(header.mad_class) ? 1 : 2);
    describe_code(at, "mad.method", "Method", 8, header.method);
    if (header.mad_class == MadClass::DirectedRoute) {
        at.field("smp.direction", "D", 1, header.returning);
        describe_code(at, "mad.status", "Status", 15, header.status);
        at.field("smp.hop-pointer", "Hop Pointer", 8, header.hop_pointer);
        at.field("smp.hop-count", "Hop Count", 8, header.hop_count);
    } else {
        describe_code(at, "mad.status", "Status", 16, header.status);
        at.constant("mad.class-specific", "ClassSpecific", 16, 0);
    }
    at.field("mad.transaction", "TransactionID", 64, header.transaction).hex();
    at.field("mad.attribute", "AttributeID", 16, header.attribute)
        .hex()
        .means(attribute_names(header.mad_class));
    at.reserved(16);
    at.field("mad.modifier", "AttributeModifier", 32, header.modifier);
}

std::optional<MadHeader> read_mad_header(Cursor& at, MadClass wanted) {
    MadHeader header;
    describe(at, header);
    if (at.bytes().size() < mad_size || header.mad_class != wanted) {
        return std::nullopt;
    }
    return header;
}

bool carries_mad(const Transport& transport) {
    return transport_of(transport.bth.opcode) == QpType::Ud && transport.bth.dest_qp <= gsi_qpn;
}

std::string label(const MadHeader& header) {
    std::string attribute = attribute_names(header.mad_class)(header.attribute);
    if (attribute.empty()) {
        attribute = fmt::format("0x{:04x}", header.attribute);
    }
    switch (header.mad_class) {
    case MadClass::Subnet:
    case MadClass::DirectedRoute:
        return fmt::format("Subn{}({})", to_text(header.method), attribute);
    case MadClass::Administration:
        return fmt::format("SubnAdm{}({})", to_text(header.method), attribute);
    case MadClass::Communication: return "CM " + attribute;
    }
    return fmt::format("MAD 0x{:02x} {}({})", number_of(header.mad_class), to_text(header.method),
                       attribute);
}

void dissect_mad(Cursor& at) {
    const std::size_t end = at.offset() + mad_size;
    MadHeader header;
    describe(at, header);
    if (is_smp(header.mad_class)) {
        dissect_smp(at, header);
    } else if (header.mad_class == MadClass::Communication) {
        dissect_cm(at, header);
    } else if (header.mad_class == MadClass::Administration) {
        dissect_sa(at, header);
    }
    ByteView unknown;
    at.view("mad.data", "Data", end - at.offset(), unknown);
}

} // namespace rdmalab::wire
