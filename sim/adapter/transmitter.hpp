#pragma once

#include "sim/link/port.hpp"

namespace rdmalab::sim {

class Adapter;
class QueuePair;

/// Feeds one port. QPs with work take turns, a packet each; a packet then spends time on PCIe and
/// in the pipeline. Only a little is prepared ahead, so a port without credits stops the DMA too.
class Transmitter {
public:
    Transmitter(Adapter& adapter, Port& port) : adapter_(adapter), port_(port) {}

    void wake(QueuePair& qp);
    /// Looks for work again, once the present event is over.
    void resume();
    /// Puts a packet into the pipeline without waiting for a turn, as an ACK or a MAD does.
    void launch(PacketPtr packet);

private:
    bool has_room() const;
    void pump();
    void deliver(PacketPtr packet);

    Adapter& adapter_;
    Port& port_;
    std::deque<Qpn> round_;
    std::uint64_t pipeline_bytes_ = 0;
    Time last_ready_{};
    bool pump_due_ = false;
};

} // namespace rdmalab::sim
