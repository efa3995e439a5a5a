#include "sim/link/world.hpp"

namespace rdmalab::sim {

Cause Site::record(Cause cause, trace::EventBody body) const {
    return world_.recorder.record(
        {.time = now(), .host = host_, .node = node_, .cause = cause, .body = std::move(body)});
}

void Site::announce(Packet& packet) const {
    packet.has_left_source = true;
    ++world_.counters.packets;
    packet.is_traced =
        packet.is_management() ? world_.recorder.listening_to_management() : listening();
    if (!packet.is_traced) {
        return;
    }
    packet.cause = emit(
        packet.cause,
        trace::PacketSent{.packet = packet.id,
                          .link_layer = packet.frame ? LinkLayer::Ethernet : LinkLayer::InfiniBand,
                          .label = label_of(packet),
                          .management = packet.is_management(),
                          .dest_qp = packet.bth().dest_qp,
                          .psn = packet.bth().psn,
                          .payload = static_cast<std::uint32_t>(packet.payload.size()),
                          .size = packet.size,
                          .bytes = world_.recorder.keep(bytes_on_wire(packet))});
}

FindingId Site::report(Problem problem, Cause event, std::uint64_t subject) const {
    return world_.recorder.report({.id = std::string(problem.id),
                                   .severity = problem.severity,
                                   .details = std::move(problem.details),
                                   .time = now(),
                                   .host = host_,
                                   .event = event,
                                   .because = problem.because,
                                   .caller = problem.caller},
                                  subject);
}

Errno Site::refuse(Errno error, Problem problem, Cause call) const {
    std::string values;
    for (const auto& detail : problem.details) {
        values += detail.value + '\n';
    }
    report(std::move(problem), call, std::hash<std::string>{}(values) | 1U);
    return error;
}

} // namespace rdmalab::sim
