#pragma once

// The half of sentences.hpp that is about Ethernet, congestion control and the kernel.

#include "views/catalogue.hpp"
#include "views/story/trace_index.hpp"

namespace rdmalab::views {

/// A message of the catalogue, and its details but for {host}.
struct Wording {
    std::string message{};
    Details details{};
};

Wording word(const trace::PauseRequested& request);
Wording word(const trace::PauseChanged& change);
Wording word(const trace::WatchdogFired& watchdog);
Wording word(const trace::MacLearned& learned);
Wording word(const trace::RateChanged& change);
Wording word(const trace::SocketCalled& call);
Wording word(const trace::KernelStep& step);
Wording word(const trace::NeighbourChanged& neighbour);
Wording word(const trace::TcpStateChanged& change);
Wording word(const trace::TcpRepaired& repair);
Wording word(const trace::DataCopied& copy);

/// "48.2 Gb/s", from Mb/s.
std::string rate_text(std::uint32_t megabits);

} // namespace rdmalab::views
