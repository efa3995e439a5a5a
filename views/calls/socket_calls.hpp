#pragma once

// The sockets' share of calls.hpp.

#include "core/trace/events.hpp"
#include "views/calls/c_code.hpp"

namespace rdmalab::views {

void declare_address(CCode& code, std::string_view variable, const SocketAddress& address);
void write_socket_call(CCode& code, const trace::SocketCalled& call, Errno error);

} // namespace rdmalab::views
