#pragma once

// `rdmalab traffic` with --seeds or --sweep. Each run is a command line of its own, so it gives
// just what it would give alone.

#include "cli/command.hpp"
#include "lessons/traffic/traffic.hpp"

namespace rdmalab::cli {

struct TrafficJob {
    /// The pattern or the file.
    std::string subject{};
    fabric::Fabric fabric{};
    std::vector<traffic::Flow> flows{};
    traffic::Options options{};
};

/// Reads the arguments of one run. Throws InputError.
using PrepareTraffic = TrafficJob (*)(const Arguments&);

Exit sweep_traffic(const Arguments& arguments, views::Screen& screen, PrepareTraffic prepare);

} // namespace rdmalab::cli
