// h0 writes a greeting straight into h1's memory. Give it a fabric, such as pair:tech=roce, or --hw
// to use real devices.

#include <rdmalab/rdmalab.hpp>

#include <iostream>

using namespace rdmalab;

namespace {

void writer(Host& host) {
    std::string greeting = "Hello, remote memory!";

    auto device = host.open_device().value();
    auto pd = device.allocate_pd().value();
    auto cq = device.create_cq(16).value();
    auto qp = pd.create_qp(cq, cq).value();
    auto source = pd.register_memory(greeting, {}).value();
    connect(host, "h1", device, qp).value(); // RESET, INIT, RTR, RTS

    // The address and the rkey are all that it takes.
    const auto mailbox = host.receive<RemoteMemory>("h1");
    qp.post_send({.operation = Operation::Write, .local = {source.all()}, .remote = mailbox})
        .value();

    // Posted is not done. The completion says that h1's adapter has acknowledged it.
    const Completion done = cq.wait();
    std::cout << "h0: the write completed with " << to_text(done.status) << '\n';
    host.barrier("h1");
}

void target(Host& host) {
    std::array<char, 64> mailbox{};

    auto device = host.open_device().value();
    auto pd = device.allocate_pd().value();
    auto cq = device.create_cq(16).value();
    auto qp = pd.create_qp(cq, cq).value();
    auto region = pd.register_memory(mailbox, Access::LocalWrite | Access::RemoteWrite).value();
    connect(host, "h0", device, qp).value();

    // From here on h1 does nothing. Its adapter does not even tell it of the write.
    host.send("h0", region.remote());
    host.barrier("h0");
    std::cout << "h1: my memory now says \"" << mailbox.data() << "\"\n"
              << "h1: my CQ is " << (cq.poll() ? "not empty" : "empty") << '\n';
}

} // namespace

int main(int argc, char** argv) try {
    const std::string where = argc > 1 ? argv[1] : "pair";
    const auto testbed = where == "--hw" ? open_hardware() : open_simulator(where);
    try {
        testbed->run({{"h0", writer}, {"h1", target}});
    } catch (const std::exception&) {
        testbed->print_findings(std::cerr); // They say why.
        throw;
    }
    testbed->print_findings(std::cerr);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
