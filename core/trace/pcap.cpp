// Wireshark reads InfiniBand only inside Endace's Extensible Record Format, as ibdump writes it.
// That format holds Ethernet too, so it also serves for a run that has both.

#include "core/trace/pcap.hpp"

#include "core/base/files.hpp"
#include "core/wire/frame_codec.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::trace {
namespace {

using std::chrono::floor;
using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::uint32_t nanosecond_magic = 0xa1b2'3c4d;
/// tcpdump's own. libpcap cuts a record that is longer.
constexpr std::uint32_t snapshot_length = 262144;
constexpr std::uint32_t link_type_ethernet = 1;
constexpr std::uint32_t link_type_erf = 197;

constexpr std::size_t erf_header_size = 16;
constexpr std::uint8_t erf_ethernet = 2;
constexpr std::uint8_t erf_infiniband = 21;
constexpr std::uint8_t erf_varying_length = 4;

struct Captured {
    Time time;
    const PacketSent* packet;
    /// Without the FCS of a frame.
    std::size_t size;
    /// By a switch on its way.
    bool is_marked;
};

std::set<PacketId> marked_in(const Trace& run) {
    std::set<PacketId> marked;
    for (const Event& event : run.events) {
        if (const auto* mark = event.as<EcnMarked>()) {
            marked.insert(mark->packet);
        }
    }
    return marked;
}

/// A trace has a frame as it was sent, and perhaps without its end. So this changes it as a switch
/// does, which mends the IPv4 checksum by the difference (RFC 1624). The ICRC leaves both out.
void mark_congestion(Bytes& frame) {
    const auto decoded = wire::parse_frame_start(frame);
    const std::size_t ip =
        wire::mac_header_size + (decoded && decoded->frame.tag ? wire::vlan_tag_size : 0);
    const std::size_t checksum = ip + 10;
    if (!decoded || !decoded->frame.is_ip() || frame.size() < checksum + 2) {
        return;
    }
    if (!decoded->frame.is_ipv4()) {
        frame[ip + 1] |= std::byte{0x30};
        return;
    }
    const auto at = [&](std::size_t place) { return std::to_integer<unsigned>(frame[place]); };
    const unsigned sum = 0xffff - (at(checksum) << 8U | at(checksum + 1)) + (~at(ip + 1) & 3U);
    const unsigned mended = ~(sum + (sum >> 16U));
    frame[ip + 1] |= std::byte{3};
    frame[checksum] = static_cast<std::byte>(mended >> 8U);
    frame[checksum + 1] = static_cast<std::byte>(mended);
}

Bytes bytes_of(const Captured& captured) {
    Bytes bytes = captured.packet->bytes;
    if (captured.is_marked) {
        mark_congestion(bytes);
    }
    return bytes;
}

/// Each run starts at the first whole second after the one before it has ended.
std::vector<Captured> packets_of(std::span<const Trace* const> runs) {
    std::vector<Captured> packets;
    Time start{};
    for (const Trace* run : runs) {
        const std::set<PacketId> marked = marked_in(*run);
        for (const Event& event : run->events) {
            if (const auto* packet = event.as<PacketSent>()) {
                const bool counts_fcs = packet->link_layer == LinkLayer::Ethernet &&
                                        run->backend == BackendKind::Simulator &&
                                        packet->size >= packet->bytes.size() + wire::fcs_size;
                packets.push_back({start + event.time, packet,
                                   packet->size - (counts_fcs ? wire::fcs_size : 0),
                                   marked.contains(packet->packet)});
            }
        }
        start = packets.empty() ? start : Time(floor<seconds>(packets.back().time) + 1s);
    }
    return packets;
}

void put_little(std::string& out, std::uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; ++i) {
        out += static_cast<char>(value >> (8 * i));
    }
}

void put_big16(std::string& out, std::size_t value) {
    put_little(out, __builtin_bswap16(static_cast<std::uint16_t>(value)), 2);
}

std::string file_header(bool in_erf) {
    std::string out;
    put_little(out, nanosecond_magic, 4);
    put_little(out, 2, 2); // Version 2.4.
    put_little(out, 4, 2);
    put_little(out, 0, 8); // No time zone, and no accuracy.
    put_little(out, snapshot_length, 4);
    put_little(out, in_erf ? link_type_erf : link_type_ethernet, 4);
    return out;
}

void put_bytes(std::string& out, ByteView bytes) {
    for (const std::byte byte : bytes) {
        out += static_cast<char>(byte);
    }
}

std::uint64_t nanoseconds_in_second(Time time) {
    return static_cast<std::uint64_t>(floor<nanoseconds>(time - floor<seconds>(time)).count());
}

/// In ERF, a frame has two bytes of padding before it, and its FCS after it.
std::string erf_record(const Captured& captured) {
    const PacketSent& packet = *captured.packet;
    const bool is_frame = packet.link_layer == LinkLayer::Ethernet;
    std::string contents(is_frame ? 2 : 0, '\0');
    const Bytes bytes = bytes_of(captured);
    put_bytes(contents, bytes);
    if (is_frame && bytes.size() == captured.size) {
        put_bytes(contents, wire::fcs_of(bytes));
    }
    std::string out;
    // Its own time is in seconds, with 32 bits of fraction. Readers round that to nanoseconds.
    put_little(out, (nanoseconds_in_second(captured.time) << 32U) / std::nano::den, 4);
    put_little(out, floor<seconds>(captured.time).count(), 4);
    put_little(out, is_frame ? erf_ethernet : erf_infiniband, 1);
    put_little(out, erf_varying_length, 1);
    put_big16(out, erf_header_size + contents.size());
    put_big16(out, 0); // No records were lost.
    put_big16(out, captured.size + (is_frame ? wire::fcs_size : 0));
    return out + contents;
}

std::string record(const Captured& captured, bool in_erf) {
    std::string contents;
    if (in_erf) {
        contents = erf_record(captured);
    } else {
        put_bytes(contents, bytes_of(captured));
    }
    std::string out;
    put_little(out, floor<seconds>(captured.time).count(), 4);
    put_little(out, nanoseconds_in_second(captured.time), 4);
    put_little(out, contents.size(), 4);
    put_little(out, contents.size() + captured.size - captured.packet->bytes.size(), 4);
    return out + contents;
}

} // namespace

std::size_t write_pcap(const std::filesystem::path& path, std::span<const Trace* const> runs) {
    const std::vector<Captured> packets = packets_of(runs);
    const bool in_erf = packets.empty() || std::ranges::any_of(packets, [](const Captured& each) {
                            return each.packet->link_layer != LinkLayer::Ethernet;
                        });
    OutputFile file(path);
    file.stream() << file_header(in_erf);
    for (const Captured& captured : packets) {
        file.stream() << record(captured, in_erf);
    }
    file.commit();
    return packets.size();
}

} // namespace rdmalab::trace
