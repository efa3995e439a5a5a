#pragma once

#include "sim/adapter/datapath/trail.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/link/port.hpp"

#include <list>

namespace rdmalab::sim {

class Adapter;
class QueuePair;

/// Feeds one port. Virtual lanes take turns, and within each the QPs with work, a packet each; a
/// packet then spends time on PCIe and in the pipeline. Only a little is prepared ahead for each
/// lane, so one without credits stops its own DMA, and no other lane's.
class alignas(host_cache_line) Transmitter {
public:
    static constexpr std::size_t prefetched_lines = 2;

    Transmitter(Adapter& adapter, Port& port);

    void wake(QueuePair& qp);
    /// Takes the QP out of its lane's round. Returns whether it was in one.
    bool withdraw(QueuePair& qp);
    /// Looks for work again, once the present event is over.
    void resume();
    /// Puts a packet into the pipeline without waiting for a turn, as an ACK or a MAD does.
    void launch(PacketPtr packet) { launch(std::move(packet), nullptr); }
    /// Fetches what the making of its next packet will probably read: see Engine::at.
    void prefetch_turn() const;

private:
    /// The engine and PCIe can take another packet.
    struct Turn {
        Transmitter* transmitter;

        void operator()() const { transmitter->pump(); }
        void prefetch(unsigned step) const;
    };

    /// A packet has come through the pipeline.
    struct Delivery {
        Transmitter* transmitter;
        const Port* port;
        Packet* packet;
        std::uint8_t lane;

        void operator()() const { transmitter->deliver(PacketPtr(packet), lane); }
        void prefetch(unsigned step) const;
    };

    struct alignas(host_cache_line) Feed {
        Fifo<Qpn> round{};
        std::uint64_t pipeline_bytes = 0;
        Time last_ready{};
    };

    /// A UC or UD packet that waits at the port.
    struct Leaving {
        Qpn qp{};
        std::uint64_t request = 0;
        Cause cause{};
    };

    Feed& feed(std::uint8_t lane);
    void join_round(std::uint8_t lane, Qpn qp);
    void note_if_empty(std::size_t lane);
    /// The next in turn that has a QP waiting, and room.
    std::optional<std::uint8_t> next_lane() const;
    void pump();
    void note_trail(const QueuePair& qp);
    /// Returns when the engine and PCIe are done with it, and can take the next.
    Time launch(PacketPtr packet, QueuePair* sender);
    void deliver(PacketPtr packet, std::uint8_t lane);
    void tell_sent(const Leaving& packet);

    Adapter& adapter_;
    Port& port_;
    /// By lane, up to the highest that has been used.
    std::vector<Feed> feeds_;
    Time next_turn_{};
    /// A copy of the datapath's, in the cache line of the rest.
    std::uint32_t bytes_ahead_;
    /// A bit for each lane whose round has a QP.
    std::uint16_t waiting_ = 0;
    std::uint8_t last_lane_ = 0;
    bool pump_due_ = false;
    Trail trail_;
    std::list<Leaving> leaving_;
};

} // namespace rdmalab::sim
