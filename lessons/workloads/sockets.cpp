// The workloads on TCP sockets, and a transfer that is made by TCP and then by RDMA.

#include "lessons/steps/socket_calls.hpp"
#include "lessons/workloads/connection.hpp"
#include "lessons/workloads/workloads.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

/// Long enough for a peer to fall asleep in its call, and for a delayed ACK to be sent.
constexpr Duration lull = 50ms;

/// By way of the interface that the server's RDMA device has, so that both cross the same link.
/// A host with no such device has its adapter's port as its first interface.
void connect_sockets(Stage& stage, Actor& client, Actor& server) {
    stage.act([&](Host& /*first*/) {
        const auto address = server.address(!server.host().devices().empty());
        if (!address) {
            throw Unavailable(server.role() + ".ip");
        }
        Socket listener = server.host().open_socket().value();
        listener.bind({*address}).value();
        listener.listen().value();
        Socket& own = client.store("socket", client.host().open_socket().value());
        own.connect(listener.local_address(), patience).value();
        server.store("socket", listener.accept(patience).value());
    });
    // The work of closing the listener belongs to this step.
    stage.act([](Host& host) { host.sleep_for(1ms); });
}

/// Sends `message` to a receiver that is asleep in recv. Returns how long all of it took to arrive.
Duration stream(Stage& stage, Actor& sender, Actor& receiver, ByteView message,
                std::span<std::byte> arrived) {
    Time began{};
    Time ended{};
    const auto send = [&](Host& host) {
        host.sleep_for(lull);
        began = host.now();
        sender.get<Socket>("socket").send(message, patience).value();
    };
    const auto receive = [&](Host& host) {
        if (receiver.get<Socket>("socket").receive_all(arrived, patience).value() <
            arrived.size()) {
            throw Unavailable("recv: EAGAIN");
        }
        ended = host.now();
    };
    stage.backend().run({{sender.host().name(), send}, {receiver.host().name(), receive}});
    return ended - began;
}

/// The sender sleeps until its completion comes, as a program with a socket does.
Duration write_asleep(Stage& stage, const Side& sender, const Side& receiver) {
    Duration took{};
    stage.act([&](Host& /*first*/) {
        Host& host = sender.actor.host();
        const Time began = host.now();
        sender.cq.arm().value();
        sender.actor.get<QueuePair>("qp")
            .post_send({.operation = Operation::Write,
                        .local = {sender.buffer.region.all()},
                        .remote = receiver.buffer.region.remote()})
            .value();
        if (!sender.actor.get<CompletionChannel>("channel").wait(patience)) {
            throw Unavailable("ibv_get_cq_event: none");
        }
        next_success(sender.cq);
        took = host.now() - began;
    });
    return took;
}

/// What the events from `begin` on cost the two hosts' CPUs. Hardware does not tell.
void add_cpu_columns(json::Value& row, const trace::Trace& trace, const Actor& sender,
                     std::size_t begin) {
    std::array<Duration, 2> busy{};
    std::uint64_t copied = 0;
    std::uint64_t interrupts = 0;
    for (const trace::Event& event : std::span(trace.events).subspan(begin)) {
        Duration& own = busy.at(sender.made(event, trace.fabric) ? 0 : 1);
        if (const auto* cpu = event.as<trace::CpuBusy>()) {
            own += cpu->duration;
            interrupts += cpu->work == trace::CpuWork::Interrupt ? 1 : 0;
        } else if (const auto* step = event.as<trace::KernelStep>()) {
            own += step->duration;
            copied += step->work == trace::KernelWork::Copy ? step->bytes : 0;
            interrupts += step->work == trace::KernelWork::Interrupt ? 1 : 0;
        }
    }
    const auto add = [&](const char* column, const std::string& value) {
        row.add(column, trace.backend == trace::BackendKind::Simulator ? value : "-");
    };
    add("sender_cpu", busy[0] == Duration{} ? "0" : to_text(busy[0]));
    add("receiver_cpu", busy[1] == Duration{} ? "0" : to_text(busy[1]));
    add("copied", std::to_string(copied));
    add("interrupts", std::to_string(interrupts));
}

/// The first transfer is not counted: it lets TCP open its window.
json::Value measure_way(Stage& stage, const Side& sender, const Side& receiver,
                        const std::function<Duration()>& transfer) {
    transfer();
    stage.act([](Host& host) { host.sleep_for(lull); });
    std::ranges::fill(receiver.buffer.bytes, std::byte{});
    const std::size_t begin = stage.trace().events.size();
    json::Value row = json::Object{{"time", to_text(transfer())}};
    stage.act([](Host& host) { host.sleep_for(lull); });
    add_cpu_columns(row, stage.trace(), sender.actor, begin);
    row.add("intact",
            std::ranges::equal(sender.buffer.bytes, receiver.buffer.bytes) ? "yes" : "no");
    return row;
}

} // namespace

json::Value connected_sockets(Stage& stage, const Arguments& arguments) {
    connect_sockets(stage, stage.actor(arguments.as_written("h0")),
                    stage.actor(arguments.as_written("h1")));
    return json::Object{};
}

json::Value socket_message(Stage& stage, const Arguments& arguments) {
    const Bytes message = message_in(arguments);
    Bytes arrived(message.size());
    const Duration took = stream(stage, stage.actor(arguments.as_written("h0")),
                                 stage.actor(arguments.as_written("h1")), message, arrived);
    return json::Object{{"text", leading_text(arrived)}, {"time", to_text(took)}};
}

json::Value tcp_and_write(Stage& stage, const Arguments& arguments) {
    // Every packet stays in the trace, and a lesson should open at once.
    constexpr std::uint32_t largest = 4U << 20U;
    const std::uint32_t size = arguments.size("size", 1'000'000, 1);
    if (size > largest) {
        arguments.at("size").fail("this transfer may have 4 MiB at most");
    }
    std::vector<Side> sides;
    stage.act([&](Host& /*first*/) {
        for (const char* role : {"h0", "h1"}) {
            sides.push_back(start_afresh(stage.actor(arguments.as_written(role)),
                                         {.buffer_size = size, .channel = true}));
        }
        connect_sides(sides[0], sides[1], "qp");
    });
    const Side& sender = sides[0];
    const Side& receiver = sides[1];
    for (std::size_t at = 0; at < size; ++at) {
        sender.buffer.bytes[at] = static_cast<std::byte>('a' + at % 23);
    }
    sender.buffer.show();
    connect_sockets(stage, sender.actor, receiver.actor);
    const auto by_tcp = [&] {
        return stream(stage, sender.actor, receiver.actor, sender.buffer.bytes,
                      receiver.buffer.bytes);
    };
    json::Value rows = json::Object{{"tcp", measure_way(stage, sender, receiver, by_tcp)}};
    rows.add("write", measure_way(stage, sender, receiver,
                                  [&] { return write_asleep(stage, sender, receiver); }));
    return rows;
}

} // namespace rdmalab::lessons
