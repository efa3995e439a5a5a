#include "sim/adapter/addressing/partitions.hpp"

#include "sim/link/shared_key.hpp"

namespace rdmalab::sim {

std::optional<std::uint16_t> find_pkey(const Port& port, PKey partition) {
    std::optional<std::uint16_t> found;
    const auto entries = port.pkeys().entries();
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (partition_of(entries[i]) == partition_of(partition) &&
            (!found || (is_full_member(entries[i]) && !is_full_member(entries[*found])))) {
            found = static_cast<std::uint16_t>(i);
        }
    }
    return found;
}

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

} // namespace rdmalab::sim
