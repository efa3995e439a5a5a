#pragma once

// The process that keeps a fabric alive. Its visitors' messages are:
//
//   exec SCREEN HOST FOLDER N WORD... VARIABLE...   (with descriptors 0, 1 and 2; N words)
//   signal NUMBER                                   (0 only asks for new findings)
//   down SCREEN                                     (with descriptor 2)
//
// and its own: `text TEXT`, `refused CAUSE` and `exit STATUS`.

#include "cli/commands/program_runs.hpp"
#include "cli/kept/channel.hpp"

namespace rdmalab::cli {

/// The SCREEN of a message.
std::string to_word(const views::ScreenOptions& screen);

/// Brings the fabric of these options up, calls `ready`, and returns once it has been taken down.
Exit keep_fabric(const Arguments& arguments,
                 const std::function<void(const fabric::Fabric&)>& ready);

} // namespace rdmalab::cli
