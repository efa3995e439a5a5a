#pragma once

#include "cli/command.hpp"

namespace rdmalab::cli {

/// Carries out --softroce: this process becomes the virtual machine, in which `words` run again on
/// the hardware backend. The guest has no screen, so for a window it only changes `arguments`; the
/// window then runs its lessons in a guest. Throws InputError and MissingFacility.
void move_to_softroce(Arguments& arguments, std::vector<std::string> words);

} // namespace rdmalab::cli
