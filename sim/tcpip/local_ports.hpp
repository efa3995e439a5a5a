#pragma once

// The ports that Linux picks by itself, for sockets and for rdma_cm: ip_local_port_range.

#include <cstdint>

namespace rdmalab::sim {

inline constexpr std::uint32_t first_local_port = 32'768;
inline constexpr std::uint32_t local_port_count = 60'999 - first_local_port + 1;

/// After the last comes the first again.
constexpr std::uint16_t nth_local_port(std::uint32_t n) {
    return static_cast<std::uint16_t>(first_local_port + n % local_port_count);
}

} // namespace rdmalab::sim
