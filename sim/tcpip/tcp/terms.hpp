#pragma once

// What the parts of a TCP connection have in common. They do no I/O: they are told what came and
// what time it is, and are asked what to send and when to be called again.
// Constants and rules that name no RFC are those of Linux 6.1, in net/ipv4/tcp*.c.

#include "core/base/bytes.hpp"
#include "core/trace/network_events.hpp"
#include "core/verbs/errno.hpp"
#include "core/verbs/socket.hpp"
#include "sim/engine/intervals.hpp"

namespace rdmalab::sim::tcp {

using trace::TcpRepair;

/// A place in one direction of a connection: a sequence number that starts at 0 and never wraps.
/// The SYN takes the first place, and the FIN the one after the data.
using Position = std::int64_t;

using Range = Interval<Position>;
using RangeSet = IntervalSet<Position>;

/// Some bytes of a stream. Without `data` they are zeros that are stored nowhere.
struct Chunk {
    const std::byte* data = nullptr;
    std::int64_t size = 0;

    static Chunk of(ByteView bytes) { return {bytes.data(), std::ssize(bytes)}; }
    Chunk slice(std::int64_t offset, std::int64_t length) const {
        return {data == nullptr ? nullptr : data + offset, length};
    }
};

/// In segments (RFC 6928).
inline constexpr std::uint32_t initial_window = 10;
inline constexpr Duration initial_rto = 1s;
inline constexpr Duration longest_rto = 120s;
inline constexpr Duration ack_delay = 40ms;
inline constexpr Duration time_wait = 60s;
inline constexpr std::uint32_t initial_receive_buffer = 131'072;
/// The most data that goes down to IP at once: 64 KiB, less room for the headers.
inline constexpr std::int64_t longest_burst = 65'215;

struct Settings {
    /// The MTU of the route, less the 40 bytes of plain IP and TCP headers.
    std::uint32_t mss = 1460;
    std::uint32_t first_sequence = 0;
    std::uint32_t first_timestamp = 0;
    Duration rto_min = 200ms;
    bool asks_for_ecn = false;
    /// How far the buffers may grow.
    std::uint32_t largest_send_buffer = 4'194'304;
    std::uint32_t largest_receive_buffer = 6'291'456;
};

/// Hears what is worth explaining. Nothing that a connection does depends on it.
class Observer {
public:
    virtual ~Observer() = default;

    virtual void on_state(TcpState from, TcpState to) = 0;
    /// `waited` is how long the timer ran, if it was one that acted.
    virtual void on_repair(TcpRepair why, Position position, Duration waited) = 0;
    /// Nagle's algorithm held data back for as long as a delayed ACK takes.
    virtual void on_nagle_delay(Duration waited) = 0;
    /// The connection is about to be closed by a reset or by silence.
    virtual void on_failure(Errno error) = 0;
};

} // namespace rdmalab::sim::tcp
