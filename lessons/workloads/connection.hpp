#pragma once

// The set-up that most lessons and workloads begin with.

#include "lessons/arguments.hpp"
#include "lessons/stage.hpp"

namespace rdmalab::lessons {

/// Small enough for a view to show every byte.
inline constexpr std::uint32_t usual_buffer_size = 64;
inline constexpr std::uint32_t usual_cq_entries = 32;
/// How long a step waits for something that may never come. It outlasts eight tries at the usual
/// ACK timeout, even on an adapter that takes four times as long as it was told.
inline constexpr Duration patience = 5s;

/// From the keys "type", "max_send_wr" and "max_recv_wr".
QpOptions qp_options(const Arguments& arguments);

/// What one host needs in order to take part in a transfer.
struct Side {
    Actor& actor;
    Device& device;
    ProtectionDomain& pd;
    CompletionQueue& cq;
    Buffer& buffer;
};

/// Makes the objects "device", "pd", "cq" and "buffer". The buffer allows every access.
Side prepare(Actor& actor, std::uint32_t buffer_size, std::uint32_t cq_entries = usual_cq_entries,
             std::string_view text = {});

/// What the exchange of addresses gets wrong.
struct Slips {
    /// As the first side hears it.
    std::optional<Qpn> second_qpn{};
    /// As the second side hears it.
    std::optional<Psn> first_psn{};
};

/// Makes a QP on each side under this name, trades their addresses, and takes both to RTS.
std::pair<QueuePair&, QueuePair&> connect_sides(const Side& first, const Side& second,
                                                const std::string& name,
                                                const QpOptions& qp_options = {},
                                                const ConnectOptions& options = {},
                                                const Slips& slips = {});

} // namespace rdmalab::lessons
