#pragma once

// Socket addresses, to and from the bytes that programs pass.
// A host has IPv6 sockets but no IPv6 address, like Linux with net.ipv6.conf.all.disable_ipv6.

#include "core/verbs/cm.hpp"
#include "sim/guest/kernel/packing.hpp"

namespace rdmalab::guest {

int family_of(ByteView address);
/// Nothing for an IPv6 address that is neither :: nor a mapped one. It throws CallFailed.
std::optional<SocketAddress> parse_sockaddr(ByteView address);
Bytes sockaddr_of(SocketAddress address, int family);

} // namespace rdmalab::guest
