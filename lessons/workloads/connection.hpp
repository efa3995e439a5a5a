#pragma once

// The set-up that most lessons and workloads begin with.

#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"

namespace rdmalab::lessons {

/// Small enough for a view to show every byte.
inline constexpr std::uint32_t usual_buffer_size = 64;
inline constexpr std::uint32_t usual_cq_entries = 32;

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

struct SideOptions {
    std::uint32_t buffer_size = usual_buffer_size;
    std::string text{};
    std::uint32_t cq_entries = usual_cq_entries;
    /// Whether the CQ gets a completion channel, named "channel".
    bool channel = false;
};

/// Makes the objects "pd", "cq" and "buffer" on a device. The buffer allows every access.
Side equip(Actor& actor, Device& device, const SideOptions& options = {});
/// Destroys all that the actor has, opens its device, and equips that.
Side start_afresh(Actor& actor, const SideOptions& options = {});

/// Posts a request, and waits for its status. Nothing if it is refused, or never completes.
std::optional<Status> complete(const Side& side, QueuePair& qp, const SendRequest& request);
/// The same, for a request that the workload relies on: it throws Unavailable unless it succeeds.
void succeed(const Side& side, QueuePair& qp, const SendRequest& request);
/// Waits for a successful completion, likewise.
Completion next_success(CompletionQueue& cq);

/// What the exchange of addresses gets wrong.
struct Slips {
    /// As the first side hears it.
    std::optional<Qpn> second_qpn{};
    /// As the second side hears it.
    std::optional<Psn> first_psn{};
};

/// Takes two new QPs to RTS, as each other's peers.
void connect_qps(const Side& first, QueuePair& first_qp, const Side& second, QueuePair& second_qp,
                 const ConnectOptions& options = {}, const Slips& slips = {});

/// Makes a QP on each side under this name, and connects them. For UD, the first side also gets
/// "ah", the way to the second.
std::pair<QueuePair&, QueuePair&> connect_sides(const Side& first, const Side& second,
                                                const std::string& name,
                                                const QpOptions& qp_options = {},
                                                const ConnectOptions& options = {},
                                                const Slips& slips = {});

} // namespace rdmalab::lessons
