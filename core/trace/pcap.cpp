// Wireshark reads InfiniBand only inside Endace's Extensible Record Format, as ibdump writes it.

#include "core/trace/pcap.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"

namespace rdmalab::trace {
namespace {

using std::chrono::floor;
using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::uint32_t nanosecond_magic = 0xa1b2'3c4d;
constexpr std::uint32_t snapshot_length = 65535;
constexpr std::uint32_t link_type_ethernet = 1;
constexpr std::uint32_t link_type_erf = 197;

constexpr std::size_t erf_header_size = 16;
constexpr std::uint8_t erf_infiniband = 21;
constexpr std::uint8_t erf_varying_length = 4;

struct Captured {
    Time time;
    const PacketSent* packet;
};

/// Each run starts at the first whole second after the one before it has ended.
std::vector<Captured> packets_of(std::span<const Trace* const> runs) {
    std::vector<Captured> packets;
    Time start{};
    for (const Trace* run : runs) {
        for (const Event& event : run->events) {
            if (const auto* packet = event.as<PacketSent>()) {
                packets.push_back({start + event.time, packet});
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

std::string file_header(LinkLayer link_layer) {
    std::string out;
    put_little(out, nanosecond_magic, 4);
    put_little(out, 2, 2); // Version 2.4.
    put_little(out, 4, 2);
    put_little(out, 0, 8); // No time zone, and no accuracy.
    put_little(out, snapshot_length, 4);
    put_little(out, link_layer == LinkLayer::Ethernet ? link_type_ethernet : link_type_erf, 4);
    return out;
}

std::string record(const Captured& captured) {
    const PacketSent& packet = *captured.packet;
    const auto whole = floor<seconds>(captured.time);
    const auto fraction =
        static_cast<std::uint64_t>(floor<nanoseconds>(captured.time - whole).count());
    const std::size_t wrapping = packet.link_layer == LinkLayer::Ethernet ? 0 : erf_header_size;
    std::string out;
    put_little(out, whole.count(), 4);
    put_little(out, fraction, 4);
    put_little(out, wrapping + packet.bytes.size(), 4);
    put_little(out, wrapping + packet.size, 4);
    if (wrapping != 0) {
        // Its own time is in seconds, with 32 bits of fraction. Readers round that to nanoseconds.
        put_little(out, (fraction << 32U) / std::nano::den, 4);
        put_little(out, whole.count(), 4);
        put_little(out, erf_infiniband, 1);
        put_little(out, erf_varying_length, 1);
        put_big16(out, wrapping + packet.bytes.size());
        put_big16(out, 0); // No records were lost.
        put_big16(out, packet.size);
    }
    for (const std::byte byte : packet.bytes) {
        out += static_cast<char>(byte);
    }
    return out;
}

} // namespace

std::size_t write_pcap(const std::filesystem::path& path, std::span<const Trace* const> runs) {
    const std::vector<Captured> packets = packets_of(runs);
    const LinkLayer link_layer =
        packets.empty() ? LinkLayer::InfiniBand : packets.front().packet->link_layer;
    OutputFile file(path);
    file.stream() << file_header(link_layer);
    for (const Captured& captured : packets) {
        if (captured.packet->link_layer != link_layer) {
            throw InputError(path.string(),
                             "one pcap file cannot hold both InfiniBand and Ethernet");
        }
        file.stream() << record(captured);
    }
    file.commit();
    return packets.size();
}

} // namespace rdmalab::trace
