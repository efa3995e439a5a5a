#pragma once

// The events of Ethernet, of congestion control, and of a host's kernel. See events.hpp.

#include "core/fabric/fault.hpp"
#include "core/fabric/ids.hpp"
#include "core/verbs/calls.hpp"
#include "core/verbs/cm.hpp"
#include "core/verbs/mac_address.hpp"
#include "core/verbs/socket.hpp"

namespace rdmalab::trace {

// ---- Ethernet ports and switches. `port` is of the event's node.

/// What has come in by a port has crossed a threshold, so it asks its peer to pause, or to resume.
struct PauseRequested {
    static constexpr std::string_view name = "pause-requested";
    PortNumber port = 0;
    std::uint8_t priority = 0;
    bool pause = true;
    /// The bytes that it holds of that priority.
    std::uint64_t held = 0;
    std::uint64_t threshold = 0;
    RDMALAB_FIELDS(port, priority, pause, held, threshold)
};

/// A port stops sending a priority because its peer asked, or goes on.
struct PauseChanged {
    static constexpr std::string_view name = "pause-changed";
    PortNumber port = 0;
    std::uint8_t priority = 0;
    bool paused = true;
    /// The bytes that wait to leave.
    std::uint64_t queued = 0;
    RDMALAB_FIELDS(port, priority, paused, queued)
};

/// A queue has been paused for so long that the switch gives up on it.
struct WatchdogFired {
    static constexpr std::string_view name = "watchdog-fired";
    PortNumber port = 0;
    std::uint8_t priority = 0;
    Duration paused{};
    RDMALAB_FIELDS(port, priority, paused)
};

struct EcnMarked {
    static constexpr std::string_view name = "ecn-marked";
    PacketId packet{};
    PortNumber port = 0;
    /// The bytes in its queue.
    std::uint64_t queued = 0;
    RDMALAB_FIELDS(packet, port, queued)
};

struct MacLearned {
    static constexpr std::string_view name = "mac-learned";
    MacAddress mac{};
    PortNumber port = 0;
    RDMALAB_FIELDS(mac, port)
};

// ---- Congestion control in an adapter.

/// A cut follows a CNP. The others are DCQCN's three stages of increase.
enum class RateStep : std::uint8_t { Cut, Recovery, Additive, Hyper };
constexpr auto names(RateStep /*tag*/) {
    using enum RateStep;
    return std::to_array<Name<RateStep>>(
        {{Cut, "cut"}, {Recovery, "recovery"}, {Additive, "additive"}, {Hyper, "hyper"}});
}

struct RateChanged {
    static constexpr std::string_view name = "rate-changed";
    Qpn qp{};
    /// In Mb/s.
    std::uint32_t rate = 0;
    std::uint32_t target = 0;
    /// In 1024ths.
    std::uint32_t alpha = 0;
    RateStep reason{};
    RDMALAB_FIELDS(qp, rate, target, alpha, reason)
};

// ---- Sockets and the kernel. A hardware run has only SocketCalled.

struct SocketCalled {
    static constexpr std::string_view name = "socket-called";
    SocketId socket{};
    SocketCall call{};
    SocketType type{};
    /// Its own when it binds, and otherwise the peer's.
    SocketAddress address{};
    /// Bytes, a backlog, or an option's value.
    std::uint64_t requested = 0;
    /// The bytes that were sent or received.
    std::uint64_t bytes = 0;
    std::optional<SocketOption> option{};
    std::optional<Shutdown> how{};
    std::optional<SocketId> accepted{};
    RDMALAB_FIELDS(socket, call, type, address, requested, bytes, option, how, accepted)
};

enum class KernelWork : std::uint8_t {
    SystemCall,
    Copy,
    Checksum,
    Protocol,
    Segment,
    Driver,
    Interrupt,
    Merge,
    Demultiplex,
    Forward,
    WakeUp,
};
constexpr auto names(KernelWork /*tag*/) {
    using enum KernelWork;
    return std::to_array<Name<KernelWork>>({{SystemCall, "system-call"},
                                            {Copy, "copy"},
                                            {Checksum, "checksum"},
                                            {Protocol, "protocol"},
                                            {Segment, "segment"},
                                            {Driver, "driver"},
                                            {Interrupt, "interrupt"},
                                            {Merge, "merge"},
                                            {Demultiplex, "demultiplex"},
                                            {Forward, "forward"},
                                            {WakeUp, "wake-up"}});
}

/// A core of the host is busy in the kernel from now.
struct KernelStep {
    static constexpr std::string_view name = "kernel-step";
    KernelWork work{};
    Duration duration{};
    std::uint16_t core = 0;
    std::uint32_t bytes = 0;
    /// It serves data that is coming in, rather than going out.
    bool receiving = false;
    RDMALAB_FIELDS(work, duration, core, bytes, receiving)
};

/// An entry of a host's or a router's ARP table.
struct NeighbourChanged {
    static constexpr std::string_view name = "neighbour-changed";
    IpAddress address{};
    std::string interface{};
    /// As `ip neigh` has it: INCOMPLETE, REACHABLE, STALE or FAILED.
    std::string state{};
    std::string link_address{};
    RDMALAB_FIELDS(address, interface, state, link_address)
};

struct TcpStateChanged {
    static constexpr std::string_view name = "tcp-state-changed";
    SocketId socket{};
    SocketAddress local{};
    SocketAddress peer{};
    TcpState from{};
    TcpState to{};
    RDMALAB_FIELDS(socket, local, peer, from, to)
};

/// Why a sender sends something again, or probes.
enum class TcpRepair : std::uint8_t { FastRetransmit, TailProbe, Timeout, WindowProbe, Ecn };
constexpr auto names(TcpRepair /*tag*/) {
    using enum TcpRepair;
    return std::to_array<Name<TcpRepair>>({{FastRetransmit, "fast-retransmit"},
                                           {TailProbe, "tail-probe"},
                                           {Timeout, "timeout"},
                                           {WindowProbe, "window-probe"},
                                           {Ecn, "ecn"}});
}

/// TCP has met loss or congestion. The windows are in segments, and are those after its answer.
struct TcpRepaired {
    static constexpr std::string_view name = "tcp-repaired";
    SocketId socket{};
    SocketAddress local{};
    SocketAddress peer{};
    TcpRepair why{};
    std::uint32_t sequence = 0;
    std::uint32_t cwnd = 0;
    std::uint32_t ssthresh = 0;
    RDMALAB_FIELDS(socket, local, peer, why, sequence, cwnd, ssthresh)
};

// ---- Data that is not in a host's own memory.

enum class Store : std::uint8_t { Host, Gpu, Disk };
constexpr auto names(Store /*tag*/) {
    using enum Store;
    return std::to_array<Name<Store>>({{Host, "host"}, {Gpu, "gpu"}, {Disk, "disk"}});
}

/// Data moves within a host from now, as when it is staged on its way from a GPU or a disk.
struct DataCopied {
    static constexpr std::string_view name = "data-copied";
    Store from{};
    Store to{};
    std::uint64_t bytes = 0;
    Duration duration{};
    RDMALAB_FIELDS(from, to, bytes, duration)
};

} // namespace rdmalab::trace
