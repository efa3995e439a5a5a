#pragma once

#include "core/base/bytes.hpp"
#include "core/verbs/cm.hpp"
#include "core/verbs/socket.hpp"
#include "verbs_api/result.hpp"

#include <utility>

namespace rdmalab {

class Host;

struct ReceivedDatagram {
    /// As many as the buffer held. The rest of the datagram is lost.
    std::size_t bytes = 0;
    SocketAddress from{};
};

/// An IPv4 socket of the host's kernel: TCP or UDP. It is closed when it goes out of scope.
/// A call that waits for its whole `timeout` fails with EAGAIN, as with SO_RCVTIMEO.
class Socket {
public:
    Socket(Socket&& other) noexcept;
    Socket& operator=(Socket&& other) noexcept;
    ~Socket();

    Result<> set_option(SocketOption option, std::uint32_t value = 1);
    /// Port 0 asks for any free port.
    Result<> bind(SocketAddress address);
    Result<> listen(std::uint32_t backlog = 128);
    Result<Socket> accept(Duration timeout = forever);
    /// If the time is up first it fails with EINPROGRESS, and the kernel goes on trying.
    /// A datagram socket only notes the address.
    Result<> connect(SocketAddress peer, Duration timeout = forever);

    /// Returns once the kernel has taken all the bytes, which says nothing of their arrival. If the
    /// time is up or the connection fails first, it returns how many were taken.
    Result<std::size_t> send(ByteView bytes, Duration timeout = forever);
    Result<std::size_t> send_to(SocketAddress peer, ByteView bytes);
    /// Returns how many bytes there were, without waiting for more. 0 is the end of the stream.
    Result<std::size_t> receive(std::span<std::byte> buffer, Duration timeout = forever);
    Result<ReceivedDatagram> receive_from(std::span<std::byte> buffer, Duration timeout = forever);
    /// Receives until the buffer is full, or the stream ends.
    Result<std::size_t> receive_all(std::span<std::byte> buffer, Duration timeout = forever);

    Result<> shutdown(Shutdown how);
    /// The kernel goes on sending what it has taken. If data is left unread, it sends a reset.
    void close();

    SocketAddress local_address() const;
    Result<SocketAddress> peer_address() const;
    Result<TcpInfo> tcp_info() const;

private:
    friend class Host;
    class Call;

    Socket(Host& host, SocketId id, SocketType type);

    /// Throws std::logic_error once the socket is closed or moved away.
    Host& host() const;
    Result<std::size_t> transmit(std::optional<SocketAddress> peer, ByteView bytes,
                                 Duration timeout);

    Host* host_;
    SocketId id_;
    SocketType type_;
};

} // namespace rdmalab
