#pragma once

#include "cli/arguments.hpp"

namespace rdmalab::cli {

enum class Exit : std::uint8_t { Success, Failed, BadInput, MissingFacility };

/// Throws InputError and MissingFacility.
Exit run_command(const Arguments& arguments);

} // namespace rdmalab::cli
