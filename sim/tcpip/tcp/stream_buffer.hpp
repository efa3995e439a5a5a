#pragma once

#include "sim/tcpip/tcp/terms.hpp"

namespace rdmalab::sim::tcp {

/// The part of a stream that a socket holds. It takes no memory until real bytes are written.
class StreamBuffer {
public:
    /// The first place that has not been released.
    Position begin() const { return begin_; }
    bool is_blank() const { return ring_.empty(); }

    /// Anywhere from `begin` on.
    void write(Position at, Chunk chunk);
    void read(Position at, std::span<std::byte> into) const;
    void release(Position before) { begin_ = before; }

private:
    void grow();

    Position begin_ = 1;
    Position end_ = 1;
    /// Its size is a power of two.
    Bytes ring_;
};

} // namespace rdmalab::sim::tcp
