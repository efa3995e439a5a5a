// Testing with faults: two clients add to one counter on a network that loses a tenth of its
// packets. RC repeats what is lost, and the responder never carries an atomic out twice.

#include "sim/simulation.hpp"
#include "verbs_api/verbs.hpp"
#include "views/findings.hpp"

#include <iostream>

using namespace rdmalab;

namespace {

constexpr int additions = 100;

void client(Host& host) {
    std::array<std::uint64_t, 1> old_value{};

    auto device = host.open_device().value();
    auto pd = device.allocate_pd().value();
    auto cq = device.create_cq(16).value();
    auto qp = pd.create_qp(cq, cq).value();
    auto result = pd.register_memory(old_value, Access::LocalWrite).value();
    connect(host, "h0", device, qp, {.timeout = 8}).value();

    const auto counter = host.receive<RemoteMemory>("h0");
    for (int i = 0; i < additions; ++i) {
        qp.post_send({.operation = Operation::FetchAdd,
                      .local = {result.all()},
                      .remote = counter,
                      .compare_or_add = 1})
            .value();
        if (const Status status = cq.wait().status; status != Status::Success) {
            throw std::runtime_error(to_text(status));
        }
    }
    host.barrier("h0");
}

void keeper(Host& host) {
    std::array<std::uint64_t, 1> counter{};

    auto device = host.open_device().value();
    auto pd = device.allocate_pd().value();
    auto cq = device.create_cq(16).value();
    auto region = pd.register_memory(counter, Access::LocalWrite | Access::RemoteAtomic).value();
    std::vector<QueuePair> qps;
    for (const char* peer : {"h1", "h2"}) {
        connect(host, peer, device, qps.emplace_back(pd.create_qp(cq, cq).value())).value();
        host.send(peer, region.remote());
    }
    host.barrier("h1");
    host.barrier("h2");
    std::cout << "the counter is " << counter[0] << " of " << 2 * additions;
}

} // namespace

int main() try {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
        const auto simulation = sim::open("star:hosts=3", {.seed = seed});
        simulation->inject(fabric::RandomLoss{.probability = 0.1});
        std::cout << "seed " << seed << ": ";
        try {
            simulation->run({{"h0", keeper}, {"h1", client}, {"h2", client}});
        } catch (const std::exception&) {
            views::print_findings(std::cerr, simulation->trace()); // They say why.
            throw;
        }
        std::cout << ", after " << simulation->finish().counters.at("drops") << " lost packets\n";
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
