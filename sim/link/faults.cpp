#include "sim/link/faults.hpp"

#include "core/wire/packet.hpp"
#include "sim/link/node.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

using Action = fabric::PacketFault::Action;

/// Only RDMA's packets have a PSN, and a switch's own frames come from no host.
std::vector<trace::Detail> details_of_strike(const Node& sender, const Packet& packet) {
    std::vector<trace::Detail> details{{"packet", label_of(packet)}};
    if (packet.has_transport()) {
        details.emplace_back("psn", packet.bth().psn);
        details.front().value += ", PSN " + details.back().value;
    }
    if (!sender.host()) {
        details.emplace_back("host", sender.name());
    }
    return details;
}

} // namespace

void Faults::add(const fabric::PacketFault& fault, std::vector<NodeId> senders) {
    rules_.push_back({.fault = fault, .senders = std::move(senders)});
}

void Faults::add(const fabric::RandomLoss& loss, std::vector<NodeId> senders, std::uint64_t seed) {
    rules_.push_back({.fault = {.match = loss.match},
                      .senders = std::move(senders),
                      .dice = Random(seed, ~rules_.size()),
                      .probability = loss.probability});
}

void Faults::add_recoverable_loss(double probability, std::uint64_t seed) {
    add(fabric::RandomLoss{.probability = probability}, {}, seed);
    rules_.back().only_expendable = true;
}

std::vector<fabric::Fault> Faults::unused() const {
    std::vector<fabric::Fault> faults;
    for (const Rule& rule : rules_) {
        if (rule.matched >= rule.fault.nth || rule.only_expendable) {
            continue;
        }
        if (rule.dice) {
            faults.emplace_back(fabric::RandomLoss{rule.fault.match, rule.probability});
        } else {
            faults.emplace_back(rule.fault);
        }
    }
    return faults;
}

bool Faults::Rule::matches(const Node& sender, const Packet& packet) const {
    if (only_expendable) {
        return packet.provenance.is_expendable;
    }
    const fabric::PacketMatch& match = fault.match;
    if (match.packet ? *match.packet != packet.id : packet.is_management()) {
        return false;
    }
    // Like SMPs, these are no part of a program's traffic, so a fault must name them.
    const bool is_upkeep =
        packet.frame && (packet.frame->is<wire::Arp>() || packet.frame->is<wire::Pause>());
    if (is_upkeep && !match.packet && !match.opcode) {
        return false;
    }
    return (senders.empty() || std::ranges::count(senders, sender.id()) > 0) &&
           (!match.psn || (packet.has_transport() && *match.psn == packet.bth().psn)) &&
           (!match.opcode || wire::label_matches(label_of(packet), *match.opcode));
}

bool Faults::Rule::strikes() {
    ++matched;
    return dice ? dice->chance(probability)
                : matched >= fault.nth && matched - fault.nth < fault.count;
}

Duration Faults::judge(const Node& sender, Packet& packet) {
    Duration delay{};
    for (std::size_t i = 0; i < rules_.size(); ++i) {
        Rule& rule = rules_[i];
        if (!rule.matches(sender, packet) || !rule.strikes()) {
            continue;
        }
        Problem problem{.details = details_of_strike(sender, packet), .severity = Severity::Note};
        switch (rule.fault.action) {
        case Action::Drop:
            problem.id = rule.dice ? "fault-loss" : "fault-drop";
            packet.fate = Packet::Fate::Lost;
            break;
        case Action::Corrupt:
            problem.id = "fault-corrupt";
            packet.fate = Packet::Fate::Corrupt;
            break;
        case Action::Delay:
            problem.id = "fault-delay";
            problem.details.emplace_back("delay", rule.fault.delay);
            delay += rule.fault.delay;
            packet.provenance.repeat = true;
            break;
        }
        packet.fault = sender.report(std::move(problem), packet.cause, i + 1);
        sender.world().note_loss(packet, *packet.fault);
    }
    return delay;
}

} // namespace rdmalab::sim
