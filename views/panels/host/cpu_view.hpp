#pragma once

#include "views/panels/host/host_words.hpp"

namespace rdmalab::views {

/// What the host's CPU has done in this step.
Chip cpu_chip(const HostWords& words, HostId host, const trace::HostState& state);

} // namespace rdmalab::views
