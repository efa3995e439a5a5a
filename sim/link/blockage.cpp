#include "sim/link/blockage.hpp"

#include "sim/link/mac.hpp"
#include "sim/link/node.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::sim {
namespace {

std::pair<fabric::PortRef, std::uint8_t> place_of(PortLane lane) {
    return {lane.port->ref(), lane.number};
}

std::optional<FindingId> known_cause_of(PortLane lane) {
    const Mac* mac = lane.port->mac();
    return mac != nullptr ? mac->blocked_by(lane.number)
                          : lane.port->lanes()[lane.number].blocked_by;
}

/// The lanes of the next switch in whose queues this lane's credits are tied up. Nothing, if it has
/// enough credits or some are on their way, as those of a packet in flight or in an adapter are.
std::optional<std::vector<PortLane>> credit_holders_of(PortLane waiting) {
    const Lane& own = waiting.port->lanes()[waiting.number];
    const Credits& credits = own.credits;
    if (credits.capacity() - credits.held() >= blocks_of(own.queue.front())) {
        return std::nullopt;
    }
    const Port* ingress = waiting.port->peer();
    Holders holders;
    for (Port& out : ingress->node().ports()) {
        for (std::size_t lane = 0; lane < out.lanes().size(); ++lane) {
            for (const Packet& packet : out.lanes()[lane].queue) {
                if (packet.ingress == ingress && packet.headers.lrh.lane == waiting.number) {
                    holders.add({&out, static_cast<std::uint8_t>(lane)}, packet, blocks_of(packet));
                }
            }
        }
    }
    return holders.of_all(credits.held());
}

std::optional<std::vector<PortLane>> holders_of(PortLane waiting) {
    const Mac* mac = waiting.port->mac();
    return mac != nullptr ? mac->waits_for(waiting.number) : credit_holders_of(waiting);
}

/// All the lanes that `start` waits for, itself among them. None, if any of them can move.
std::vector<PortLane> immobile_lanes(PortLane start) {
    std::vector<PortLane> lanes{start};
    std::set seen{place_of(start)};
    for (std::size_t i = 0; i < lanes.size(); ++i) {
        if (!lanes[i].port->serves(lanes[i].number)) {
            continue;
        }
        const auto holders = holders_of(lanes[i]);
        if (!holders) {
            return {};
        }
        for (const PortLane holder : *holders) {
            if (seen.insert(place_of(holder)).second) {
                lanes.push_back(holder);
            }
        }
    }
    return lanes;
}

FindingId report_deadlock(std::vector<PortLane> cycle) {
    // From its lowest port, so that it reads the same from wherever it was found.
    std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, place_of));
    const bool is_pfc = cycle.front().port->is_ethernet();
    trace::Deadlock event;
    std::vector<std::string> steps;
    for (const PortLane step : cycle) {
        event.ports.push_back(step.port->ref());
        event.lanes.push_back(step.number);
        steps.push_back(is_pfc ? step.port->name()
                               : fmt::format("{} VL{}", step.port->name(), step.number));
    }
    steps.push_back(steps.front());
    const Node& first = cycle.front().port->node();
    Problem problem{.id = is_pfc ? "pfc-deadlock" : "credit-loop",
                    .details = {{"cycle", join(steps, " -> ")}, {"links", cycle.size()}}};
    if (is_pfc) {
        problem.details.emplace_back("priority", cycle.front().number);
    }
    return first.report(std::move(problem), first.emit({}, std::move(event)),
                        subject_of(cycle.front()));
}

/// Follows an immobile lane's waiting until it ends, or comes round to where it has been.
FindingId root_cause_of(PortLane start) {
    std::vector<PortLane> path{start};
    while (true) {
        const PortLane last = path.back();
        if (!last.port->serves(last.number)) {
            return known_cause_of(last)
                       ? *known_cause_of(last)
                       : last.port->node().report(
                             {.id = "lane-not-served",
                              .details = {{"end", last.port->name()}, {"lane", last.number}}},
                             {}, subject_of(last));
        }
        const PortLane next = holders_of(last).value().front();
        if (const auto again = std::ranges::find(path, next); again != path.end()) {
            const bool is_known = std::all_of(
                again, path.end(), [](PortLane step) { return known_cause_of(step).has_value(); });
            return is_known ? known_cause_of(next).value() : report_deadlock({again, path.end()});
        }
        path.push_back(next);
    }
}

} // namespace

void Holders::add(PortLane queue, const Packet& packet, std::uint32_t size) {
    if (queues_.empty() || queues_.back() != queue) {
        queues_.push_back(queue);
    }
    found_ += packet.twin == nullptr || copied_.insert(packet.id).second ? size : 0;
}

std::optional<std::vector<PortLane>> Holders::of_all(std::uint64_t held) const {
    return found_ == held ? std::optional(queues_) : std::nullopt;
}

std::uint64_t subject_of(PortLane lane) {
    const fabric::PortRef port = lane.port->ref();
    return (std::uint64_t{port.node.value} << 8U | port.port) << 8U | lane.number;
}

Time next_look_for_blockage(Time since, Time now) {
    constexpr Duration longest_wait = 10s;
    return now - since < longest_wait ? now + std::max(suspicious_wait, now - since) : forever;
}

void find_blockage(Port& port, std::uint8_t lane) {
    const auto lanes = immobile_lanes({&port, lane});
    if (lanes.empty()) {
        return;
    }
    const FindingId cause = root_cause_of(lanes.front());
    for (const PortLane blocked : lanes) {
        blocked.port->blame(blocked.number, cause);
    }
}

} // namespace rdmalab::sim
