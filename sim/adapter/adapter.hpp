#pragma once

#include "core/wire/mad.hpp"
#include "sim/adapter/datapath/datapath.hpp"
#include "sim/adapter/datapath/transmitter.hpp"
#include "sim/adapter/host_stack.hpp"
#include "sim/adapter/transport/queue_pair.hpp"
#include "sim/adapter/verbs/completion_queue.hpp"
#include "sim/engine/table.hpp"
#include "sim/link/node.hpp"

namespace rdmalab::sim {

struct ProtectionDomain {
    PdId id;
    std::uint32_t users = 0;
};

struct AddressHandle {
    PdId pd;
    Path path;
};

/// Where a MAD goes, in which partition, and on which service level.
struct MadRoute {
    Lid lid{};
    PKey partition = default_pkey;
    std::uint8_t service_level = 0;
    /// On RoCE, this takes the place of the LID and the service level.
    std::optional<Path> roce{};
};

/// Which of its LIDs this is, to a port with an LMC.
inline std::uint8_t path_bits(const Port& port, Lid lid) {
    return port.owns(lid) ? static_cast<std::uint8_t>(lid.value - port.lid().value) : 0;
}

/// A kernel service on QP1, such as the connection manager.
class MadListener {
public:
    virtual ~MadListener() = default;
    /// Returns whether the MAD was for this listener.
    virtual bool on_mad(Port& port, Packet& packet) = 0;
    virtual void on_port_event(const Port& port, AsyncEventType type) = 0;
};

/// A host channel adapter or an Ethernet NIC: its objects, and the paths between them and its
/// ports.
class Adapter final : public Node {
public:
    struct Objects {
        Table<Qpn, QueuePair> qps;
        Table<PdId, ProtectionDomain> pds{};
        Table<CqId, CompletionQueue> cqs{};
        Table<ChannelId, Channel> channels{};
        Table<SrqId, ReceiveQueue> srqs{};
        Table<AhId, AddressHandle> handles{};
        /// The QPs attached to each multicast group.
        std::map<Gid, std::vector<Qpn>> groups{};
        std::vector<Opening*> openings{};
    };

    struct Rejection {
        Errno error;
        Problem problem;
    };

    /// `all` are the fabric's adapters. Only explanations look at them.
    Adapter(World& world, NodeId id, const Profile& profile, const std::vector<Adapter*>& all);

    const Profile& profile() const { return datapath_.profile(); }
    Datapath& datapath() { return datapath_; }
    KeyTable& keys() { return keys_; }
    Objects& objects() { return objects_; }
    const Objects& objects() const { return objects_; }
    Transmitter& transmitter(const Port& port) { return transmitters_.at(port.number() - 1U); }
    const std::vector<Adapter*>& all() const { return all_; }

    // addressing/path_checks.cpp
    std::optional<Problem> check_port(PortNumber number) const;
    std::optional<Rejection> check_path(const AddressVector& path) const;
    Errno refuse_path(const AddressVector& path, Rejection rejection, Cause call = {}) const;

    PacketPtr make_packet(const Port& from, const Path& path) const;
    /// Writes a completion to memory.
    void complete(CqId cq, CompletionEntry entry);

    /// Counts the violation of a packet that a QP with the key `own` must drop, and says why.
    Problem refuse_pkey(Port& port, const Packet& packet, PKey own) const;

    void attach(HostStack& stack) { stack_ = &stack; }
    HostStack& stack() const { return *stack_; }
    void listen(MadListener& listener) { listeners_.push_back(&listener); }
    void send_mad(Port& from, const MadRoute& to, const wire::MadBytes& mad, Cause cause,
                  Knowledge known = {});

    void receive(Port& port, PacketPtr packet) override;
    void on_link_changed(Port& port) override;
    void on_port_active(Port& port) override;
    void on_port_event(Port& port, AsyncEventType type) override;
    void on_room(Port& port) override;

    // datapath/prefetching.cpp
    void prefetch_for(const Port& port, const Packet& packet, unsigned step) const override;
    void prefetch_room(const Port& port, unsigned step) const override;
    /// What every packet reads of the adapter itself.
    void prefetch_parts() const;

private:
    /// A packet has come through the receive pipeline.
    struct Dispatch {
        Adapter* adapter;
        Port* port;
        Packet* packet;
        /// Its QP when it came in, which may have gone since.
        const void* likely;

        void operator()() const { adapter->dispatch(*port, *PacketPtr(packet)); }
        void prefetch(unsigned step) const;
    };

    void depart(Port& from, PacketPtr packet) override;
    void land_completions(CqId id);

    // Packets that come in: arrivals.cpp.
    bool listens_to(const Port& port, const Packet& frame) const;
    void dispatch(Port& port, Packet& packet);
    void dispatch_multicast(const Port& port, Packet& packet);
    void dispatch_mad(Port& port, Packet& packet);
    Problem explain_unknown_qp(const Packet& packet) const;
    bool wants(const Packet& multicast) const;

    // What every packet reads comes first.
    std::vector<Transmitter> transmitters_;
    HostStack* stack_ = nullptr;
    Datapath datapath_;
    alignas(host_cache_line) KeyTable keys_;
    alignas(host_cache_line) Objects objects_;
    const std::vector<Adapter*>& all_;
    std::vector<MadListener*> listeners_;
    Psn mad_psn_;
};

template <class Action>
void QueuePair::at(Time time, Action action) {
    adapter_.engine().at(time, [&adapter = adapter_, number = number_, action] {
        if (QueuePair* qp = adapter.objects().qps.find(number)) {
            action(*qp);
        }
    });
}

} // namespace rdmalab::sim
