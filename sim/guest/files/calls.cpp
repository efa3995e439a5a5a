#include "sim/guest/files/calls.hpp"

#include "sim/guest/files/streams.hpp"
#include "sim/guest/machine.hpp"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

namespace rdmalab::guest {
namespace {

/// A handler for a call whose first argument is a descriptor, which passes unless that is ours.
SystemCalls::Handler for_our_file(Reply (*handler)(const SystemCall&, File&)) {
    return [handler](const SystemCall& call) {
        const auto file =
            call.thread.machine().descriptors().find(call.thread, call.argument<int>(0));
        return file ? handler(call, *file) : Reply::pass();
    };
}

Buffers buffers_of(const SystemCall& call) {
    Memory& memory = call.thread.memory();
    const auto address = call.argument<Address>(1);
    const auto count = call.argument<std::size_t>(2);
    const bool is_plain =
        call.number == SYS_write || call.number == SYS_pwrite64 || call.number == SYS_pread64;
    return is_plain ? Buffers(memory, address, count)
                    : Buffers::from_vector(memory, address, count);
}

/// Does a transfer at the offset that `pread` and its like name.
Reply at_offset(const SystemCall& call, File& file, const std::function<Reply()>& transfer) {
    const auto offset = call.argument<std::int64_t>(3);
    const bool may_have_none = call.number == SYS_preadv2 || call.number == SYS_pwritev2;
    if (call.number == SYS_readv || call.number == SYS_write || call.number == SYS_writev ||
        (may_have_none && offset == -1)) {
        return transfer();
    }
    const std::int64_t before = file.seek(0, SEEK_CUR);
    file.seek(offset, SEEK_SET);
    const Reply reply = transfer();
    file.seek(before, SEEK_SET);
    return reply;
}

Reply read_file(const SystemCall& call) {
    Thread& thread = call.thread;
    const auto found = thread.machine().descriptors().look_up(thread, call.argument<int>(0));
    if (!found.file) {
        return Reply::pass();
    }
    if (found.file->access == O_WRONLY) {
        return Reply::error(EBADF);
    }
    if (call.number == SYS_read || found.is_lent) {
        return found.file->read_into(thread, call.argument<Address>(1),
                                     std::min(call.argument<std::size_t>(2), longest_transfer));
    }
    const Buffers buffers = buffers_of(call);
    return at_offset(call, *found.file, [&] {
        const Bytes bytes = found.file->read(thread, buffers.size());
        buffers.scatter(bytes);
        return Reply::of(bytes.size());
    });
}

Reply write_file(const SystemCall& call, File& file) {
    if (file.access == O_RDONLY) {
        return Reply::error(EBADF);
    }
    const Bytes bytes = buffers_of(call).gather();
    const Reply reply = at_offset(call, file, [&] { return file.write(call.thread, bytes); });
    file.note_lulls();
    return reply;
}

Reply seek_file(const SystemCall& call, File& file) {
    return Reply::of(file.seek(call.argument<std::int64_t>(1), call.argument<int>(2)));
}

Reply control_device(const SystemCall& call, File& file) {
    const auto request = call.argument<std::uint32_t>(1);
    if (request == FIOCLEX || request == FIONCLEX) {
        return Reply::pass();
    }
    if (request == FIONBIO) {
        file.is_nonblocking = call.thread.memory().load<int>(call.argument<Address>(2)) != 0;
        return Reply::of(0);
    }
    return file.ioctl(call.thread, request, call.argument<Address>(2));
}

Reply control_file(const SystemCall& call, File& file) {
    switch (call.argument<int>(1)) {
    case F_GETFL: return Reply::of(file.access | (file.is_nonblocking ? O_NONBLOCK : 0));
    case F_SETFL:
        if ((call.argument<int>(2) & O_ASYNC) != 0) {
            return call.thread.refuse(EINVAL, {.id = "no-signal-driven-io"});
        }
        file.is_nonblocking = (call.argument<int>(2) & O_NONBLOCK) != 0;
        return Reply::of(0);
    case F_GETPIPE_SZ: return pipe_capacity(file, std::nullopt);
    case F_SETPIPE_SZ: return pipe_capacity(file, call.argument<unsigned>(2));
    default: return Reply::pass();
    }
}

/// Programs answer EINVAL from these calls by reading and writing.
SystemCalls::Handler refuse_between(std::size_t first, std::size_t second) {
    return [=](const SystemCall& call) {
        const auto is_ours = [&](std::size_t index) {
            Descriptors& descriptors = call.thread.machine().descriptors();
            return descriptors.look_up(call.thread, call.argument<int>(index)).file != nullptr;
        };
        return is_ours(first) || is_ours(second) ? Reply::error(EINVAL) : Reply::pass();
    };
}

/// Only with an offset, since the position of a program's real file is not ours to move.
Reply send_real_file(const SystemCall& call, File& to) {
    Thread& thread = call.thread;
    const auto place = call.argument<Address>(2);
    const int from = call.argument<int>(1);
    if (place == Address{} || to.access == O_RDONLY ||
        thread.machine().descriptors().find(thread, from)) {
        return Reply::pass();
    }
    const auto offset = thread.memory().load<off_t>(place);
    Bytes bytes(std::min<std::size_t>(call.argument<std::size_t>(3), 1U << 20U));
    const Descriptor source = reopen(thread, from, O_RDONLY);
    bytes.resize(static_cast<std::size_t>(
        checked(::pread(source.get(), bytes.data(), bytes.size(), offset))));
    const Reply reply = to.write(thread, bytes);
    thread.memory().store<off_t>(place, offset + std::max<off_t>(reply.value.value_or(0), 0));
    return reply;
}

} // namespace

Descriptor reopen(const Thread& thread, int descriptor, int flags) {
    return Descriptor(::open(real_path_of(thread, descriptor).c_str(),
                             flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::uint64_t real_field(const std::string& path, std::string_view name, int base) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(name)) {
            return std::strtoull(&line[name.size()], nullptr, base);
        }
    }
    return 0;
}

Duration duration_of(const timeval& time) {
    if (time.tv_sec < 0 || time.tv_usec < 0) {
        throw CallFailed{EINVAL};
    }
    return deadline_after(Thread::duration_of(timespec{time.tv_sec, 0}),
                          Thread::duration_of(timespec{time.tv_usec / std::micro::den,
                                                       time.tv_usec % std::micro::den * 1000}));
}

void serve_files(SystemCalls& calls) {
    calls.serve({SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2}, read_file);
    calls.serve({SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_pwritev2},
                for_our_file(write_file));
    calls.serve(SYS_lseek, for_our_file(seek_file));
    calls.serve(SYS_ioctl, for_our_file(control_device));
    calls.serve(SYS_fcntl, for_our_file(control_file));
    calls.serve(SYS_sendfile, for_our_file(send_real_file));
    calls.serve({SYS_sendfile, SYS_tee}, refuse_between(0, 1));
    calls.serve({SYS_splice, SYS_copy_file_range}, refuse_between(0, 2));
    calls.serve(SYS_vmsplice, refuse_between(0, 0));
    // These would wait in real time. Programs know kernels without them, and fall back.
    calls.serve({SYS_inotify_init, SYS_inotify_init1},
                [](const SystemCall&) { return Reply::error(ENOSYS); });
    serve_paths(calls);
    serve_pipes(calls);
    serve_polling(calls);
    serve_locks(calls);
    serve_event_files(calls);
}

} // namespace rdmalab::guest
