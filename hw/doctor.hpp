#pragma once

#include "core/trace/finding.hpp"
#include "hw/machine.hpp"

namespace rdmalab::hw {

struct Checkup {
    Machine machine{};
    /// Whether `hw::open` has a port to use.
    bool ready = false;
    /// Never empty, and without a host or a time. The remedy of the first is the next thing to do.
    std::vector<trace::Finding> findings{};
    RDMALAB_FIELDS(machine, ready, findings)
};

/// What `rdmalab doctor` prints is `examine(survey())`.
Checkup examine(Machine machine);

} // namespace rdmalab::hw
