#pragma once

#include "tests/sim/findings.hpp"
#include "verbs_api/verbs.hpp"

#include <algorithm>

namespace rdmalab::test {

inline ByteView bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}

/// No stretch of it comes again soon.
inline Bytes stream_of(std::size_t length) {
    Bytes bytes(length);
    std::uint32_t state = 1;
    for (std::size_t i = 0; i < length; ++i) {
        state = state * 1'664'525 + 1'013'904'223;
        bytes.data()[i] = static_cast<std::byte>(state >> 24U);
    }
    return bytes;
}

/// The two ends of a connection, which one program drives.
struct Ends {
    Socket client;
    Socket server;
};

inline Socket listener_on(Host& host, IpAddress address, std::uint32_t backlog = 128) {
    Socket listener = host.open_socket().value();
    listener.bind({.ip = address}).value();
    listener.listen(backlog).value();
    return listener;
}

inline Ends connect_to(Socket& listener, Host& from) {
    Socket client = from.open_socket().value();
    client.connect(listener.local_address()).value();
    return {std::move(client), listener.accept().value()};
}

} // namespace rdmalab::test
