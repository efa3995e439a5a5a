#include "views/story/network_sentences.hpp"

namespace rdmalab::views {

using namespace trace;

Wording word(const PauseRequested& request) {
    return {request.pause ? "event.pause-requested" : "event.resume-requested",
            {{"port", request.port},
             {"priority", request.priority},
             {"held", request.held},
             {"threshold", request.threshold}}};
}

Wording word(const PauseChanged& change) {
    return {change.paused ? "event.paused" : "event.resumed",
            {{"port", change.port}, {"priority", change.priority}, {"queued", change.queued}}};
}

Wording word(const WatchdogFired& watchdog) {
    return {"event.watchdog",
            {{"port", watchdog.port}, {"priority", watchdog.priority}, {"time", watchdog.paused}}};
}

Wording word(const MacLearned& learned) {
    return {"event.mac-learned", {{"mac", learned.mac}, {"port", learned.port}}};
}

Wording word(const RateChanged& change) {
    return {"event.rate." + to_text(change.reason),
            {{"qp", change.qp},
             {"rate", rate_text(change.rate)},
             {"target", rate_text(change.target)},
             {"alpha", fmt::format("{:.2f}", change.alpha / 1024.0)}}};
}

Wording word(const SocketCalled& call) {
    const bool is_stream = call.type == SocketType::Stream;
    std::string message = "event.socket." + to_text(call.call);
    if (call.call == SocketCall::Receive && is_stream && call.bytes == 0) {
        message += ".end";
    } else if (call.call == SocketCall::Bind && call.address.port == 0) {
        message += ".any-port";
    } else if (!is_stream && has_text(message + ".udp")) {
        message += ".udp";
    }
    return {message,
            {{"address", call.address},
             {"ip", call.address.ip},
             {"length", call.bytes},
             {"value", call.requested},
             {"option", call.option.value_or(SocketOption{})},
             {"how", call.how.value_or(Shutdown{})}}};
}

Wording word(const KernelStep& step) {
    const std::string message = "event.kernel." + to_text(step.work);
    return {step.receiving && has_text(message + ".in") ? message + ".in" : message,
            {{"time", step.duration}, {"core", step.core}, {"length", step.bytes}}};
}

Wording word(const NeighbourChanged& neighbour) {
    const std::string message = "event.neighbour." + lower_case(neighbour.state);
    return {has_text(message) ? message : "event.neighbour",
            {{"ip", neighbour.address},
             {"interface", neighbour.interface},
             {"state", neighbour.state},
             {"address", neighbour.link_address}}};
}

Wording word(const TcpStateChanged& change) {
    const std::string message = change.peer.port == 0
                                    ? "event.tcp.unconnected"
                                    : "event.tcp." + lower_case(to_text(change.to));
    return {has_text(message) ? message : "event.tcp",
            {{"local", change.local}, {"peer", change.peer}, {"state", change.to}}};
}

Wording word(const TcpRepaired& repair) {
    return {"event.tcp-repair." + to_text(repair.why),
            {{"peer", repair.peer}, {"cwnd", repair.cwnd}}};
}

Wording word(const DataCopied& copy) {
    const std::string message =
        fmt::format("event.copied.{}-{}", to_text(copy.from), to_text(copy.to));
    return {has_text(message) ? message : "event.copied",
            {{"length", copy.bytes}, {"time", copy.duration}}};
}

std::string rate_text(std::uint32_t megabits) {
    return megabits < 1000 ? fmt::format("{} Mb/s", megabits)
                           : fmt::format("{:.3g} Gb/s", megabits / 1000.0);
}

} // namespace rdmalab::views
