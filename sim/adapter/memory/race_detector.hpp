#pragma once

#include "sim/engine/fifo.hpp"
#include "sim/link/world.hpp"

namespace rdmalab::sim {

/// Finds remote accesses to one process's memory that overlap, when nothing that their senders
/// did puts one before the other. Hardware carries such accesses out in any order, and says
/// nothing.
class RaceDetector {
public:
    enum class Kind : std::uint8_t { Read, Write, Atomic };

    /// Notes the access that `request` begins, and reports it if it races with a recent one.
    void check(const Site& site, const Packet& request, Kind kind, Address address,
               std::uint64_t length);

private:
    struct Access {
        QpName queue;
        std::uint64_t request;
        Kind kind;
        Address begin;
        Address end;
    };

    Fifo<Access> recent_;
};

} // namespace rdmalab::sim
