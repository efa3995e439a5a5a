// A socket's calls. Each does its part at once; `go_down` then sends what follows from it, when the
// core has got that far.

#include "sim/tcpip/tcp/socket.hpp"

namespace rdmalab::sim {
namespace {

/// net.core.wmem_max and rmem_max
constexpr std::uint32_t largest_buffer_request = 212'992;
constexpr std::uint32_t least_send_buffer = 4608;
constexpr std::uint32_t least_receive_buffer = 2304;
/// net.core.somaxconn
constexpr std::uint32_t longest_backlog = 4096;
/// So that the start of a long write is on its way while the rest is being copied.
constexpr std::int64_t longest_copy = 65'536;

} // namespace

std::uint32_t socket_buffer_size(SocketOption option, std::uint32_t value) {
    return std::max(2 * std::min(value, largest_buffer_request),
                    option == SocketOption::SendBuffer ? least_send_buffer : least_receive_buffer);
}

TcpSocket::TcpSocket(Tcp& owner, SocketId socket_id)
    : tcp_(owner), kernel_(owner.kernel_), id_(socket_id) {}

std::uint32_t TcpSocket::mss_for(std::uint32_t mtu) {
    return std::min(mtu, longest_datagram) - wire::Ip::size - wire::Tcp::shortest;
}

TcpState TcpSocket::state() const {
    return backlog_ ? TcpState::Listen : connection_ ? connection_->state() : TcpState::Closed;
}

TcpInfo TcpSocket::info() const {
    return connection_ ? connection_->info(kernel_.now()) : TcpInfo{.state = state()};
}

bool TcpSocket::is_readable() const {
    if (backlog_) {
        return !waiting_.empty();
    }
    return has_ended() || connection_->receiver().unread() > 0;
}

bool TcpSocket::has_ended() const {
    return state() == TcpState::Closed || is_read_shut_ ||
           (connection_ && connection_->receiver().is_finished());
}

bool TcpSocket::is_writable() const {
    const bool is_open = state() == TcpState::Established || state() == TcpState::CloseWait;
    return is_open ? connection_->sender().is_writable()
                   : !connection_ || !connection_->is_opening();
}

void TcpSocket::set_option(SocketOption option, std::uint32_t value) {
    switch (option) {
    case SocketOption::ReuseAddress: options_.reuse_address = value != 0; break;
    case SocketOption::SendBuffer: options_.send_buffer = socket_buffer_size(option, value); break;
    case SocketOption::ReceiveBuffer:
        options_.receive_buffer = socket_buffer_size(option, value);
        break;
    case SocketOption::ResetOnClose: options_.reset_on_close = value != 0; break;
    case SocketOption::NoDelay: options_.no_delay = value != 0; break;
    case SocketOption::TypeOfService:
        options_.type_of_service = static_cast<std::uint8_t>(value);
        break;
    }
    if (connection_) {
        apply_options();
        go_down();
    }
}

void TcpSocket::apply_options() {
    connection_->sender().set_no_delay(options_.no_delay);
    if (options_.send_buffer) {
        connection_->sender().fix_buffer(*options_.send_buffer);
    }
    if (options_.receive_buffer) {
        connection_->receiver().fix_buffer(*options_.receive_buffer);
    }
}

Errno TcpSocket::refuse(Errno error, SocketCall call, Cause cause) const {
    return kernel_.refuse(error,
                          {.id = "socket-wrong-state",
                           .details = {{"call", call}, {"state", state()}, {"error", error}},
                           .because = failure_},
                          cause);
}

Errno TcpSocket::bind(SocketAddress address) {
    if (!address.ip.is_any() && !kernel_.owns(address.ip)) {
        return kernel_.refuse(Errno::AddressUnavailable,
                              {.id = "tcp-foreign-address", .details = {{"address", address.ip}}});
    }
    if (local_.port != 0) {
        return kernel_.refuse(Errno::Invalid,
                              {.id = "tcp-bound-already", .details = {{"address", local_}}});
    }
    if (address.port == 0) {
        address.port = tcp_.free_port().value_or(0);
    }
    if (address.port == 0) {
        return kernel_.refuse(Errno::AddressInUse, {.id = "tcp-no-ports"});
    }
    if (const TcpSocket* other = tcp_.rival(*this, address)) {
        return kernel_.refuse(
            Errno::AddressInUse,
            {.id = "tcp-port-taken", .details = {{"address", address}, {"state", other->state()}}});
    }
    local_ = address;
    tcp_.ports_.emplace(local_.port, this);
    return Errno::Ok;
}

Errno TcpSocket::listen(std::uint32_t backlog) {
    if (has_connected_ || (connection_ && connection_->is_opening())) {
        return refuse(Errno::Invalid, SocketCall::Listen);
    }
    if (const Errno error = local_.port == 0 ? bind({}) : Errno::Ok; error != Errno::Ok) {
        return error;
    }
    if (const TcpSocket* other = tcp_.rival(*this, local_)) {
        return kernel_.refuse(
            Errno::AddressInUse,
            {.id = "tcp-port-taken", .details = {{"address", local_}, {"state", other->state()}}});
    }
    connection_.reset();
    if (!std::exchange(backlog_, std::min(backlog, longest_backlog))) {
        on_state(TcpState::Closed, TcpState::Listen);
    }
    return Errno::Ok;
}

/// Returns whether the call can go on now.
bool TcpSocket::enter(Call& call, Cause cause) {
    if (is_busy() || call == Call::Asleep || call == Call::Waking) {
        return false;
    }
    if (std::exchange(call, Call::None) == Call::None) {
        core().system_call(cause, /*receiving=*/&call == &reading_);
    }
    return true;
}

tl::unexpected<Errno> TcpSocket::sleep(Call& call) {
    call = Call::Asleep;
    return tl::make_unexpected(Errno::Again);
}

TcpSocket::Outcome<TcpSocket*> TcpSocket::accept() {
    if (!backlog_) {
        return tl::make_unexpected(refuse(Errno::Invalid, SocketCall::Accept));
    }
    const Charge charge(*this);
    if (!enter(reading_, {})) {
        return tl::make_unexpected(Errno::Again);
    }
    if (waiting_.empty()) {
        return sleep(reading_);
    }
    TcpSocket* first = waiting_.take_front();
    go_down();
    return first;
}

void TcpSocket::attach(const Route& route, SocketAddress address) {
    peer_ = address;
    route_ = route;
    route_.source = local_.ip = local_.ip.is_any() ? route.source : local_.ip;
    connection_.emplace(tcp_.settings_for({local_, peer_}, route_),
                        static_cast<tcp::Observer&>(*this));
    apply_options();
    tcp_.connections_[{local_, peer_}] = this;
}

Errno TcpSocket::connect(SocketAddress address, Cause call) {
    if (has_connected_ || state() != TcpState::Closed) {
        return refuse(state() == TcpState::SynSent ? Errno::Already : Errno::Connected,
                      SocketCall::Connect, call);
    }
    const auto route = address.ip.is_multicast() ? std::nullopt : kernel_.route(address.ip);
    if (!route) {
        return kernel_.refuse_unroutable(address.ip, call);
    }
    if (local_.port == 0 && bind({}) != Errno::Ok) {
        return Errno::AddressUnavailable;
    }
    const SocketAddress source{local_.ip.is_any() ? route->source : local_.ip, local_.port};
    if (const TcpSocket* other = tcp_.find({source, address})) {
        return kernel_.refuse(
            Errno::AddressUnavailable,
            {.id = "tcp-port-taken", .details = {{"address", source}, {"state", other->state()}}},
            call);
    }
    const Charge charge(*this);
    attach(*route, address);
    error_ = Errno::Ok;
    cause_ = call;
    core().system_call(call);
    connection_->connect();
    writing_ = Call::Asleep;
    go_down();
    return Errno::InProgress;
}

TcpSocket::Outcome<void> TcpSocket::connected() {
    if (writing_ == Call::Asleep || writing_ == Call::Waking) {
        return tl::make_unexpected(Errno::Again);
    }
    writing_ = Call::None;
    if (!has_connected_) {
        return tl::make_unexpected(error_ != Errno::Ok ? take_error() : Errno::Aborted);
    }
    return {};
}

TcpSocket::Outcome<std::size_t> TcpSocket::send(ByteView data, Cause call) {
    return write(tcp::Chunk::of(data), call);
}

TcpSocket::Outcome<std::size_t> TcpSocket::send_blank(std::size_t length, Cause call) {
    return write({.size = static_cast<std::int64_t>(length)}, call);
}

TcpSocket::Outcome<std::size_t> TcpSocket::write(tcp::Chunk chunk, Cause call) {
    const Charge charge(*this);
    if (!enter(writing_, call)) {
        return tl::make_unexpected(Errno::Again);
    }
    if (connection_ && connection_->is_opening()) {
        return sleep(writing_);
    }
    if (state() != TcpState::Established && state() != TcpState::CloseWait) {
        go_down();
        return tl::make_unexpected(
            error_ != Errno::Ok ? take_error() : refuse(Errno::BrokenPipe, SocketCall::Send, call));
    }
    const std::int64_t length = std::min({chunk.size, connection_->sender().space(), longest_copy});
    if (length == 0 && chunk.size > 0) {
        return sleep(writing_);
    }
    core().copy_from_user(length);
    connection_->sender().write(chunk.slice(0, length));
    writing_ = length < chunk.size ? Call::Running : Call::None;
    go_down();
    return length;
}

void TcpSocket::stop_writing() {
    if (std::exchange(writing_, Call::None) == Call::Running) {
        go_down();
    }
}

TcpSocket::Outcome<std::size_t> TcpSocket::receive(std::span<std::byte> buffer) {
    return read(buffer.data(), buffer.size());
}

TcpSocket::Outcome<std::size_t> TcpSocket::discard(std::size_t length) {
    return read(nullptr, length);
}

TcpSocket::Outcome<std::size_t> TcpSocket::read(std::byte* into, std::size_t length) {
    if (!connection_) {
        return tl::make_unexpected(refuse(Errno::NotConnected, SocketCall::Receive));
    }
    const Charge charge(*this);
    if (!enter(reading_, {})) {
        return tl::make_unexpected(Errno::Again);
    }
    if (!is_readable()) {
        return sleep(reading_);
    }
    tcp::Receiver& receiver = connection_->receiver();
    const std::size_t taken = std::min<std::size_t>(length, receiver.unread());
    if (taken > 0) {
        core().copy_to_user(taken);
        receiver.read(kernel_.now(), into, static_cast<std::int64_t>(taken));
    }
    go_down();
    // What came before a failure can still be read, and a FIN hides it.
    if (taken == 0 && !receiver.is_finished() && error_ != Errno::Ok) {
        return tl::make_unexpected(take_error());
    }
    if (!has_connected_) {
        return tl::make_unexpected(refuse(Errno::NotConnected, SocketCall::Receive));
    }
    return taken;
}

Errno TcpSocket::shutdown(Shutdown how, Cause call) {
    // In TIME_WAIT, Linux has handed the connection to a smaller object.
    if (state() == TcpState::Closed || state() == TcpState::TimeWait) {
        return refuse(Errno::NotConnected, SocketCall::Shutdown, call);
    }
    const Charge charge(*this);
    cause_ = call;
    core().system_call(call);
    if (backlog_ && how != Shutdown::Write) {
        stop_listening();
    } else if (connection_) {
        is_read_shut_ |= how != Shutdown::Write;
        if (how != Shutdown::Read) {
            connection_->finish();
        }
    }
    go_down();
    return Errno::Ok;
}

void TcpSocket::stop_listening() {
    backlog_.reset();
    on_state(TcpState::Listen, TcpState::Closed);
    for (TcpSocket* unaccepted : std::exchange(waiting_, {})) {
        unaccepted->options_.reset_on_close = unaccepted->is_closed_ = true;
        unaccepted->cause_ = cause_;
        unaccepted->connection_->abort();
        unaccepted->go_down();
    }
}

void TcpSocket::close(Cause call) {
    const Charge charge(*this);
    cause_ = call;
    core().system_call(call);
    is_closed_ = true;
    reading_ = writing_ = Call::None;
    if (backlog_) {
        stop_listening();
    } else if (connection_ && options_.reset_on_close) {
        connection_->abort();
    } else if (connection_) {
        if (const std::int64_t unread = connection_->receiver().unread();
            unread > 0 && state() != TcpState::Closed && state() != TcpState::TimeWait) {
            reason_ = report({.id = "tcp-closed-unread",
                              .details = {{"bytes", unread}},
                              .severity = Severity::Note});
        }
        connection_->close(kernel_.now());
    }
    go_down();
}

} // namespace rdmalab::sim
