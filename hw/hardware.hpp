#pragma once

#include "verbs_api/backend.hpp"

namespace rdmalab::hw {

struct Options {
    /// The hosts that programs will name. All are threads of this process.
    std::vector<std::string> hosts{"h0", "h1"};
    /// One device for all hosts, or one for each. With none, they are chosen.
    std::vector<std::string> devices{};
    std::optional<std::uint8_t> gid_index{};
    trace::RecordingOptions recording{};
};

/// The backend on this machine's real devices. Throws MissingFacility, which says how to get a
/// device, if there is no usable one or rdmalab was built without libibverbs, and InputError for
/// a device or GID that does not exist.
std::unique_ptr<Backend> open(const Options& options = {});

} // namespace rdmalab::hw
