#pragma once

// Everything that a run can tell. The `name` of each event, and its fields, are the trace format.

#include "core/base/overloaded.hpp"
#include "core/fabric/fabric.hpp"
#include "core/trace/call_events.hpp"
#include "core/trace/model_events.hpp"
#include "core/trace/network_events.hpp"
#include "core/trace/packet_events.hpp"

#include <variant>

namespace rdmalab::trace {

/// Where a finding stands among the events.
struct FindingReported {
    static constexpr std::string_view name = "finding";
    FindingId finding{};
    RDMALAB_FIELDS(finding)
};

using EventBody =
    std::variant<DeviceOpened, PdAllocated, MrRegistered, MwAllocated, ChannelCreated, CqCreated,
                 SrqCreated, SrqArmed, AhCreated, QpCreated, QpModified, QpQueried,
                 MulticastAttached, SendPosted, ReceivePosted, CompletionPolled, PollEmpty, CqArmed,
                 CqEventTaken, AsyncEventTaken, Destroyed, Labelled, MemorySeen, MessageSent,
                 MessageReceived, CmCalled, CmEventTaken, PacketSent, PacketHop, PacketReceived,
                 PacketDropped, CreditStall, Deadlock, CpuBusy, DoorbellRung, RequestFetched,
                 DmaRead, DmaWritten, ReceiveTaken, RequestFinished, CompletionWritten, QpFailed,
                 RnrWait, TimerExpired, AsyncEventRaised, InterruptRaised, PortChanged, LinkChanged,
                 RoutesWritten, ManagerChanged, NodeFound, Sweep, FindingReported, PauseRequested,
                 PauseChanged, WatchdogFired, EcnMarked, MacLearned, RateChanged, SocketCalled,
                 KernelStep, NeighbourChanged, TcpStateChanged, TcpRepaired, DataCopied>;

struct Event {
    Time time{};
    /// Events on a switch have no host; out-of-band messages have no node.
    std::optional<HostId> host{};
    std::optional<NodeId> node{};
    Cause cause{};
    /// If not Ok, this is a call that was refused, and it changed nothing.
    Errno error = Errno::Ok;
    EventBody body{};
    /// Of a call that an unmodified program made.
    std::optional<CallerId> caller{};

    template <class Body>
    const Body* as() const {
        return std::get_if<Body>(&body);
    }
};

/// The packet that an event is about, if any.
std::optional<PacketId> packet_of(const Event& event);

} // namespace rdmalab::trace
