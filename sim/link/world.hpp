#pragma once

#include "core/fabric/address_plan.hpp"
#include "core/trace/recorder.hpp"
#include "sim/engine/engine.hpp"
#include "sim/link/faults.hpp"
#include "sim/link/packet.hpp"
#include "sim/link/sampler.hpp"

namespace rdmalab::sim {

using trace::Cause;
using trace::FindingId;
using trace::Severity;

struct Counters {
    std::uint64_t packets = 0;
    std::uint64_t data_packet_hops = 0;
    std::uint64_t management_packet_hops = 0;
    std::uint64_t credit_stalls = 0;
    std::uint64_t drops = 0;
    std::uint64_t retransmitted_packets = 0;
    std::uint64_t ack_timeouts = 0;
    std::uint64_t rnr_naks = 0;
    std::uint64_t pause_frames = 0;
    std::uint64_t ecn_marks = 0;
    std::uint64_t cnps = 0;
    /// Those of `drops` for which an Ethernet buffer had no room.
    std::uint64_t buffer_drops = 0;
    RDMALAB_FIELDS(packets, data_packet_hops, management_packet_hops, credit_stalls, drops,
                   retransmitted_packets, ack_timeouts, rnr_naks, pause_frames, ecn_marks, cnps,
                   buffer_drops)
};

/// What all parts of one simulation share.
struct World {
    trace::Recorder& recorder;
    std::uint64_t seed = 1;
    /// Whether to look for mistakes that hardware lets pass, which costs CPU time.
    bool find_hazards = true;
    fabric::AddressPlan addresses{recorder.trace().fabric};
    /// For what every hop reads.
    Arena memory{};
    Engine engine{};
    PacketPool packets{};
    Faults faults{};
    Sampler sampler{engine, recorder};
    Counters counters{};
    /// Why each QP last lost a packet or its answer. A timeout names this as its root cause.
    std::map<QpName, FindingId> last_loss{};

    /// The links that are down. It is how a missing route finds its root cause.
    std::vector<const Port*> cuts{};
    /// The ports that have ever been given data to send.
    std::vector<Port*> data_ports{};

    void note_loss(const Packet& packet, FindingId why) {
        last_loss[packet.provenance.requester] = why;
    }
    std::optional<FindingId> last_loss_of(QpName qp) const {
        const auto loss = last_loss.find(qp);
        return loss == last_loss.end() ? std::nullopt : std::optional(loss->second);
    }
    const fabric::Fabric& fabric() const { return recorder.trace().fabric; }
};

/// A finding that has yet to be given its time and place.
struct Problem {
    std::string_view id{};
    std::vector<trace::Detail> details{};
    Severity severity = Severity::Error;
    std::optional<FindingId> because{};
    /// Unless it is the program whose call is being carried out.
    std::optional<trace::CallerId> caller{};
};

/// A place in the simulation, which stamps what it records with the time and itself.
class Site {
public:
    Site(World& world, std::optional<HostId> host, std::optional<NodeId> node)
        : world_(world), host_(host), node_(node) {}

    World& world() const { return world_; }
    Engine& engine() const { return world_.engine; }
    Time now() const { return world_.engine.now(); }
    bool listening() const { return world_.recorder.listening(); }
    std::optional<HostId> host() const { return host_; }

    /// Where an unmodified program stands whose call this is, for a failure that comes later.
    std::optional<trace::CallerId> caller(trace::Caller::Act act) const {
        return world_.recorder.caller(host_, act);
    }

    template <class Body>
    Cause emit(Cause cause, Body body) const {
        return listening() ? record(cause, std::move(body)) : std::nullopt;
    }

    /// Records that a packet, whose size is set, starts out.
    void announce(Packet& packet) const;
    /// Records that it has got to the end of its way.
    void note_arrival(Packet& packet) const {
        if (packet.is_traced) {
            packet.cause = emit(packet.cause, trace::PacketReceived{packet.id});
        }
    }

    /// Problems with the same id and the same non-zero `subject` are counted as one finding.
    FindingId report(Problem problem, Cause event = {}, std::uint64_t subject = 0) const;

    /// Reports why a call fails. A program that retries in a loop gets one finding.
    Errno refuse(Errno error, Problem problem, Cause call = {}) const;

private:
    Cause record(Cause cause, trace::EventBody body) const;

    World& world_;
    std::optional<HostId> host_;
    std::optional<NodeId> node_;
};

} // namespace rdmalab::sim
