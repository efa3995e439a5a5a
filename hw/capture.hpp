#pragma once

#include "core/trace/recorder.hpp"
#include "core/wire/cm.hpp"
#include "core/wire/roce.hpp"
#include "hw/placement.hpp"
#include "hw/tap.hpp"

namespace rdmalab::hw {

/// Puts the packets that SoftRoCE sends for this run into its trace. Those of other processes,
/// which share the devices, are left out.
class Capture {
public:
    /// If events are recorded and it cannot capture, a note says why.
    Capture(const std::vector<Attachment>& attachments, trace::Recorder& recorder);

    /// Packets from this QP are the host's, and so are those to its peer.
    void follow(HostId host, Qpn qp);
    void follow(HostId host, const Gid& peer, Qpn peer_qp);

    /// Records what has been sent so far. Calling it before each other event keeps their order.
    void catch_up(Time now);

private:
    std::optional<HostId> sender_of(unsigned interface, const wire::ParsedFrame& frame);
    std::optional<HostId> sender_of(unsigned interface, const wire::CmMessage& message);
    void record(HostId host, Time time, ByteView bytes, const wire::ParsedFrame& frame);

    trace::Recorder& recorder_;
    std::unique_ptr<Tap> tap_;
    /// The index of each host's network interface.
    std::vector<unsigned> interfaces_;

    std::mutex mutex_;
    // Who sends, by the interface and what a packet shows. Only UD packets name their source QP.
    std::map<std::pair<unsigned, Qpn>, HostId> by_source_;
    std::map<std::tuple<unsigned, Gid, Qpn>, HostId> by_destination_;
    std::map<wire::CommunicationId, HostId> by_connection_;
    PacketId next_packet_{};
};

} // namespace rdmalab::hw
