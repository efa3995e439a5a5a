// h0 sends a greeting over TCP, and h1 answers how long it was. Give it a fabric, such as
// pair:tech=ethernet, or --hw to use this machine's own sockets, which needs no RDMA device.

#include <rdmalab/rdmalab.hpp>

#include <iostream>

using namespace rdmalab;

namespace {

void write_and_finish(Socket& socket, std::string_view text) {
    socket.send(std::as_bytes(std::span(text))).value();
    socket.shutdown(Shutdown::Write).value();
}

/// A stream keeps no borders between writes. Here the peer's FIN is what ends a message.
std::string read_to_end(Socket& socket) {
    std::string text(64, '\0');
    text.resize(socket.receive_all(std::as_writable_bytes(std::span(text))).value());
    return text;
}

void client(Host& host) {
    auto socket = host.open_socket().value();
    socket.connect(host.receive<SocketAddress>("h1")).value(); // SYN, SYN-ACK, ACK
    write_and_finish(socket, "Hello through the kernel");
    const std::string answer = read_to_end(socket);
    std::cout << "h0: the answer is \"" << answer << "\"\n";
}

void server(Host& host, IpAddress address) {
    auto listener = host.open_socket().value();
    listener.bind({.ip = address}).value(); // Port 0: any that is free
    listener.listen().value();
    host.send("h0", listener.local_address());
    auto socket = listener.accept().value();

    // Unlike the target of an RDMA write, h1 must be woken, and must copy the bytes out.
    const std::string greeting = read_to_end(socket);
    std::cout << "h1: received \"" << greeting << "\"\n";
    write_and_finish(socket, std::to_string(greeting.size()) + " bytes");
}

} // namespace

int main(int argc, char** argv) try {
    const std::string where = argc > 1 ? argv[1] : "pair:tech=ethernet";
    const auto testbed =
        where == "--hw" ? open_hardware({.needs_device = false}) : open_simulator(where);
    const IpAddress address = where == "--hw" ? *parse_ip_address("127.0.0.1")
                                              : testbed->host("h1").interfaces().at(0).address;
    testbed->run({{"h0", client}, {"h1", [&](Host& host) { server(host, address); }}});
    testbed->print_findings(std::cerr);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
