// Two clients, h1 and h2, and a counter in the memory of h0.

#include "lessons/workloads/connection.hpp"
#include "lessons/workloads/workloads.hpp"

namespace rdmalab::lessons {
namespace {

constexpr std::uint32_t counter_size = 8;

struct Client {
    Side side;
    QueuePair& qp;
    RemoteMemory counter;

    void perform(Operation operation) const {
        succeed(side, qp,
                {.operation = operation,
                 .local = {side.buffer.region.all()},
                 .remote = counter,
                 .compare_or_add = 1});
    }
};

struct Service {
    Buffer& counter;
    std::vector<Client> clients{};
};

Service set_up(Stage& stage, const Arguments& arguments) {
    const auto side = [&](const char* role) {
        return start_afresh(stage.actor(arguments.as_written(role)), {.buffer_size = counter_size});
    };
    const Side server = side("h0");
    Service service{server.buffer};
    for (const char* role : {"h1", "h2"}) {
        const Side client = side(role);
        auto& qp = client.actor.keep("qp", client.pd.create_qp(client.cq, client.cq).value());
        auto& server_qp = server.actor.keep(fmt::format("qp-{}", role),
                                            server.pd.create_qp(server.cq, server.cq).value());
        connect_qps(client, qp, server, server_qp);
        service.clients.push_back({client, qp, server.buffer.region.remote()});
    }
    return service;
}

void read_then_write(const Client& client) {
    client.perform(Operation::Read);
    client.side.buffer.set_number(client.side.buffer.number() + 1);
    client.perform(Operation::Write);
}

void fetch_and_add(const Client& client) {
    client.perform(Operation::FetchAdd);
}

} // namespace

json::Value shared_counter(Stage& stage, const Arguments& arguments) {
    stage.act([&](Host& /*first*/) {
        set_up(stage, arguments).counter.set_number(arguments.get<std::uint64_t>("start", 0));
    });
    return json::Object{};
}

json::Value counter_race(Stage& stage, const Arguments& arguments) {
    const std::uint32_t rounds = arguments.number("rounds", 20, 1, 1000);
    std::optional<Service> service;
    stage.act([&](Host& /*first*/) { service.emplace(set_up(stage, arguments)); });

    json::Value rows = json::Object{};
    const auto race = [&](const char* name, void (*increment)(const Client&)) {
        service->counter.set_number(0);
        std::vector<Program> programs;
        for (const Client& client : service->clients) {
            programs.push_back({client.side.actor.host().name(), [&](Host& /*its own*/) {
                                    for (std::uint32_t i = 0; i < rounds; ++i) {
                                        increment(client);
                                    }
                                }});
        }
        const std::uint64_t increments = std::uint64_t{rounds} * programs.size();
        stage.backend().run(std::move(programs));
        const std::uint64_t total = service->counter.number();
        rows.add(name, json::Object{{"increments", increments},
                                    {"counter", total},
                                    {"lost", increments - total}});
    };
    race("read-write", read_then_write);
    race("fetch-add", fetch_and_add);
    return rows;
}

} // namespace rdmalab::lessons
