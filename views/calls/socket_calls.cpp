#include "views/calls/socket_calls.hpp"

namespace rdmalab::views {
namespace {

std::string option_statement(CCode& code, const trace::SocketCalled& call) {
    const SocketOption option = call.option.value_or(SocketOption{});
    if (option == SocketOption::ResetOnClose) {
        code.initialise("struct linger value", {{"l_onoff", std::to_string(call.requested)}});
    } else {
        code.statement(fmt::format("int value = {}", call.requested));
    }
    std::string_view level = "SOL_SOCKET";
    if (option == SocketOption::NoDelay) {
        level = "IPPROTO_TCP";
    } else if (option == SocketOption::TypeOfService) {
        level = "IPPROTO_IP";
    }
    return fmt::format("setsockopt(fd, {}, {}, &value, sizeof value)", level, to_text(option));
}

/// Declares what the call needs, and returns the call itself.
std::string socket_statement(CCode& code, const trace::SocketCalled& call) {
    constexpr std::string_view address = "(struct sockaddr *)&address, sizeof address";
    switch (call.call) {
    case SocketCall::Open:
        return fmt::format("int fd = socket(AF_INET, {}, 0)", to_text(call.type));
    case SocketCall::Bind:
    case SocketCall::Connect:
        declare_address(code, "address", call.address);
        return fmt::format("{}(fd, {})", to_text(call.call), address);
    case SocketCall::Listen: return fmt::format("listen(fd, {})", call.requested);
    case SocketCall::Accept: return "int connection = accept(fd, NULL, NULL)";
    case SocketCall::Ping:
        return fmt::format("system(\"ping -c 1 -s {} {}\")", call.requested,
                           to_text(call.address.ip));
    case SocketCall::Send:
        if (call.type == SocketType::Stream || call.address.port == 0) {
            return fmt::format("send(fd, memory, {}, 0)", call.requested);
        }
        declare_address(code, "address", call.address);
        return fmt::format("sendto(fd, memory, {}, 0, {})", call.requested, address);
    case SocketCall::Receive: return fmt::format("recv(fd, memory, {}, 0)", call.requested);
    case SocketCall::Shutdown:
        return fmt::format("shutdown(fd, {})", to_text(call.how.value_or(Shutdown::Both)));
    case SocketCall::SetOption: return option_statement(code, call);
    case SocketCall::Close: break;
    }
    return "close(fd)";
}

} // namespace

void declare_address(CCode& code, std::string_view variable, const SocketAddress& address) {
    code.initialise(fmt::format("struct sockaddr_in {}", variable),
                    {{"sin_family", "AF_INET"},
                     {"sin_port", fmt::format("htons({})", address.port)},
                     {"sin_addr.s_addr", address.ip.is_any() ? "htonl(INADDR_ANY)"
                                                             : fmt::format("inet_addr(\"{}\")",
                                                                           to_text(address.ip))}});
}

void write_socket_call(CCode& code, const trace::SocketCalled& call, Errno error) {
    code.statement(socket_statement(code, call));
    if (error != Errno::Ok) {
        code.result((call.call == SocketCall::Ping ? "" : "-1, errno = ") + to_text(error));
    } else if (call.call == SocketCall::Accept) {
        code.result("peer = " + to_text(call.address));
    } else if (call.call != SocketCall::Open && call.call != SocketCall::Ping) {
        code.result(std::to_string(call.bytes));
    }
}

} // namespace rdmalab::views
