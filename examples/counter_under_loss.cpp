// Testing with faults: two clients add to one counter on a network that loses a tenth of its
// packets. RC repeats what is lost, and the responder never carries an atomic out twice.
// Give it a file's name to keep the last run's trace, for `rdmalab gui`.

#include <rdmalab/sim.hpp>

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

void test_with(std::uint64_t seed, const char* trace_file) {
    const auto simulator =
        open_simulator("star:hosts=3", {.seed = seed, .recording = {.events = true}});
    simulator->inject("loss:rate=10%");
    try {
        simulator->run({{"h0", keeper}, {"h1", client}, {"h2", client}});
    } catch (const std::exception&) {
        simulator->print_findings(std::cerr); // They say why.
        throw;
    }
    if (trace_file != nullptr) {
        simulator->save_trace(trace_file);
    }
    for (const Finding& finding : simulator->findings()) {
        if (finding.severity == Severity::Error) {
            throw std::runtime_error(finding.message);
        }
    }
    std::cout << ", after " << simulator->counters().at("drops") << " lost packets\n";
}

} // namespace

int main(int argc, char** argv) try {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
        std::cout << "seed " << seed << ": ";
        test_with(seed, argc > 1 ? argv[1] : nullptr);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
