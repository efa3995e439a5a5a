#pragma once

#include "cli/command.hpp"

#include <span>

namespace rdmalab::cli {

/// What the last of `words`, which follow the program's name, may become: a word on each line. A
/// line ":files" tells the shell to offer its own names of files too.
std::string completions(const std::vector<Command>& commands, std::span<const std::string> words);

} // namespace rdmalab::cli
