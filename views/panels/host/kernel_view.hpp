#pragma once

// The sections of a host's panel that are about its sockets and its kernel.

#include "views/panels/host/host_words.hpp"
namespace rdmalab::views {

Section socket_section(const HostWords& words, const trace::SocketState& socket);
/// The latest steps on the kernel's path. Nothing if it has taken none.
std::optional<Section> kernel_section(const HostWords& words, const trace::HostState& host);

} // namespace rdmalab::views
