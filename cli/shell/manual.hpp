#pragma once

#include "cli/command.hpp"

namespace rdmalab::cli {

/// The commands' part of the man page, in roff. packaging/rdmalab.1.in has the rest.
std::string manual_page(const std::vector<Command>& commands);

} // namespace rdmalab::cli
