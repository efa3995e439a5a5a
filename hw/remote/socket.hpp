#pragma once

#include "core/base/bytes.hpp"
#include "core/base/descriptor.hpp"
#include "core/base/units.hpp"

#include <tl/expected.hpp>

#include <string>

namespace rdmalab::hw::remote {

/// A TCP socket that carries whole messages. A failure comes with the system's words for it.
class Socket {
public:
    template <class T>
    using OrWhy = tl::expected<T, std::string>;

    /// An empty address is all of them, and port 0 is any.
    static OrWhy<Socket> listen(const std::string& address, std::uint16_t port);
    static OrWhy<Socket> connect(const std::string& address, std::uint16_t port, Duration timeout);

    std::uint16_t port() const;
    OrWhy<Socket> accept(Duration timeout) const;

    OrWhy<void> send(ByteView message) const;
    OrWhy<Bytes> receive(std::size_t most_bytes, Duration timeout = forever) const;

private:
    explicit Socket(int descriptor) : descriptor_(descriptor) {}

    void tune() const;
    OrWhy<void> await(short event, Duration timeout) const;
    OrWhy<void> fill(std::span<std::byte> bytes, Duration timeout) const;

    Descriptor descriptor_;
};

} // namespace rdmalab::hw::remote
