#include "sim/link/pkey_refusals.hpp"

#include "sim/link/node.hpp"

namespace rdmalab::sim {
namespace {

/// If two ports hold P_Keys that match, adds the key and its indexes to the details of a refusal,
/// and returns true.
bool suggest_shared_key(Problem& problem, const Port& sender, const Port& receiver) {
    const auto theirs = sender.pkeys().entries();
    for (std::size_t i = 0; i < theirs.size(); ++i) {
        if (const auto index = receiver.pkeys().match(theirs[i])) {
            const PKey own = receiver.pkeys().at(*index);
            problem.details.insert(problem.details.end(),
                                   {{"shared", is_full_member(own) ? own : theirs[i]},
                                    {"index", *index},
                                    {"sender", sender.node().name()},
                                    {"sender_index", i}});
            return true;
        }
    }
    return false;
}

} // namespace

Problem explain_pkeys(const Packet& packet, PKey own, const Port& receiver, const Port* sender) {
    const PKey sent = packet.bth().pkey;
    Problem problem{.id = "empty-pkey", .severity = Severity::Warning};
    if (partition_of(sent) == 0 || partition_of(own) == 0) {
        return problem;
    }
    const bool both_limited = partition_of(sent) == partition_of(own);
    problem.id = both_limited ? "both-limited" : "other-partition";
    problem.details.insert(problem.details.end(),
                           {{"sent", sent}, {"own", own}, {"table", receiver.pkeys()}});
    if (sender != nullptr && suggest_shared_key(problem, *sender, receiver)) {
        problem.id = both_limited ? "both-limited-sharing" : "other-partition-sharing";
    }
    return problem;
}

Problem explain_outbound_key(const Port& out, const Packet& packet) {
    Problem problem{
        .id = "pkey-outbound",
        .details = {{"end", out.name()}, {"pkey", packet.bth().pkey}, {"table", out.pkeys()}},
        .severity = Severity::Warning};
    const Port& receiver = *out.peer();
    for (const Port* port : out.node().world().data_ports) {
        const bool is_sender = port->node().id() == packet.provenance.requester.node &&
                               port->owns(packet.headers.lrh.slid);
        if (is_sender && !receiver.node().is_switch() &&
            suggest_shared_key(problem, *port, receiver)) {
            problem.id = "pkey-outbound-sharing";
            problem.details.emplace_back("receiver", receiver.node().name());
            break;
        }
    }
    return problem;
}

} // namespace rdmalab::sim
