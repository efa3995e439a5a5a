#pragma once

// Runs programs on real devices, through libibverbs and librdmacm.

#include "verbs_api/peer_lost.hpp"

#include <rdmalab/testbed.hpp>

namespace rdmalab {

/// How two machines meet, over TCP. As with perftest, the server takes the first client that comes.
struct PeerOptions {
    /// The client has the first host, and the server the second.
    bool is_server = false;
    /// The server's name or address. A server without one listens on all that it has.
    std::string address{};
    std::uint16_t port = 18520;
};

struct HardwareOptions {
    /// The hosts that programs will name. Without a peer, all are threads of this process.
    std::vector<std::string> hosts{"h0", "h1"};
    /// One device for all hosts, or one for each, as "mlx5_0" or with a port, "mlx4_0:2".
    /// With none, they are chosen.
    std::vector<std::string> devices{};
    std::optional<std::uint8_t> gid_index{};
    Recording recording{};
    /// A run is stuck once all its programs have waited this much longer than their requests can
    /// take to fail. Set it to `forever` to wait for something outside this process.
    Duration patience = 3s;
    /// Keeps a record of each request, in order to say why one failed. A benchmark turns it off.
    bool explain = true;
    /// Programs that use only sockets can do without an RDMA device.
    bool needs_device = true;
    /// For two hosts on two machines. Both open and `run` the same, and each runs the programs
    /// of its own host.
    std::optional<PeerOptions> peer{};
};

/// Throws MissingFacility, which says how to get a device, if there is no usable one or rdmalab was
/// built without libibverbs; InputError for a wrong option; and PeerLost if no server answers.
[[nodiscard]] std::unique_ptr<Testbed> open_hardware(const HardwareOptions& options = {});

} // namespace rdmalab
