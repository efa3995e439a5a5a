// A client finds a server by IP address through rdma_cm, and sends it a message. The server
// sleeps on a completion channel instead of polling. Give it a fabric, such as pair:tech=roce, or
// --hw to use real devices.

#include <rdmalab/rdmalab.hpp>

#include <iostream>

using namespace rdmalab;

namespace {

CmEvent expect(CmId& id, CmEventType wanted) {
    const auto event = id.next_event();
    if (!event || event->type != wanted) {
        throw std::runtime_error("expected the event " + to_text(wanted));
    }
    return *event;
}

void server(Host& host) {
    auto listener = host.create_cm_id().value();
    listener.bind({.ip = host.interfaces().front().address}).value();
    listener.listen().value();
    host.send("h0", listener.local_address());

    auto id = listener.take_request(expect(listener, CmEventType::ConnectRequest));
    auto device = id.open_device().value();
    auto pd = device.allocate_pd().value();
    auto channel = device.create_channel().value();
    auto cq = device.create_cq(16, &channel).value();
    auto qp = id.create_qp(pd, cq, cq).value();

    // Post the receive and arm the CQ before accepting: the message may come at once.
    std::array<char, 64> inbox{};
    auto region = pd.register_memory(inbox, Access::LocalWrite).value();
    qp.post_receive({.local = {region.all()}}).value();
    cq.arm().value();
    id.accept().value();
    expect(id, CmEventType::Established);
    host.send("h0", true);

    if (channel.wait()) {
        const Completion received = cq.wait();
        std::cout << "h1: received \"" << std::string_view(inbox.data(), received.length) << "\"\n";
    }
    expect(id, CmEventType::Disconnected);
    id.disconnect().value();
}

void client(Host& host) {
    auto id = host.create_cm_id().value();
    id.resolve_address(host.receive<SocketAddress>("h1")).value();
    expect(id, CmEventType::AddressResolved);
    id.resolve_route().value();
    expect(id, CmEventType::RouteResolved);

    auto device = id.open_device().value();
    auto pd = device.allocate_pd().value();
    auto cq = device.create_cq(16).value();
    auto qp = id.create_qp(pd, cq, cq, {.capacity = {.max_inline_data = 64}}).value();
    id.connect().value();
    expect(id, CmEventType::Established);

    // Inline data is copied at the post, so it needs no region.
    const std::string_view message = "Hello by address";
    qp.post_send({.inline_data = copy_of(std::as_bytes(std::span(message)))}).value();
    const Status status = cq.wait().status;

    // Linux lets a disconnect overtake the end of the handshake, and the server then never gets
    // ESTABLISHED. So wait to hear that it has.
    host.receive<bool>("h1");
    id.disconnect().value();
    expect(id, CmEventType::Disconnected);
    std::cout << "h0: the send completed with " << to_text(status) << '\n';
}

} // namespace

int main(int argc, char** argv) try {
    const std::string where = argc > 1 ? argv[1] : "pair";
    const auto testbed = where == "--hw" ? open_hardware() : open_simulator(where);
    try {
        testbed->run({{"h0", client}, {"h1", server}});
    } catch (const std::exception&) {
        testbed->print_findings(std::cerr); // They say why.
        throw;
    }
    testbed->print_findings(std::cerr);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
