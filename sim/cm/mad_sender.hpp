#pragma once

#include "sim/cm/interfaces.hpp"

namespace rdmalab::sim {

/// QP1 is unreliable, so a MAD that needs an answer is sent again until one comes.
class MadSender {
public:
    struct Request {
        const Interface* from = nullptr;
        MadRoute to{};
        wire::MadBytes mad{};
        Cause cause{};
        Knowledge known{};
        Duration interval{};
        unsigned tries = 0;
        /// It gets the finding for the last loss at that port, if there was one.
        std::function<void(std::optional<FindingId>)> give_up{};
    };

    /// Names a request that is under way. 0 names none.
    using Ticket = std::uint64_t;

    Ticket send(Request request);
    void stop(Ticket ticket) { pending_.erase(ticket); }

private:
    void try_again(Ticket ticket);

    std::map<Ticket, Request> pending_;
    Ticket last_ticket_ = 0;
};

} // namespace rdmalab::sim
