#include "sim/guest/files/streams.hpp"

#include "sim/guest/machine.hpp"

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <bit>
#include <climits>
#include <csignal>

namespace rdmalab::guest {
namespace {

class OutputStream final : public File {
public:
    explicit OutputStream(std::function<void(std::string_view)> take) : take_(std::move(take)) {
        access = O_WRONLY;
    }

    unsigned readiness() const override { return POLLOUT; }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-input"}; }
    mode_t type() const override { return S_IFIFO; }
    Reply write(Thread& /*thread*/, ByteView bytes) override {
        if (take_ && !bytes.empty()) {
            take_({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        }
        return Reply::of(bytes.size());
    }

private:
    std::function<void(std::string_view)> take_;
};

/// The sizes are Linux's defaults, from pipe(7).
struct PipeBuffer {
    static constexpr std::size_t largest = 1U << 20U;

    struct Side {
        unsigned open = 0;
        std::uint64_t ever_opened = 0;
    };

    Bytes bytes;
    std::size_t capacity = 65536;
    std::uint64_t writes = 0;
    Side readers;
    Side writers;

    std::size_t room() const { return capacity - bytes.size(); }
};

class PipeEnd final : public File {
public:
    PipeEnd(Descriptors& descriptors, std::shared_ptr<PipeBuffer> pipe, int mode)
        : descriptors_(descriptors), pipe_(std::move(pipe)),
          writers_gone_(pipe_->writers.ever_opened - pipe_->writers.open) {
        access = mode;
        for (PipeBuffer::Side* side : sides()) {
            ++side->open;
            ++side->ever_opened;
        }
        descriptors_.notify();
    }
    ~PipeEnd() override {
        for (PipeBuffer::Side* side : sides()) {
            --side->open;
        }
        descriptors_.notify();
    }

    unsigned readiness() const override {
        unsigned ready = 0;
        if (access != O_WRONLY) {
            const bool has_hung_up =
                pipe_->writers.open == 0 && pipe_->writers.ever_opened > writers_gone_;
            ready |= (pipe_->bytes.empty() ? 0U : POLLIN) | (has_hung_up ? POLLHUP : 0U);
        }
        if (access != O_RDONLY) {
            ready |= (pipe_->room() >= PIPE_BUF ? POLLOUT : 0U) |
                     (pipe_->readers.open == 0 ? POLLERR : 0U);
        }
        return ready;
    }
    std::uint64_t arrivals() const override { return pipe_->writes; }
    sim::Problem explain_wait() const override {
        return {.id = (readiness() & POLLOUT) == 0 && access != O_RDONLY ? "stuck-on-full-pipe"
                                                                         : "stuck-on-pipe"};
    }
    mode_t type() const override { return S_IFIFO; }

    Bytes read(Thread& thread, std::size_t size) override {
        if (size > 0 && pipe_->writers.open > 0) {
            await(thread, POLLIN);
        }
        Bytes& held = pipe_->bytes;
        const auto end = held.begin() + static_cast<std::ptrdiff_t>(std::min(size, held.size()));
        Bytes taken(held.begin(), end);
        held.erase(held.begin(), end);
        descriptors_.notify();
        return taken;
    }

    Reply write(Thread& thread, ByteView bytes) override {
        // A short write is never split, so that several writers' lines do not mix.
        const std::size_t least = bytes.size() <= PIPE_BUF ? bytes.size() : 1;
        return Reply::of(write_in_parts(bytes, [&](ByteView rest) {
            if (pipe_->room() < least) {
                await(thread, POLLOUT);
            }
            if (pipe_->readers.open == 0) {
                thread.raise(SIGPIPE);
                throw CallFailed{EPIPE};
            }
            const ByteView part = rest.first(std::min(rest.size(), pipe_->room()));
            pipe_->bytes.insert(pipe_->bytes.end(), part.begin(), part.end());
            ++pipe_->writes;
            descriptors_.notify();
            return part.size();
        }));
    }

    Reply ioctl(Thread& thread, unsigned long request, Address argument) override {
        if (request != FIONREAD) {
            return Reply::error(ENOTTY);
        }
        thread.memory().store(argument, static_cast<int>(pipe_->bytes.size()));
        return Reply::of(0);
    }

    PipeBuffer& pipe() const { return *pipe_; }

private:
    std::vector<PipeBuffer::Side*> sides() const {
        if (access == O_RDWR) {
            return {&pipe_->readers, &pipe_->writers};
        }
        return {access == O_RDONLY ? &pipe_->readers : &pipe_->writers};
    }

    Descriptors& descriptors_;
    std::shared_ptr<PipeBuffer> pipe_;
    /// Those that left before this was opened have not hung up on it.
    std::uint64_t writers_gone_;
};

Reply make_pipe(const SystemCall& call) {
    const int flags = call.number == SYS_pipe2 ? call.argument<int>(1) : 0;
    if ((flags & ~(O_CLOEXEC | O_NONBLOCK)) != 0) {
        return Reply::error(EINVAL);
    }
    Descriptors& descriptors = call.thread.machine().descriptors();
    const auto pipe = std::make_shared<PipeBuffer>();
    const auto reader = std::make_shared<PipeEnd>(descriptors, pipe, O_RDONLY);
    const auto writer = std::make_shared<PipeEnd>(descriptors, pipe, O_WRONLY);
    return install_pair(call.thread, {reader, writer}, flags, call.argument<Address>(0));
}

} // namespace

std::shared_ptr<File> make_output(std::function<void(std::string_view)> take) {
    return std::make_shared<OutputStream>(std::move(take));
}

Reply install_pair(Thread& thread, const std::array<std::shared_ptr<File>, 2>& files, int flags,
                   Address numbers) {
    // A bad address must fail before there is anything to take back.
    thread.memory().store(numbers, thread.memory().load<std::array<int, 2>>(numbers));
    Descriptors& descriptors = thread.machine().descriptors();
    thread.memory().store(numbers, std::array{descriptors.install(thread, files[0], flags),
                                              descriptors.install(thread, files[1], flags)});
    return Reply::of(0);
}

std::shared_ptr<File> open_named_pipe(Thread& thread, Descriptors::Inode inode, int flags) {
    Descriptors& descriptors = thread.machine().descriptors();
    const auto pipe = descriptors.fifos[inode].expired()
                          ? std::make_shared<PipeBuffer>()
                          : std::static_pointer_cast<PipeBuffer>(descriptors.fifos[inode].lock());
    descriptors.fifos[inode] = pipe;
    const int mode = flags & O_ACCMODE;
    const bool blocks = (flags & O_NONBLOCK) == 0;
    const PipeBuffer::Side& other = mode == O_WRONLY ? pipe->readers : pipe->writers;
    if (mode == O_WRONLY && !blocks && other.open == 0) {
        throw CallFailed{ENXIO};
    }
    const auto end = std::make_shared<PipeEnd>(descriptors, pipe, mode);
    if (blocks && other.open == 0) {
        const std::uint64_t before = other.ever_opened;
        descriptors.wait(
            thread, [&] { return other.ever_opened != before; }, forever,
            [] { return sim::Problem{.id = "stuck-opening-pipe"}; });
    }
    return end;
}

Reply pipe_capacity(File& file, std::optional<std::size_t> wanted) {
    const auto* end = dynamic_cast<PipeEnd*>(&file);
    if (end == nullptr) {
        return Reply::error(EBADF);
    }
    PipeBuffer& pipe = end->pipe();
    if (wanted) {
        if (*wanted > PipeBuffer::largest) {
            return Reply::error(EPERM);
        }
        const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(*wanted, PIPE_BUF));
        if (capacity < pipe.bytes.size()) {
            return Reply::error(EBUSY);
        }
        pipe.capacity = capacity;
    }
    return Reply::of(pipe.capacity);
}

void serve_pipes(SystemCalls& calls) {
    calls.serve({SYS_pipe, SYS_pipe2}, make_pipe);
}

} // namespace rdmalab::guest
