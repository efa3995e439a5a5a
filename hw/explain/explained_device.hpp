#pragma once

#include "hw/explain/records.hpp"
#include "hw/station.hpp"

namespace rdmalab::hw::explain {

/// The same device, with what passes through it kept in `records`, and a finding for each call
/// that fails and each error completion. It changes no result.
std::unique_ptr<driver::Device> explained(std::unique_ptr<driver::Device> device, Station& station,
                                          Records& records);

} // namespace rdmalab::hw::explain
