#pragma once

#include "verbs_api/backend.hpp"

namespace rdmalab::hw {

struct Options {
    /// The hosts that programs will name. All are threads of this process.
    std::vector<std::string> hosts{"h0", "h1"};
    /// One device for all hosts, or one for each, as "mlx5_0" or with a port, "mlx4_0:2".
    /// With none, they are chosen.
    std::vector<std::string> devices{};
    std::optional<std::uint8_t> gid_index{};
    trace::RecordingOptions recording{};
    /// A run is stuck once all its programs have waited this much longer than their requests can
    /// take to fail. Set it to `forever` to wait for a peer outside this process.
    Duration patience = 3s;
};

/// The backend on this machine's real devices. Throws MissingFacility, which says how to get a
/// device, if there is no usable one or rdmalab was built without libibverbs, and InputError for
/// a device or GID that does not exist.
std::unique_ptr<Backend> open(const Options& options = {});

} // namespace rdmalab::hw
