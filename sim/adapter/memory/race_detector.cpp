#include "sim/adapter/memory/race_detector.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

constexpr std::size_t accesses_remembered = 256;

std::string_view name_of(RaceDetector::Kind kind) {
    constexpr std::array<std::string_view, 3> texts{"READ", "WRITE", "atomic"};
    return texts.at(number_of(kind));
}

} // namespace

void RaceDetector::check(const Site& site, const Packet& request, Kind kind, Address address,
                         std::uint64_t length) {
    const Provenance& from = request.provenance;
    const Access access{from.requester, from.request, kind, address, address + length};
    const auto races = [&](const Access& earlier) {
        return earlier.queue != access.queue && earlier.begin < access.end &&
               access.begin < earlier.end && (kind == Kind::Write || earlier.kind == Kind::Write) &&
               !from.known.includes(earlier.queue, earlier.request);
    };
    const auto report = [&](const Access& earlier) {
        // Reading what may be changing is how optimistic protocols work; two writes are a mistake.
        const bool both_write = kind == earlier.kind;
        const Address first = std::max(earlier.begin, access.begin);
        const fabric::Fabric& fabric = site.world().fabric();
        site.report({.id = both_write ? "unordered-writes" : "unordered-access",
                     .details = {{"first", name_of(earlier.kind)},
                                 {"first_node", fabric[earlier.queue.node].name},
                                 {"first_qp", earlier.queue.qp},
                                 {"second", name_of(kind)},
                                 {"second_node", fabric[access.queue.node].name},
                                 {"second_qp", access.queue.qp},
                                 {"address", first},
                                 {"length", std::min(earlier.end, access.end).value - first.value}},
                     .severity = both_write ? Severity::Warning : Severity::Note},
                    request.cause, 1);
    };
    for (const Access& earlier : recent_) {
        if (races(earlier)) {
            report(earlier);
        }
    }
    // Whatever is ordered after this access is ordered after the same queue's earlier ones too.
    recent_.erase_if([&](const Access& earlier) {
        return earlier.queue == access.queue && earlier.kind == kind &&
               earlier.begin >= access.begin && earlier.end <= access.end;
    });
    if (recent_.size() == accesses_remembered) {
        recent_.pop_front();
    }
    recent_.push_back(access);
}

} // namespace rdmalab::sim
