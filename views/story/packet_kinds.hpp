#pragma once

// What a packet's label tells of it.

#include "core/trace/events.hpp"

namespace rdmalab::views {

/// The id of the message that says what it is for.
std::string_view packet_message(const trace::PacketSent& packet);

/// Whether it only prepares the way for data: management, and ARP, which goes to bystanders too.
bool is_preliminary(const trace::PacketSent& packet);

/// A NAK, a TCP reset or an ICMP error.
bool is_refusal(const trace::PacketSent& packet);

} // namespace rdmalab::views
