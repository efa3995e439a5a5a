#include "views/panels/packets/flights.hpp"

#include "views/story/narration.hpp"

#include <algorithm>
#include <unordered_map>

namespace rdmalab::views {

Flights::Flights(const trace::Trace& trace) : trace_(&trace), next_(trace.events.size(), never) {
    if (trace.backend == trace::BackendKind::Hardware) {
        return;
    }
    struct SoFar {
        std::size_t flight;
        std::uint32_t latest;
    };
    std::unordered_map<PacketId, SoFar> seen;
    for (std::uint32_t at = 0; at < trace.events.size(); ++at) {
        const trace::Event& event = trace.events[at];
        const auto packet = packet_of(event);
        if (!packet || is_any<trace::EcnMarked>(event)) {
            continue;
        }
        if (is_any<trace::PacketSent>(event)) {
            seen[*packet] = {flights_.size(), at};
            flights_.push_back({.sent = at});
        } else if (const auto own = seen.find(*packet); own != seen.end()) {
            next_[own->second.latest] = std::min(next_[own->second.latest], at);
            std::uint32_t& end = flights_[own->second.flight].end;
            if (is_any<trace::PacketHop>(event)) {
                own->second.latest = at;
            } else {
                end = std::min(end, at);
            }
        }
    }
    block_ends_.resize(flights_.size() / block_size + 1);
    for (std::size_t at = 0; at < flights_.size(); ++at) {
        block_ends_[at / block_size] = std::max(block_ends_[at / block_size], flights_[at].end);
    }
}

std::vector<std::pair<PacketId, trace::PacketInFlight>> Flights::at(std::size_t cursor,
                                                                    std::size_t most) const {
    std::vector<std::pair<PacketId, trace::PacketInFlight>> found;
    for (std::size_t at = 0;
         at < flights_.size() && flights_[at].sent < cursor && found.size() < most;) {
        if (block_ends_[at / block_size] < cursor) {
            at += block_size;
            continue;
        }
        if (const Flight& flight = flights_[at++]; flight.end >= cursor) {
            const trace::EventId sent{flight.sent};
            found.emplace_back((*trace_)[sent].as<trace::PacketSent>()->packet, *of(sent, cursor));
        }
    }
    return found;
}

std::optional<trace::PacketInFlight> Flights::of(trace::EventId sent, std::size_t cursor) const {
    if (sent.value >= cursor || flights_.empty()) {
        return std::nullopt;
    }
    trace::PacketInFlight packet{.sent = sent};
    for (std::uint32_t at = next_[sent.value]; at < cursor; at = next_[at]) {
        if (!is_any<trace::PacketHop>(trace_->events[at])) {
            return std::nullopt;
        }
        packet.hop = trace::EventId{at};
    }
    return packet;
}

std::optional<trace::EventId> Flights::end_of(trace::EventId hop) const {
    const std::uint32_t next = next_.at(hop.value);
    return next == never ? std::nullopt : std::optional(trace::EventId{next});
}

} // namespace rdmalab::views
