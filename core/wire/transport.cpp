// From the BTH to the ICRC: the part of a packet that InfiniBand and RoCE share.

#include "core/verbs/timers.hpp"
#include "core/wire/frame_layouts.hpp"

#include <fmt/core.h>
#include <zlib.h>

namespace rdmalab::wire {
namespace {

void describe(Cursor& at, Bth& bth, std::uint8_t& pad) {
    at.header("bth", "BTH");
    at.field("bth.opcode", "OpCode", 8, bth.opcode).means(opcode_meaning);
    at.field("bth.se", "Solicited Event", 1, bth.solicited);
    at.field("bth.migreq", "MigReq", 1, bth.migrated);
    at.field("bth.pad", "Pad Count", 2, pad);
    at.constant("bth.version", "Transport Version", 4, 0);
    at.field("bth.pkey", "P_Key", 16, bth.pkey);
    at.field("bth.fecn", "FECN", 1, bth.fecn).varies();
    at.field("bth.becn", "BECN", 1, bth.becn).varies();
    at.reserved(6).varies();
    at.field("bth.dest-qp", "Destination QP", 24, bth.dest_qp);
    at.field("bth.ackreq", "AckReq", 1, bth.ack_request);
    at.reserved(7);
    at.field("bth.psn", "PSN", bth.psn);
}

void describe(Cursor& at, Deth& deth) {
    at.header("deth", "DETH");
    at.field("deth.qkey", "Q_Key", 32, deth.qkey);
    at.reserved(8);
    at.field("deth.source-qp", "Source QP", 24, deth.source_qp);
}

void describe(Cursor& at, Reth& reth) {
    at.header("reth", "RETH");
    at.field("reth.address", "Virtual Address", 64, reth.address);
    at.field("reth.rkey", "R_Key", 32, reth.rkey);
    at.field("reth.length", "DMA Length", 32, reth.length);
}

void describe(Cursor& at, AtomicEth& atomic) {
    at.header("atomiceth", "AtomicETH");
    at.field("atomiceth.address", "Virtual Address", 64, atomic.address);
    at.field("reth.rkey", "R_Key", 32, atomic.rkey);
    at.field("atomiceth.swap", "Swap or Add Data", 64, atomic.swap_or_add);
    at.field("atomiceth.compare", "Compare Data", 64, atomic.compare);
}

std::string kind_meaning(std::uint64_t kind) {
    return std::array{"ACK", "RNR NAK", "", "NAK"}.at(kind);
}

/// The code is a logarithm of sorts: 0, 1, 2, 3, 4, 6, 8, 12, ... 32768.
std::string credit_meaning(std::uint64_t code) {
    if (code == Aeth::no_credit_count) {
        return "no count";
    }
    const std::uint64_t receives = code < 2 ? code : (2 + code % 2) << (code / 2 - 1);
    return fmt::format("{} WQE", receives);
}

void describe(Cursor& at, Aeth& aeth) {
    at.header("aeth", "AETH");
    at.reserved(1);
    at.field("aeth.kind", "Syndrome", 2, aeth.kind).means(kind_meaning);
    if (aeth.kind == Aeth::Kind::Ack) {
        at.field("aeth.credits", "Credit Count", 5, aeth.code).means(credit_meaning);
    } else if (aeth.kind == Aeth::Kind::RnrNak) {
        at.field("aeth.timer", "RNR Timer", 5, aeth.code).means([](std::uint64_t code) {
            return to_text(rnr_delay(static_cast<std::uint8_t>(code)));
        });
    } else {
        at.field("aeth.nak", "NAK Code", 5, aeth.code).means([](std::uint64_t code) {
            return nak_meaning(static_cast<std::uint8_t>(code));
        });
    }
    at.field("aeth.msn", "MSN", 24, aeth.msn);
}

void describe_headers(Cursor& at, Transport& transport, std::uint8_t& pad) {
    describe(at, transport.bth, pad);
    const Opcode opcode = transport.bth.opcode;
    const Flags<Header> headers = is_defined(opcode) ? headers_of(opcode) : Flags<Header>();
    if (opcode == cnp_opcode) {
        at.header("cnp", "CNP");
        at.reserve_rest(16);
    }
    if (headers.has(Header::Deth)) {
        describe(at, transport.deth);
    }
    if (headers.has(Header::Reth)) {
        describe(at, transport.reth);
    }
    if (headers.has(Header::AtomicEth)) {
        describe(at, transport.atomic.made());
    }
    if (headers.has(Header::Aeth)) {
        describe(at, transport.aeth);
    }
    if (headers.has(Header::AtomicAckEth)) {
        at.header("atomicacketh", "AtomicAckETH");
        at.field("atomicacketh.original", "Original Remote Data", 64, transport.original);
    }
    if (headers.has(Header::Immediate)) {
        at.header("immdt", "ImmDt");
        at.field("immdt.data", "Immediate Data", 32, transport.immediate).hex();
    }
    if (headers.has(Header::Ieth)) {
        at.header("ieth", "IETH");
        at.field("ieth.rkey", "R_Key", 32, transport.invalidate);
    }
}

std::array<std::uint8_t, 256> measure_headers() {
    std::array<std::uint8_t, 256> sizes{};
    for (std::size_t opcode = 0; opcode < sizes.size(); ++opcode) {
        Cursor at = Cursor::measuring();
        Transport transport{.bth = {.opcode = static_cast<Opcode>(opcode)}};
        std::uint8_t pad = 0;
        describe_headers(at, transport, pad);
        sizes.at(opcode) = static_cast<std::uint8_t>(at.offset());
    }
    return sizes;
}

uLong add_to_crc(uLong crc, ByteView bytes) {
    return crc32_z(crc, static_cast<const Bytef*>(static_cast<const void*>(bytes.data())),
                   bytes.size());
}

} // namespace

std::uint32_t transport_size(Opcode opcode, std::size_t payload_size) {
    static const auto header_sizes = measure_headers();
    return static_cast<std::uint32_t>(header_sizes[number_of(opcode)] + payload_size +
                                      pad_for(payload_size) + icrc_size);
}

bool describe(Cursor& at, Transport& transport, ByteView& payload, std::size_t end) {
    std::uint8_t pad = pad_for(payload.size());
    describe_headers(at, transport, pad);
    if (at.offset() + pad > end) {
        return false;
    }
    const std::size_t size = end - pad - at.offset();
    if (at.dissecting() && carries_mad(transport) && size == mad_size) {
        dissect_mad(at);
    } else if (!at.dissecting() || transport_of(transport.bth.opcode) != QpType::Ud ||
               !dissect_ipoib(at, size)) {
        at.header("payload", "Payload");
        at.view("payload.data", "Data", size, payload);
    }
    ByteView padding;
    at.view("payload.pad", "Pad", pad, padding);
    return is_defined(transport.bth.opcode) || transport.bth.opcode == cnp_opcode;
}

void describe_icrc(Cursor& at, std::size_t start) {
    uLong crc = 0;
    if (!at.cut_short()) {
        crc = start == 0 ? 0 : add_to_crc(0, Bytes(lrh_size, std::byte{0xff}));
        crc = add_to_crc(crc, ByteView(at.invariant_bytes()).subspan(start));
    }
    const std::size_t place = at.offset();
    at.header("crc", "CRC");
    at.constant("crc.icrc", "ICRC", 32, 0).hex();
    // Like Ethernet's FCS, and unlike every field, it goes out lowest byte first.
    at.settle_checksum(place, 32, __builtin_bswap32(static_cast<std::uint32_t>(crc)));
}

std::array<std::byte, fcs_size> fcs_of(ByteView frame) {
    const uLong crc = add_to_crc(0, frame);
    const auto part = [&](unsigned shift) { return static_cast<std::byte>(crc >> shift); };
    return {part(0), part(8), part(16), part(24)};
}

std::string opcode_meaning(std::uint64_t opcode) {
    const auto known = static_cast<Opcode>(opcode);
    if (known == cnp_opcode) {
        return "CNP";
    }
    return is_defined(known)
               ? fmt::format("{} {}", to_text(transport_of(known)), info_of(known).name)
               : "";
}

std::string nak_meaning(std::uint8_t code) {
    switch (static_cast<Nak>(code)) {
    case Nak::Sequence: return "PSN sequence";
    case Nak::InvalidRequest: return "invalid request";
    case Nak::RemoteAccess: return "remote access";
    case Nak::RemoteOperation: return "remote operation";
    }
    return "reserved";
}

std::string timeout_meaning(std::uint64_t code) {
    constexpr std::uint64_t longest = 31;
    return code == 0 || code > longest ? "" : to_text(ack_timeout(static_cast<std::uint8_t>(code)));
}

Cursor& describe(Cursor& at, std::string_view id, std::string_view name, IpAddress& address) {
    return at.field(id, name, 32, address.value).shown_as([&] { return to_text(address); });
}

} // namespace rdmalab::wire
