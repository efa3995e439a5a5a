// The same cases on the simulator's sockets and on this machine's, over its loopback interface.

#include "hw/hardware.hpp"
#include "hw/machine.hpp"
#include "sim/simulation.hpp"
#include "tests/tcp/streams.hpp"

namespace rdmalab::test {
namespace {

/// Long enough for anything that has been sent to have arrived.
constexpr Duration a_moment = 10ms;

struct Scene {
    Backend& backend;
    Host& h0;
    Host& h1;
    /// h1's.
    IpAddress address;

    Ends connect() const {
        Socket listener = listener_on(h1, address);
        return connect_to(listener, h0);
    }

    Socket datagram_socket() const {
        Socket socket = h1.open_socket(SocketType::Datagram).value();
        socket.bind({.ip = address}).value();
        return socket;
    }

    void await(const Socket& socket, TcpState state) const {
        for (int i = 0; i < 1000 && socket.tcp_info().value().state != state; ++i) {
            h0.sleep_for(a_moment);
        }
        REQUIRE(socket.tcp_info().value().state == state);
    }
};

void on_both(const std::function<void(const Scene&)>& check) {
    SUBCASE("sim") {
        const auto simulation = sim::open("pair:tech=ethernet");
        Host& h1 = simulation->host("h1");
        check({*simulation, simulation->host("h0"), h1, h1.interfaces().front().address});
    }
    SUBCASE("hw") {
        if (!hw::survey().libibverbs) {
            skip("this build has no hw backend");
            return;
        }
        const auto machine = hw::open({.needs_device = false});
        check({*machine, machine->host("h0"), machine->host("h1"), *parse_ip_address("127.0.0.1")});
    }
}

std::string text_from(Socket& socket, std::size_t length) {
    std::string text(length, '\0');
    text.resize(socket.receive_all(std::as_writable_bytes(std::span(text))).value());
    return text;
}

Errno receive_error(Socket& socket, Duration timeout = 10s) {
    Bytes buffer(8);
    return socket.receive(buffer, timeout).code();
}

} // namespace

TEST_CASE("a stream keeps no borders between writes, and each end knows the other's address") {
    on_both([](const Scene& scene) {
        auto [client, server] = scene.connect();
        CHECK(client.peer_address().value() == server.local_address());
        CHECK(server.peer_address().value() == client.local_address());
        CHECK(client.send(bytes_of("one ")).value() == 4);
        client.send(bytes_of("two")).value();
        CHECK(text_from(server, 2) == "on");
        CHECK(text_from(server, 5) == "e two");
        CHECK(server.tcp_info().value().bytes_received == 7);
    });
}

TEST_CASE("more than the buffers hold arrives whole, and costs both programs CPU time") {
    on_both([](const Scene& scene) {
        Ends ends = scene.connect();
        const Bytes sent = stream_of(1'000'000);
        Bytes received(sent.size() + 1);
        std::array<Duration, 2> used{};
        scene.backend.run({{"h0",
                            [&](Host& host) {
                                ends.client.set_option(SocketOption::SendBuffer, 50'000).value();
                                ends.client.send(sent).value();
                                ends.client.close();
                                used[0] = host.cpu_time();
                            }},
                           {"h1", [&](Host& host) {
                                received.resize(ends.server.receive_all(received).value());
                                used[1] = host.cpu_time();
                            }}});
        CHECK(bool(received == sent));
        CHECK(std::ranges::min(used) > 0s);
    });
}

TEST_CASE("after a shutdown for writing, the other direction still works") {
    on_both([](const Scene& scene) {
        auto [client, server] = scene.connect();
        client.send(bytes_of("question")).value();
        client.shutdown(Shutdown::Write).value();
        CHECK(client.send(bytes_of("more")).code() == Errno::BrokenPipe);
        CHECK(text_from(server, 100) == "question");
        scene.await(server, TcpState::CloseWait);
        scene.await(client, TcpState::FinWait2);
        server.send(bytes_of("answer")).value();
        server.close();
        CHECK(text_from(client, 100) == "answer");
    });
}

TEST_CASE("after a shutdown for reading, recv does not wait") {
    on_both([](const Scene& scene) {
        auto [client, server] = scene.connect();
        client.shutdown(Shutdown::Read).value();
        CHECK(text_from(client, 10).empty());
    });
}

TEST_CASE("a port without a listener refuses, and the socket can try again") {
    on_both([](const Scene& scene) {
        Socket server = scene.h1.open_socket().value();
        server.bind({.ip = scene.address}).value();
        Socket client = scene.h0.open_socket().value();
        CHECK(client.connect(server.local_address()).code() == Errno::Refused);
        CHECK(has_finding(scene.backend.trace(), "tcp-refused"));
        server.listen().value();
        CHECK(client.connect(server.local_address()).code() == Errno::Ok);
        CHECK(client.connect(server.local_address()).code() == Errno::Connected);
    });
}

TEST_CASE("calls out of order give Linux's errors") {
    on_both([](const Scene& scene) {
        Socket fresh = scene.h1.open_socket().value();
        CHECK(fresh.send(bytes_of("x")).code() == Errno::BrokenPipe);
        CHECK(receive_error(fresh) == Errno::NotConnected);
        CHECK(fresh.accept(0s).code() == Errno::Invalid);
        CHECK(fresh.peer_address().code() == Errno::NotConnected);
        CHECK(fresh.shutdown(Shutdown::Both).code() == Errno::NotConnected);

        Socket listener = listener_on(scene.h1, scene.address);
        CHECK(listener.bind({.ip = scene.address}).code() == Errno::Invalid);
        CHECK(receive_error(listener) == Errno::NotConnected);
        CHECK(listener.connect(listener.local_address()).code() == Errno::Connected);
        CHECK(connect_to(listener, scene.h0).client.listen().code() == Errno::Invalid);
    });
}

TEST_CASE("a wait that runs out is EAGAIN, and a send tells how far it got") {
    on_both([](const Scene& scene) {
        Socket listener = listener_on(scene.h1, scene.address);
        listener.set_option(SocketOption::ReceiveBuffer, 8000).value();
        CHECK(listener.accept(0s).code() == Errno::Again);
        CHECK(listener.accept(a_moment).code() == Errno::Again);
        auto [client, server] = connect_to(listener, scene.h0);
        CHECK(receive_error(client, 0s) == Errno::Again);
        CHECK(receive_error(client, a_moment) == Errno::Again);

        client.set_option(SocketOption::SendBuffer, 8000).value();
        const Bytes much = stream_of(200'000);
        Bytes received(client.send(much, a_moment).value());
        CHECK(received.size() < much.size());
        client.shutdown(Shutdown::Write).value();
        CHECK(server.receive_all(received).value() == received.size());
        CHECK(std::equal(received.begin(), received.end(), much.begin()));
        CHECK(text_from(server, 1).empty());
    });
}

TEST_CASE("a reset is told once, after what had come before it") {
    on_both([](const Scene& scene) {
        auto [client, server] = scene.connect();
        server.send(bytes_of("last")).value();
        SUBCASE("closing with data unread") {
            client.send(bytes_of("ab")).value();
            CHECK(text_from(server, 1) == "a");
        }
        SUBCASE("SO_LINGER") {
            server.set_option(SocketOption::ResetOnClose).value();
        }
        server.close();
        scene.await(client, TcpState::Closed);
        CHECK(text_from(client, 4) == "last");
        CHECK(receive_error(client) == Errno::ConnectionReset);
        CHECK(text_from(client, 4).empty());
        CHECK(client.send(bytes_of("x")).code() == Errno::BrokenPipe);
        CHECK(has_finding(scene.backend.trace(), "tcp-reset"));
    });
}

TEST_CASE("the first write to a closed peer succeeds, and the second is EPIPE") {
    on_both([](const Scene& scene) {
        auto [client, server] = scene.connect();
        server.close();
        scene.await(client, TcpState::CloseWait);
        CHECK(client.send(bytes_of("x")).code() == Errno::Ok);
        scene.await(client, TcpState::Closed);
        CHECK(text_from(client, 1).empty());
        CHECK(client.send(bytes_of("x")).code() == Errno::BrokenPipe);
    });
}

TEST_CASE("closing a listener resets the connections that it has not accepted") {
    on_both([](const Scene& scene) {
        Socket listener = listener_on(scene.h1, scene.address);
        Socket client = scene.h0.open_socket().value();
        client.connect(listener.local_address()).value();
        scene.h0.sleep_for(a_moment);
        listener.close();
        CHECK(receive_error(client) == Errno::ConnectionReset);
    });
}

TEST_CASE("one more than the backlog may wait, and the next gets no answer") {
    on_both([](const Scene& scene) {
        Socket listener = listener_on(scene.h1, scene.address, 1);
        std::vector<Socket> clients;
        for (const Errno expected : {Errno::Ok, Errno::Ok, Errno::InProgress}) {
            clients.push_back(scene.h0.open_socket().value());
            const Duration patience = expected == Errno::Ok ? forever : a_moment;
            CHECK(clients.back().connect(listener.local_address(), patience).code() == expected);
            scene.h0.sleep_for(a_moment);
        }
        CHECK(clients.back().connect(listener.local_address(), 0s).code() == Errno::Already);
    });
}

TEST_CASE("a port in TIME_WAIT can be bound again only with SO_REUSEADDR") {
    on_both([](const Scene& scene) {
        const auto bind_to = [&](Socket& socket, SocketAddress address, bool reuses) {
            socket.set_option(SocketOption::ReuseAddress, reuses ? 1 : 0).value();
            return socket.bind(address).code();
        };
        Socket first = scene.h1.open_socket().value();
        Socket second = scene.h1.open_socket().value();
        CHECK(bind_to(first, {.ip = scene.address}, true) == Errno::Ok);
        first.listen().value();
        const SocketAddress address = first.local_address();
        CHECK(bind_to(second, address, true) == Errno::AddressInUse);

        auto [client, server] = connect_to(first, scene.h0);
        first.close();
        server.close();
        CHECK(text_from(client, 1).empty());
        client.close();
        scene.h0.sleep_for(a_moment);
        CHECK(bind_to(second, address, false) == Errno::AddressInUse);
        CHECK(bind_to(second, address, true) == Errno::Ok);
    });
}

TEST_CASE("datagrams keep their borders, and what does not fit the buffer is lost") {
    on_both([](const Scene& scene) {
        Socket server = scene.datagram_socket();
        Socket client = scene.h0.open_socket(SocketType::Datagram).value();
        for (const std::string_view text : {"a long one", "", "b"}) {
            CHECK(client.send_to(server.local_address(), bytes_of(text)).value() == text.size());
        }
        Bytes buffer(4);
        for (const std::size_t length : {4, 0, 1}) {
            const ReceivedDatagram came = server.receive_from(buffer).value();
            CHECK(came.bytes == length);
            CHECK(came.from.port == client.local_address().port);
        }
        CHECK(receive_error(server, 0s) == Errno::Again);
    });
}

TEST_CASE("a datagram may be 65,507 bytes long, and needs an address") {
    on_both([](const Scene& scene) {
        Socket server = scene.datagram_socket();
        Socket client = scene.h0.open_socket(SocketType::Datagram).value();
        const Bytes longest = stream_of(65'507);
        CHECK(client.send(longest).code() == Errno::NoDestination);
        CHECK(client.listen().code() == Errno::Unsupported);
        CHECK(client.set_option(SocketOption::NoDelay).code() == Errno::NoOption);
        client.connect(server.local_address()).value();
        CHECK(client.send(Bytes(65'508)).code() == Errno::MessageSize);
        client.send(longest).value();
        Bytes received(longest.size());
        CHECK(server.receive(received).value() == longest.size());
        CHECK(bool(received == longest));
    });
}

TEST_CASE("connecting gives a datagram socket the address that its peer sees") {
    on_both([](const Scene& scene) {
        Socket server = scene.datagram_socket();
        Socket client = scene.h0.open_socket(SocketType::Datagram).value();
        client.connect(server.local_address()).value();
        client.send(bytes_of("x")).value();
        Bytes buffer(4);
        CHECK(server.receive_from(buffer).value().from == client.local_address());
        server.send_to(client.local_address(), bytes_of("yz")).value();
        CHECK(client.receive(buffer, 10s).value() == 2);
    });
}

TEST_CASE("a connected datagram socket hears that no one listens") {
    on_both([](const Scene& scene) {
        // A socket that is connected to itself keeps the port, and takes nothing from others.
        Socket deaf = scene.datagram_socket();
        deaf.connect(deaf.local_address()).value();
        Socket client = scene.h0.open_socket(SocketType::Datagram).value();
        client.connect(deaf.local_address()).value();
        client.send(bytes_of("x")).value();
        CHECK(receive_error(client) == Errno::Refused);
    });
}

} // namespace rdmalab::test
