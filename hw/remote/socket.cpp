#include "hw/remote/socket.hpp"

#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <system_error>

namespace rdmalab::hw::remote {
namespace {

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

auto system_failure(int error = errno) {
    return tl::make_unexpected(std::generic_category().message(error));
}

Socket::OrWhy<AddressList> resolve(const std::string& address, std::uint16_t port) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* first = nullptr;
    if (const int error =
            getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &first)) {
        return tl::make_unexpected(gai_strerror(error));
    }
    return AddressList(first, freeaddrinfo);
}

void set_option(int descriptor, int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
}

} // namespace

Socket::OrWhy<Socket> Socket::listen(const std::string& address, std::uint16_t port) {
    const auto found = resolve(address.empty() ? "::" : address, port);
    if (!found) {
        return tl::make_unexpected(found.error());
    }
    const addrinfo& own = **found;
    Socket made(socket(own.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!made.descriptor_) {
        return address.empty() ? listen("0.0.0.0", port) : system_failure();
    }
    set_option(made.descriptor_.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(made.descriptor_.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(made.descriptor_.get(), own.ai_addr, own.ai_addrlen) != 0 ||
        ::listen(made.descriptor_.get(), SOMAXCONN) != 0) {
        return system_failure();
    }
    return made;
}

Socket::OrWhy<Socket> Socket::connect(const std::string& address, std::uint16_t port,
                                      Duration timeout) {
    const auto found = resolve(address, port);
    if (!found) {
        return tl::make_unexpected(found.error());
    }
    int error = 0;
    for (const addrinfo* each = found->get(); each != nullptr; each = each->ai_next) {
        Socket made(socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
        error = ::connect(made.descriptor_.get(), each->ai_addr, each->ai_addrlen) == 0 ? 0 : errno;
        if (error == EINPROGRESS) {
            error = ETIMEDOUT;
            if (socklen_t size = sizeof error; made.await(POLLOUT, timeout)) {
                getsockopt(made.descriptor_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
            }
        }
        if (error == 0) {
            made.tune();
            return made;
        }
    }
    return system_failure(error);
}

std::uint16_t Socket::port() const {
    // Both families keep the port in the same place.
    sockaddr_in6 own{};
    socklen_t size = sizeof own;
    getsockname(descriptor_.get(), reinterpret_cast<sockaddr*>(&own), &size);
    return ntohs(own.sin6_port);
}

Socket::OrWhy<Socket> Socket::accept(Duration timeout) const {
    if (auto ready = await(POLLIN, timeout); !ready) {
        return tl::make_unexpected(std::move(ready.error()));
    }
    Socket made(accept4(descriptor_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!made.descriptor_) {
        return system_failure();
    }
    made.tune();
    return made;
}

void Socket::tune() const {
    set_option(descriptor_.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    // A machine that has died is given up after half a minute.
    set_option(descriptor_.get(), SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor_.get(), IPPROTO_TCP, TCP_KEEPIDLE, 15);
    set_option(descriptor_.get(), IPPROTO_TCP, TCP_KEEPINTVL, 5);
    set_option(descriptor_.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, 30'000);
}

Socket::OrWhy<void> Socket::await(short event, Duration timeout) const {
    pollfd watched{.fd = descriptor_.get(), .events = event, .revents = 0};
    const int milliseconds =
        timeout == forever ? -1 : static_cast<int>(std::max(timeout, {}) / 1ms);
    for (;;) {
        const int ready = poll(&watched, 1, milliseconds);
        if (ready > 0) {
            return {};
        }
        if (ready == 0 || errno != EINTR) {
            return system_failure(ready == 0 ? ETIMEDOUT : errno);
        }
    }
}

Socket::OrWhy<void> Socket::send(ByteView message) const {
    const std::uint32_t size = htonl(static_cast<std::uint32_t>(message.size()));
    Bytes framed = copy_of(std::as_bytes(std::span(&size, 1)));
    framed.insert(framed.end(), message.begin(), message.end());
    for (ByteView left = framed; !left.empty();) {
        if (auto ready = await(POLLOUT, forever); !ready) {
            return ready;
        }
        const ssize_t sent = ::send(descriptor_.get(), left.data(), left.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) {
            return system_failure();
        }
        left = left.subspan(std::max<ssize_t>(sent, 0));
    }
    return {};
}

Socket::OrWhy<void> Socket::fill(std::span<std::byte> bytes, Duration timeout) const {
    while (!bytes.empty()) {
        if (auto ready = await(POLLIN, timeout); !ready) {
            return ready;
        }
        const ssize_t got = recv(descriptor_.get(), bytes.data(), bytes.size(), 0);
        if (got == 0) {
            return tl::make_unexpected("it closed the connection");
        }
        if (got < 0 && errno != EAGAIN) {
            return system_failure();
        }
        bytes = bytes.subspan(std::max<ssize_t>(got, 0));
    }
    return {};
}

Socket::OrWhy<Bytes> Socket::receive(std::size_t most_bytes, Duration timeout) const {
    std::uint32_t size = 0;
    return fill(std::as_writable_bytes(std::span(&size, 1)), timeout)
        .and_then([&]() -> OrWhy<Bytes> {
            if (ntohl(size) > most_bytes) {
                return system_failure(EMSGSIZE);
            }
            Bytes message(ntohl(size));
            return fill(message, timeout).map([&] { return std::move(message); });
        });
}

} // namespace rdmalab::hw::remote
