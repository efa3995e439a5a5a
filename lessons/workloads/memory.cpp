// What registration costs, and what keys forbid.

#include "lessons/workloads/connection.hpp"
#include "lessons/workloads/workloads.hpp"

#include <algorithm>

namespace rdmalab::lessons {

json::Value registration_cost(Stage& stage, const Arguments& arguments) {
    Actor& h0 = stage.actor(arguments.as_written("h0"));
    auto& pd = h0.get<ProtectionDomain>(arguments.name("pd"));
    json::Value rows = json::Object{};
    for (const std::uint32_t kib : {4, 64, 1024}) {
        Bytes memory(std::size_t{kib} * 1024);
        Time start{};
        stage.act([&](Host& /*first*/) {
            start = h0.host().now();
            pd.register_memory(memory, Access::LocalWrite).value();
        });
        // The event marks the end of the call itself, before the trace copies the memory.
        const auto& events = stage.trace().events;
        const auto registered = std::find_if(events.rbegin(), events.rend(), [](const auto& event) {
            return event.template as<trace::MrRegistered>() != nullptr;
        });
        rows.add(fmt::format("{}KiB", kib),
                 json::Object{{"time", to_text(registered->time - start)}});
    }
    return rows;
}

json::Value bad_write(Stage& stage, const Arguments& arguments) {
    const std::string mistake = arguments.choice("mistake", {"read-only", "other-pd", "stale-key"});
    std::optional<Status> status;
    stage.act([&](Host& /*first*/) {
        const Side writer =
            start_afresh(stage.actor(arguments.as_written("h0")), {.text = "Let me in"});
        const Side target = start_afresh(stage.actor(arguments.as_written("h1")));
        QueuePair& qp = connect_sides(writer, target, "qp").first;

        Actor& h1 = target.actor;
        auto& pd = mistake == "other-pd" ? h1.keep("other-pd", target.device.allocate_pd().value())
                                         : target.pd;
        const auto access = Access::LocalWrite |
                            (mistake == "read-only" ? Access::RemoteRead : Access::RemoteWrite);
        const RemoteMemory remote =
            h1.register_buffer("target", pd, usual_buffer_size, access).region.remote();
        if (mistake == "stale-key") {
            h1.destroy("target");
        }
        status = complete(writer, qp,
                          {.id = 1,
                           .operation = Operation::Write,
                           .local = {writer.buffer.region.all()},
                           .remote = remote});
    });
    return json::Object{{"status", status ? to_text(*status) : "none"}};
}

} // namespace rdmalab::lessons
