#pragma once

// The sections of a host's panel that are about its sockets and its kernel.

#include "views/panels/host/host_panel.hpp"

namespace rdmalab::views {

Section socket_section(const Moment& moment, const trace::SocketState& socket, HostRoom room);
/// The latest steps on the kernel's path. Nothing if it has taken none.
std::optional<Section> kernel_section(const Moment& moment, const trace::HostState& host,
                                      HostRoom room);

} // namespace rdmalab::views
