// Workloads that do one thing in several ways between h0 and h1, with a row for each way.

#include "lessons/workloads/connection.hpp"
#include "lessons/workloads/workloads.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

struct Pair {
    Side sender;
    Side receiver;
};

Pair fresh_pair(Stage& stage, const Arguments& arguments, const SideOptions& options) {
    std::optional<Pair> pair;
    stage.act([&](Host& /*first*/) {
        pair.emplace(Pair{start_afresh(stage.actor(arguments.as_written("h0")), options),
                          start_afresh(stage.actor(arguments.as_written("h1")), options)});
    });
    return pair.value();
}

/// Calls `take` with the body of each such event that `actor` has made from event `begin` on.
template <class Body, class Take>
void for_each_made(Stage& stage, const Actor& actor, std::size_t begin, Take take) {
    const trace::Trace& trace = stage.trace();
    for (const trace::Event& event : std::span(trace.events).subspan(begin)) {
        if (const auto* body = event.as<Body>(); body && actor.made(event, trace.fabric)) {
            take(*body);
        }
    }
}

json::Value measure_wait(Stage& stage, const Pair& pair, QueuePair& qp, Duration idle,
                         bool sleeps) {
    const Side& receiver = pair.receiver;
    const std::size_t begin = stage.trace().events.size();
    Time posted{};
    Time noticed{};
    const auto send = [&](Host& host) {
        host.sleep_for(idle);
        posted = host.now();
        succeed(pair.sender, qp, {.local = {pair.sender.buffer.region.all()}});
    };
    const auto receive = [&](Host& host) {
        if (sleeps) {
            receiver.cq.arm().value();
            if (!receiver.actor.get<CompletionChannel>("channel").wait(patience)) {
                throw Unavailable("ibv_get_cq_event: none");
            }
        }
        next_success(receiver.cq);
        noticed = host.now();
    };
    stage.backend().run(
        {{pair.sender.actor.host().name(), send}, {receiver.actor.host().name(), receive}});

    Duration busy{};
    for_each_made<trace::CpuBusy>(stage, receiver.actor, begin,
                                  [&](const auto& cpu) { busy += cpu.duration; });
    return json::Object{{"latency", to_text(noticed - posted)}, {"cpu", to_text(busy)}};
}

json::Value measure_write(Stage& stage, const Pair& pair, Mtu mtu) {
    const std::size_t begin = stage.trace().events.size();
    const Sge message = pair.sender.buffer.region.all();
    stage.act([&](Host& /*first*/) {
        QueuePair& qp = connect_sides(pair.sender, pair.receiver, "qp", {}, {.mtu = mtu}).first;
        succeed(pair.sender, qp,
                {.operation = Operation::Write,
                 .local = {message},
                 .remote = pair.receiver.buffer.region.remote()});
    });
    std::uint32_t packets = 0;
    double bytes = 0;
    for_each_made<trace::PacketSent>(stage, pair.sender.actor, begin, [&](const auto& packet) {
        if (!packet.management) {
            ++packets;
            bytes += packet.size;
        }
    });
    return json::Object{{"packets", packets},
                        {"wire", fmt::format("{:.0f}", bytes)},
                        {"overhead", fmt::format("{:.1f}", 100 * (bytes / message.length - 1))}};
}

bool works(const Pair& pair, QpType type, Operation operation) {
    constexpr std::uint32_t word = 8;
    const auto [qp, peer] = connect_sides(pair.sender, pair.receiver, "qp", {.type = type});
    SendRequest request{.operation = operation,
                        .local = {pair.sender.buffer.region.slice(0, word)},
                        .remote = pair.receiver.buffer.region.remote()};
    if (type == QpType::Ud) {
        request.destination =
            pair.sender.actor.get<AddressHandle>("ah").to(peer.qpn(), ConnectOptions{}.qkey);
    }
    if (operation == Operation::Send) {
        peer.post_receive({.local = {pair.receiver.buffer.region.all()}}).value();
    }
    if (complete(pair.sender, qp, request) != Status::Success) {
        return false;
    }
    if (operation == Operation::Send) {
        next_success(pair.receiver.cq);
    }
    // On UC the packet may still be under way, and its QP is about to go.
    pair.sender.actor.host().sleep_for(1ms);
    return true;
}

} // namespace

json::Value waiting_styles(Stage& stage, const Arguments& arguments) {
    const Duration idle = arguments.time("idle", 100us, 1s);
    const Pair pair = fresh_pair(stage, arguments, {.channel = true});
    QueuePair* qp = nullptr;
    stage.act([&](Host& /*first*/) {
        const auto [sending, receiving] = connect_sides(pair.sender, pair.receiver, "qp");
        const ReceiveRequest receive{.local = {pair.receiver.buffer.region.all()}};
        receiving.post_receives(std::array{receive, receive}).value();
        qp = &sending;
    });
    return json::Object{{"polling", measure_wait(stage, pair, *qp, idle, false)},
                        {"sleeping", measure_wait(stage, pair, *qp, idle, true)}};
}

json::Value mtu_sweep(Stage& stage, const Arguments& arguments) {
    const std::uint32_t size = arguments.size("size", 10'000, 1);
    const Pair pair = fresh_pair(stage, arguments, {.buffer_size = size});
    const Mtu largest = std::min(pair.sender.device.port().mtu, pair.receiver.device.port().mtu);
    json::Value rows = json::Object{};
    for (const auto& [mtu, name] : names(Mtu{})) {
        if (mtu <= largest) {
            rows.add(std::string(name), measure_write(stage, pair, mtu));
        } else if (mtu <= Mtu::Bytes1024) {
            stage.results().expect_gaps(); // Lessons count on the rows that most ports allow.
        }
    }
    return rows;
}

json::Value allowed_operations(Stage& stage, const Arguments& arguments) {
    constexpr auto operations = std::to_array<Name<Operation>>({{Operation::Send, "send"},
                                                                {Operation::Write, "write"},
                                                                {Operation::Read, "read"},
                                                                {Operation::FetchAdd, "atomic"}});
    const Pair pair = fresh_pair(stage, arguments, {});
    json::Value rows = json::Object{};
    stage.act([&](Host& /*first*/) {
        for (const auto& [type, type_name] : names(QpType{})) {
            json::Value row = json::Object{};
            for (const auto& [operation, column] : operations) {
                row.add(std::string(column), works(pair, type, operation) ? "yes" : "no");
            }
            rows.add(std::string(type_name), row);
        }
    });
    return rows;
}

} // namespace rdmalab::lessons
