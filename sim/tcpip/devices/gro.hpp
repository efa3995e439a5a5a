#pragma once

#include "sim/engine/fifo.hpp"
#include "sim/tcpip/skb.hpp"

namespace rdmalab::sim {

/// Generic receive offload: the frames of one poll, with each flow's consecutive segments merged.
class Gro {
public:
    struct Merged {
        PacketPtr packet{};
        std::uint32_t segments = 1;
        std::uint32_t segment_size = 0;
        bool is_open = false;
    };

    void add(PacketPtr packet, bool may_merge);
    bool empty() const { return all_.empty(); }
    const Packet& front() const { return *all_.front().packet; }
    Merged pop() { return all_.take_front(); }

private:
    Fifo<Merged> all_;
};

} // namespace rdmalab::sim
