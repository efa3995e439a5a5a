#pragma once

#include "sim/guest/files/descriptors.hpp"
#include "sim/guest/kernel/buffers.hpp"

namespace rdmalab::guest {

/// All that has to do with paths and descriptors, but for sockets.
void serve_files(SystemCalls& calls);
/// Our own opening of a real file that a thread has open. It is none if that is not possible.
Descriptor reopen(const Thread& thread, int descriptor, int flags);

/// The number after `name` in a file of /proc, as "pos:". It is 0 if there is none.
std::uint64_t real_field(const std::string& path, std::string_view name, int base = 0);

/// One beyond the clock's end is `forever`. It throws EINVAL.
Duration duration_of(const timeval& time);

// The parts of `serve_files`.
void serve_paths(SystemCalls& calls);
void serve_polling(SystemCalls& calls);
void serve_locks(SystemCalls& calls);
void serve_event_files(SystemCalls& calls);

} // namespace rdmalab::guest
