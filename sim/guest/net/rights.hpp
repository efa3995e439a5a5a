#pragma once

// Descriptors that are passed over a Unix socket.

#include "sim/guest/files/file.hpp"

namespace rdmalab::guest {

/// One on its way: a file of ours, or our own opening of a real one.
struct Right {
    std::shared_ptr<File> file{};
    std::shared_ptr<Descriptor> real{};
};

/// Those that the control messages of a `sendmsg` name. It throws CallFailed.
std::vector<Right> take_rights(Thread& thread, ByteView control);
/// Returns their numbers in the thread's process.
std::vector<int> give_rights(Thread& thread, std::span<const Right> rights, bool close_on_exec);

} // namespace rdmalab::guest
