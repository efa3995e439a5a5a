#pragma once

#include "sim/guest/files/descriptors.hpp"

namespace rdmalab::guest {

/// Looks like a pipe, and hands on at once what is written to it.
std::shared_ptr<File> make_output(std::function<void(std::string_view)> take);

/// As `pipe` and `socketpair` end.
Reply install_pair(Thread& thread, const std::array<std::shared_ptr<File>, 2>& files, int flags,
                   Address numbers);

/// Opens one end of the named pipe at a real inode, which may take a wait for the other end.
std::shared_ptr<File> open_named_pipe(Thread& thread, Descriptors::Inode inode, int flags);

/// As `fcntl` with F_GETPIPE_SZ, or with F_SETPIPE_SZ.
Reply pipe_capacity(File& file, std::optional<std::size_t> wanted);

void serve_pipes(SystemCalls& calls);

} // namespace rdmalab::guest
