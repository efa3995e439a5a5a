#pragma once

#include "cli/arguments.hpp"
#include "core/fabric/fabric.hpp"

namespace rdmalab::cli {

/// `fabric convert --to simgrid`: prints the platform, and saves the host file.
void export_platform(const Arguments& arguments, const fabric::Fabric& fabric);

} // namespace rdmalab::cli
