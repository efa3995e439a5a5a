#pragma once

#include "core/wire/headers.hpp"

namespace rdmalab::wire {

/// A packet's length from the LRH to the VCRC, with padding.
std::uint32_t wire_size(const Headers& headers, std::size_t payload_size);

/// The whole packet, with its ICRC and VCRC.
Bytes emit(const Headers& headers, ByteView payload);

/// The packet's GRH, as a UD receive finds it in its first 40 bytes.
std::array<std::byte, Grh::size> emit_grh(const Headers& headers, std::size_t payload_size);

/// What a person calls the packet: "WRITE First", "ACK", "RNR NAK", "NAK (remote access)",
/// "SubnGet(NodeInfo)", "CM REQ". These are protocol terms, the same in every language.
std::string label(const Transport& transport, ByteView payload);

} // namespace rdmalab::wire
