#include "sim/guest/files/descriptors.hpp"

#include "sim/guest/files/calls.hpp"
#include "sim/guest/machine.hpp"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace rdmalab::guest {
namespace {

Descriptors::Inode inode_of(int ours) {
    struct stat status{};
    checked(::fstat(ours, &status));
    return {status.st_dev, status.st_ino};
}

/// A byte that no program has a reason to lock.
struct flock far_byte(short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = 1LL << 60, .l_len = 1, .l_pid = 0};
}

/// The lock belongs to the opening, and so lasts while any descriptor or mapping of that does.
Descriptor open_locked(int memory) {
    Descriptor opened(
        checked(::open(fmt::format("/proc/self/fd/{}", memory).c_str(), O_RDWR | O_CLOEXEC)));
    struct flock lock = far_byte(F_RDLCK);
    checked(::fcntl(opened.get(), F_OFD_SETLK, &lock));
    return opened;
}

bool is_still_locked(int memory) {
    struct flock lock = far_byte(F_WRLCK);
    return ::fcntl(memory, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/// As it was before we first raised it.
const rlimit& given_file_limit() {
    static const rlimit given = [] {
        rlimit limit{};
        ::getrlimit(RLIMIT_NOFILE, &limit);
        return limit;
    }();
    return given;
}

/// A signalfd is the real kernel's, since only a thread can take its own signals.
class RealSignals final : public File {
public:
    RealSignals(const Descriptors& descriptors, std::uint64_t mask)
        : descriptors_(descriptors), mask_(mask) {}

    unsigned readiness() const override {
        return (descriptors_.look.thread->pending_signals() & mask_) != 0 ? POLLIN : 0;
    }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-signalfd"}; }
    mode_t type() const override { return 0; }
    Reply read_into(Thread& thread, Address /*address*/, std::size_t /*size*/) override {
        await(thread, POLLIN);
        return Reply::pass();
    }

private:
    const Descriptors& descriptors_;
    std::uint64_t mask_;
};

} // namespace

/// The real kernel does the reading, once it would not block.
class RealInput final : public File {
public:
    explicit RealInput(int ours) : copy(checked(::fcntl(ours, F_DUPFD_CLOEXEC, 0))) {}

    unsigned readiness() const override {
        pollfd asked{.fd = copy.get(), .events = POLLIN, .revents = 0};
        ::poll(&asked, 1, 0);
        was_asked = true;
        // A write passes to the real kernel, however long that takes.
        return static_cast<unsigned>(asked.revents) | POLLOUT;
    }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-input"}; }
    mode_t type() const override { return S_IFCHR; }
    Reply read_into(Thread& thread, Address /*address*/, std::size_t /*size*/) override {
        is_nonblocking = (::fcntl(copy.get(), F_GETFL) & O_NONBLOCK) != 0;
        await(thread, POLLIN);
        return Reply::pass();
    }

    Descriptor copy;
    mutable bool was_asked = false;
};

Descriptors::Descriptors() : closings_(::epoll_create1(EPOLL_CLOEXEC)) {
    if (!closings_) {
        throw MissingFacility("no more files can be opened; raise the limit with 'ulimit -n'");
    }
    // We hold a descriptor for each file of every program, and the usual limit is for one program.
    constexpr rlim_t wanted = 16384;
    if (rlimit limit = given_file_limit(); limit.rlim_cur < wanted) {
        limit.rlim_cur = std::min(wanted, limit.rlim_max);
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
    anonymous_ = inode_of(closings_.get()).first;
}

Descriptors::~Descriptors() {
    clear();
}

Descriptor Descriptors::stand_in(std::shared_ptr<File> file) {
    const std::uint64_t number = ++made_;
    if (file->inode == 0) {
        file->inode = number;
    }
    Descriptor theirs;
    Descriptor ours;
    if (const auto memory = file->mapped_memory()) {
        theirs = open_locked(*memory);
    } else {
        // Should a call that we do not answer reach it, that must not block.
        std::array<int, 2> ends{};
        checked(::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK));
        theirs = Descriptor(ends[0]);
        ours = Descriptor(ends[1]);
        epoll_event closing{.events = EPOLLONESHOT, .data = {.u64 = number}};
        checked(::epoll_ctl(closings_.get(), EPOLL_CTL_ADD, ours.get(), &closing));
    }
    const Inode inode = inode_of(theirs.get());
    if (by_inode_.try_emplace(inode, number).second) {
        if (!ours) {
            mapped_.push_back(number);
        }
        entries_.emplace(number, Entry{std::move(file), std::move(ours), inode});
    }
    return theirs;
}

int Descriptors::install(Thread& thread, std::shared_ptr<File> file, int flags) {
    if ((flags & O_NONBLOCK) != 0) {
        file->is_nonblocking = true;
    }
    return thread.give_descriptor(stand_in(std::move(file)).get(), (flags & O_CLOEXEC) != 0);
}

Descriptors::Found Descriptors::look_up(Thread& thread, int descriptor) {
    struct stat status{};
    if (descriptor < 0 || ::stat(real_path_of(thread, descriptor).c_str(), &status) != 0) {
        return {};
    }
    const Inode inode{status.st_dev, status.st_ino};
    if (const auto ours = by_inode_.find(inode); ours != by_inode_.end()) {
        const std::shared_ptr<File>& file = entries_.at(ours->second).file;
        file->note_lulls();
        return {.is_open = true, .file = file};
    }
    if (const auto lent = lent_.find(inode); lent != lent_.end()) {
        return {.is_open = true, .file = lent->second.lock(), .is_lent = true};
    }
    if (status.st_dev == anonymous_) {
        const std::string about = fmt::format("/proc/{}/fdinfo/{}", thread.real_tid(), descriptor);
        if (const std::uint64_t mask = real_field(about, "sigmask:", 16); mask != 0) {
            std::shared_ptr<File>& file = signal_files_[mask];
            if (!file) {
                file = std::make_shared<RealSignals>(*this, mask);
            }
            file->is_nonblocking = (real_field(about, "flags:") & O_NONBLOCK) != 0;
            file->note_lulls();
            return {.is_open = true, .file = file, .is_lent = true};
        }
    }
    return {.is_open = true};
}

std::shared_ptr<File> Descriptors::find(Thread& thread, int descriptor) {
    Found found = look_up(thread, descriptor);
    return found.is_lent ? nullptr : std::move(found.file);
}

void Descriptors::collect() {
    std::vector<std::uint64_t> closed;
    std::array<epoll_event, 16> events{};
    for (auto count = std::ssize(events); count == std::ssize(events);) {
        count = ::epoll_wait(closings_.get(), events.data(), static_cast<int>(events.size()), 0);
        for (std::ptrdiff_t index = 0; index < count; ++index) {
            const std::uint64_t number = events.at(static_cast<std::size_t>(index)).data.u64;
            closed.push_back(number);
        }
    }
    std::erase_if(mapped_, [&](std::uint64_t number) {
        if (is_still_locked(entries_.at(number).file->mapped_memory().value_or(-1))) {
            return false;
        }
        closed.push_back(number);
        return true;
    });
    std::ranges::sort(closed);
    for (const std::uint64_t number : closed) {
        if (const auto entry = entries_.extract(number)) {
            by_inode_.erase(entry.mapped().inode);
        }
    }
}

void Descriptors::clear() {
    by_inode_.clear();
    mapped_.clear();
    while (!entries_.empty()) {
        entries_.extract(entries_.begin());
    }
}

bool Descriptors::wait(Thread& thread, const std::function<bool()>& ready, Duration timeout,
                       const std::function<sim::Problem()>& stuck) {
    const std::function looks_ready = [&] {
        look = {.thread = &thread};
        return ready();
    };
    const auto entry = waiters_.insert(waiters_.end(), {&thread.process(), &looks_ready});
    const auto leave = [&](Descriptors* self) { self->waiters_.erase(entry); };
    const std::unique_ptr<Descriptors, decltype(leave)> waiting(this, leave);
    const Time deadline = deadline_after(thread.now(), timeout);
    while (!looks_ready()) {
        if (thread.now() >= deadline) {
            return false;
        }
        const Time again = look.again;
        const Time until = std::min(again, deadline);
        thread.wait([&] { return looks_ready() || look.again != again; },
                    until == forever ? forever : until - thread.now(), stuck);
    }
    return true;
}

void Descriptors::notify() {
    for (const Waiter& waiter : waiters_) {
        waiter.process->model().owner().changed.notify();
    }
}

std::shared_ptr<File> Descriptors::lend(int ours) {
    std::erase_if(lent_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<RealInput>& known = lent_[inode_of(ours)];
    const auto input = known.expired() ? std::make_shared<RealInput>(ours) : known.lock();
    known = input;
    return input;
}

std::vector<int> Descriptors::awaited() {
    std::vector<int> found;
    for (const auto& [inode, lent] : lent_) {
        if (const auto input = lent.lock()) {
            input->was_asked = false;
            for (const Waiter& waiter : waiters_) {
                (*waiter.ready)();
            }
            if (input->was_asked) {
                found.push_back(input->copy.get());
            }
        }
    }
    return found;
}

void restore_file_limit(pid_t program) {
    ::prlimit(program, RLIMIT_NOFILE, &given_file_limit(), nullptr);
}

std::string real_path_of(const Thread& thread, int descriptor) {
    return descriptor == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread.real_tid())
                                  : fmt::format("/proc/{}/fd/{}", thread.real_tid(), descriptor);
}

} // namespace rdmalab::guest
