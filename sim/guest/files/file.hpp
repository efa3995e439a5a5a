#pragma once

#include "core/base/descriptor.hpp"
#include "sim/guest/kernel/thread.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <memory>

namespace rdmalab::guest {

/// An open file that we serve: a device, a socket, a pipe. The program holds a real descriptor
/// that stands for it, so `dup`, `fork` and `exec` need no help. It is destroyed, outside any
/// call, when the last of those has been closed.
class File : public std::enable_shared_from_this<File> {
public:
    File() = default;
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    virtual ~File() = default;

    /// What it is ready for, as POLLIN. Whatever changes that must notify the waiter's process or
    /// its machine.
    virtual unsigned readiness() const = 0;
    /// Grows with each arrival, for edge-triggered epoll.
    virtual std::uint64_t arrivals() const { return 0; }
    /// What a thread waits for that waits on it for ever.
    virtual sim::Problem explain_wait() const = 0;
    /// What `fstat` tells: its type, as S_IFSOCK, and for a device its number.
    virtual mode_t type() const = 0;
    virtual dev_t device() const { return 0; }

    /// At most `size` bytes, which may take a wait. It throws CallFailed.
    virtual Bytes read(Thread& /*thread*/, std::size_t /*size*/) { throw CallFailed{EINVAL}; }
    virtual Reply read_into(Thread& thread, Address address, std::size_t size);
    virtual Reply write(Thread& /*thread*/, ByteView /*bytes*/) { return Reply::error(EINVAL); }
    virtual Reply ioctl(Thread& /*thread*/, unsigned long /*request*/, Address /*argument*/) {
        return Reply::error(ENOTTY);
    }
    /// As `lseek`. It throws CallFailed.
    virtual std::int64_t seek(std::int64_t /*offset*/, int /*whence*/) { throw CallFailed{ESPIPE}; }
    /// Our descriptor of a memfd, if the program is to be able to `mmap` this file.
    virtual std::optional<int> mapped_memory() const { return std::nullopt; }

    /// Waits until it is ready for one of `events`. If it does not block, that throws EAGAIN.
    void await(Thread& thread, unsigned events);

    /// O_NONBLOCK, which `fcntl` and FIONBIO keep up to date.
    bool is_nonblocking = false;
    /// O_RDONLY, O_WRONLY or O_RDWR.
    int access = O_RDWR;
    /// Where it is in its machine's tree, if it is there.
    std::string path;
    /// What `fstat` tells of one that is not.
    ino_t inode = 0;

    /// How often it was found with nothing to read, and with no room. An edge may follow each.
    struct Lulls {
        std::uint64_t input = 0;
        std::uint64_t output = 0;
    };
    std::optional<Lulls> lulls;
    /// Counts them, once an epoll has asked for that by giving `lulls` a value.
    void note_lulls();
};

} // namespace rdmalab::guest
