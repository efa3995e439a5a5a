#pragma once

// What only the simulator can see, in hosts, adapters, links and subnet managers.

#include "core/fabric/link_rate.hpp"
#include "core/verbs/manager_state.hpp"
#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/work.hpp"

namespace rdmalab::trace {

enum class Queue : std::uint8_t { Send, Receive };
constexpr auto names(Queue /*tag*/) {
    using enum Queue;
    return std::to_array<Name<Queue>>({{Send, "send"}, {Receive, "receive"}});
}

enum class Timer : std::uint8_t { Ack, Rnr };
constexpr auto names(Timer /*tag*/) {
    using enum Timer;
    return std::to_array<Name<Timer>>({{Ack, "ack"}, {Rnr, "rnr"}});
}

enum class CpuWork : std::uint8_t { Control, Register, Post, Poll, Interrupt };
constexpr auto names(CpuWork /*tag*/) {
    using enum CpuWork;
    return std::to_array<Name<CpuWork>>({{Control, "control"},
                                         {Register, "register"},
                                         {Post, "post"},
                                         {Poll, "poll"},
                                         {Interrupt, "interrupt"}});
}

/// A light sweep has only Check, in which the switches are asked whether anything has changed.
enum class SweepPhase : std::uint8_t { Check, Discover, AssignLids, Route, Activate, Done };
constexpr auto names(SweepPhase /*tag*/) {
    using enum SweepPhase;
    return std::to_array<Name<SweepPhase>>({{Check, "check"},
                                            {Discover, "discover"},
                                            {AssignLids, "assign-lids"},
                                            {Route, "route"},
                                            {Activate, "activate"},
                                            {Done, "done"}});
}

/// The host's CPU is busy from now. Control, Register and Interrupt enter the kernel.
struct CpuBusy {
    static constexpr std::string_view name = "cpu-busy";
    CpuWork work{};
    Duration duration{};
    RDMALAB_FIELDS(work, duration)
};

/// The CPU's write to the doorbell has reached the adapter.
struct DoorbellRung {
    static constexpr std::string_view name = "doorbell";
    Qpn qp{};
    RDMALAB_FIELDS(qp)
};

/// The adapter has the request, and turns to it.
struct RequestFetched {
    static constexpr std::string_view name = "request-fetched";
    Qpn qp{};
    std::uint64_t id = 0;
    /// It came with its doorbell, so that nothing had to be read.
    bool with_doorbell = false;
    RDMALAB_FIELDS(qp, id, with_doorbell)
};

/// The adapter asks for the bytes now, and has them after `duration`.
struct DmaRead {
    static constexpr std::string_view name = "dma-read";
    Qpn qp{};
    Address address{};
    std::uint32_t length = 0;
    Duration duration{};
    RDMALAB_FIELDS(qp, address, length, duration)
};

/// The bytes have left the adapter, which took `crossing`, and the CPU can see them after
/// `duration`. `bytes` may stop short of `length` once the trace's byte budget is spent.
struct DmaWritten {
    static constexpr std::string_view name = "dma-written";
    Qpn qp{};
    Address address{};
    std::uint32_t length = 0;
    Bytes bytes{};
    Duration crossing{};
    Duration duration{};
    RDMALAB_FIELDS(qp, address, length, bytes, crossing, duration)
};

/// An arriving message took the oldest receive.
struct ReceiveTaken {
    static constexpr std::string_view name = "receive-taken";
    Qpn qp{};
    std::optional<SrqId> srq{};
    std::uint64_t id = 0;
    RDMALAB_FIELDS(qp, srq, id)
};

/// The adapter is done with a request. If `signaled`, a CompletionWritten follows.
struct RequestFinished {
    static constexpr std::string_view name = "request-finished";
    Qpn qp{};
    Queue queue{};
    std::uint64_t id = 0;
    Status status{};
    bool signaled = false;
    RDMALAB_FIELDS(qp, queue, id, status, signaled)
};

struct CompletionWritten {
    static constexpr std::string_view name = "completion-written";
    CqId cq{};
    Completion completion{};
    RDMALAB_FIELDS(cq, completion)
};

/// The adapter changed a QP's state by itself.
struct QpFailed {
    static constexpr std::string_view name = "qp-failed";
    Qpn qp{};
    QpState state{};
    RDMALAB_FIELDS(qp, state)
};

/// An RNR NAK has paused the sender.
struct RnrWait {
    static constexpr std::string_view name = "rnr-wait";
    Qpn qp{};
    Duration duration{};
    RDMALAB_FIELDS(qp, duration)
};

/// `attempt` counts the tries that have now failed in a row.
struct TimerExpired {
    static constexpr std::string_view name = "timer-expired";
    Qpn qp{};
    Timer timer{};
    Duration duration{};
    std::uint32_t attempt = 0;
    RDMALAB_FIELDS(qp, timer, duration, attempt)
};

struct AsyncEventRaised {
    static constexpr std::string_view name = "async-event-raised";
    AsyncEvent event{};
    RDMALAB_FIELDS(event)
};

struct InterruptRaised {
    static constexpr std::string_view name = "interrupt";
    CqId cq{};
    RDMALAB_FIELDS(cq)
};

struct PortChanged {
    static constexpr std::string_view name = "port-changed";
    PortNumber port = 0;
    PortState state{};
    Lid lid{};
    /// The port answers to 2^lmc LIDs.
    std::uint8_t lmc = 0;
    RDMALAB_FIELDS(port, state, lid, lmc)
};

/// At each end of a link. The generation and width are what was negotiated, once it is up.
struct LinkChanged {
    static constexpr std::string_view name = "link-changed";
    PortNumber port = 0;
    PhysicalState state = PhysicalState::Polling;
    fabric::Generation generation{};
    fabric::Width width = fabric::Width::X4;
    /// Set if the port is in Ethernet mode, when the two above mean nothing. 0 while it is down.
    std::optional<std::uint16_t> ethernet_gbps{};
    RDMALAB_FIELDS(port, state, generation, width, ethernet_gbps)
};

/// A block of a switch's forwarding table has changed. It has the output port of each LID from
/// `first` on, or 255 for none.
struct RoutesWritten {
    static constexpr std::string_view name = "routes-written";
    Lid first{};
    Bytes ports{};
    RDMALAB_FIELDS(first, ports)
};

/// The subnet manager on this node has changed its role.
struct ManagerChanged {
    static constexpr std::string_view name = "manager-changed";
    PortNumber port = 0;
    ManagerState state{};
    std::uint8_t priority = 0;
    RDMALAB_FIELDS(port, state, priority)
};

/// A sweep has reached a node, this many links from its subnet manager.
struct NodeFound {
    static constexpr std::string_view name = "node-found";
    Guid guid{};
    std::uint8_t hops = 0;
    /// The subnet manager's.
    PortNumber port = 0;
    RDMALAB_FIELDS(guid, hops, port)
};

/// The subnet manager begins a phase, knowing this many nodes.
struct Sweep {
    static constexpr std::string_view name = "sweep";
    SweepPhase phase{};
    std::uint32_t switches = 0;
    std::uint32_t adapters = 0;
    /// The subnet manager's.
    PortNumber port = 0;
    RDMALAB_FIELDS(phase, switches, adapters, port)
};

} // namespace rdmalab::trace
