#pragma once

// The values of sockets, with the spellings of POSIX and Linux.

#include "core/base/id.hpp"
#include "core/base/names.hpp"
#include "core/base/reflect.hpp"
#include "core/base/time.hpp"

namespace rdmalab {

/// Unique in its host, and never used again.
using SocketId = Id<struct SocketTag, std::uint32_t>;

/// TCP and UDP.
enum class SocketType : std::uint8_t { Stream, Datagram };
constexpr auto names(SocketType /*tag*/) {
    using enum SocketType;
    return std::to_array<Name<SocketType>>({{Stream, "SOCK_STREAM"}, {Datagram, "SOCK_DGRAM"}});
}

enum class Shutdown : std::uint8_t { Read, Write, Both };
constexpr auto names(Shutdown /*tag*/) {
    using enum Shutdown;
    return std::to_array<Name<Shutdown>>(
        {{Read, "SHUT_RD"}, {Write, "SHUT_WR"}, {Both, "SHUT_RDWR"}});
}

enum class SocketOption : std::uint8_t {
    ReuseAddress,
    /// Bytes. Linux doubles the value, and no longer tunes the buffer itself.
    SendBuffer,
    ReceiveBuffer,
    /// SO_LINGER with a time of zero: closing sends a reset.
    ResetOnClose,
    /// Turns Nagle's algorithm off.
    NoDelay,
    /// The DSCP times four.
    TypeOfService,
};
constexpr auto names(SocketOption /*tag*/) {
    using enum SocketOption;
    return std::to_array<Name<SocketOption>>({{ReuseAddress, "SO_REUSEADDR"},
                                              {SendBuffer, "SO_SNDBUF"},
                                              {ReceiveBuffer, "SO_RCVBUF"},
                                              {ResetOnClose, "SO_LINGER"},
                                              {NoDelay, "TCP_NODELAY"},
                                              {TypeOfService, "IP_TOS"}});
}

/// Numbered as in Linux's tcp_info.
enum class TcpState : std::uint8_t {
    Established = 1,
    SynSent,
    SynReceived,
    FinWait1,
    FinWait2,
    TimeWait,
    Closed,
    CloseWait,
    LastAck,
    Listen,
    Closing,
};
constexpr auto names(TcpState /*tag*/) {
    using enum TcpState;
    return std::to_array<Name<TcpState>>({{Established, "ESTABLISHED"},
                                          {SynSent, "SYN_SENT"},
                                          {SynReceived, "SYN_RECV"},
                                          {FinWait1, "FIN_WAIT1"},
                                          {FinWait2, "FIN_WAIT2"},
                                          {TimeWait, "TIME_WAIT"},
                                          {Closed, "CLOSE"},
                                          {CloseWait, "CLOSE_WAIT"},
                                          {LastAck, "LAST_ACK"},
                                          {Listen, "LISTEN"},
                                          {Closing, "CLOSING"}});
}

/// What `getsockopt(TCP_INFO)` and `ss -ti` tell.
struct TcpInfo {
    TcpState state = TcpState::Closed;
    /// The data in a full segment.
    std::uint32_t mss = 0;
    /// The congestion window, in segments.
    std::uint32_t cwnd = 0;
    /// What the peer has room for, in bytes.
    std::uint32_t peer_window = 0;
    Duration rtt{};
    Duration rto{};
    std::uint64_t bytes_acked = 0;
    std::uint64_t bytes_received = 0;
    std::uint64_t retransmitted_segments = 0;
    /// How long it has had data on its way, and for how much of that it was held back by the
    /// peer's window and by its own send buffer.
    Duration busy{};
    Duration window_limited{};
    Duration buffer_limited{};
    RDMALAB_FIELDS(state, mss, cwnd, peer_window, rtt, rto, bytes_acked, bytes_received,
                   retransmitted_segments, busy, window_limited, buffer_limited)
};

} // namespace rdmalab
