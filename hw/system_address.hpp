#pragma once

#include "core/verbs/cm.hpp"

#include <netinet/in.h>

namespace rdmalab::hw {

/// An address as the system calls and librdmacm take and give it.
class SystemAddress {
public:
    explicit SystemAddress(SocketAddress address = {}) {
        value_.sin_family = AF_INET;
        value_.sin_port = htons(address.port);
        value_.sin_addr.s_addr = htonl(address.ip.value);
    }

    explicit SystemAddress(const sockaddr_in& value) : value_(value) {}
    sockaddr* get() { return reinterpret_cast<sockaddr*>(&value_); }
    socklen_t& length() { return length_; }
    SocketAddress plain() const {
        return {{ntohl(value_.sin_addr.s_addr)}, ntohs(value_.sin_port)};
    }

private:
    sockaddr_in value_{};
    socklen_t length_ = sizeof(sockaddr_in);
};

} // namespace rdmalab::hw
