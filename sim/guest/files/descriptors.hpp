#pragma once

#include "sim/guest/files/file.hpp"

#include <list>

namespace rdmalab::guest {

class RealInput;

/// Which of the programs' descriptors stand for which of our files.
///
/// What stands for a file is the reading end of an empty pipe, or an opening of its memfd. Its
/// inode tells which file it is. Its last close shows as an error at the pipe's other end, or as
/// the end of a lock on the memfd.
class Descriptors {
public:
    Descriptors();
    Descriptors(const Descriptors&) = delete;
    Descriptors& operator=(const Descriptors&) = delete;
    ~Descriptors();

    /// Returns the program's new descriptor. `flags` may have O_CLOEXEC and O_NONBLOCK. A file may
    /// be installed more than once.
    int install(Thread& thread, std::shared_ptr<File> file, int flags);
    /// For a new process to inherit. The file lasts at least until this is closed.
    Descriptor stand_in(std::shared_ptr<File> file);

    struct Found {
        bool is_open = false;
        std::shared_ptr<File> file{};
        /// `file` only tells when the real kernel has input, as from a terminal or a signalfd.
        bool is_lent = false;
    };
    Found look_up(Thread& thread, int descriptor);
    /// Null for one that is the real kernel's, or is not open.
    std::shared_ptr<File> find(Thread& thread, int descriptor);
    template <class Kind>
    std::shared_ptr<Kind> find_as(Thread& thread, int descriptor) {
        return std::dynamic_pointer_cast<Kind>(find(thread, descriptor));
    }

    /// Destroys the files that no program holds any more. It is called whenever a thread has
    /// stopped running, and when a process has ended.
    void collect();
    /// Destroys them all.
    void clear();

    /// As Thread::wait, but `notify` also makes it look again.
    bool wait(Thread& thread, const std::function<bool()>& ready, Duration timeout,
              const std::function<sim::Problem()>& stuck);
    /// For files that programs on several machines may share, as pipes.
    void notify();

    /// The present look at files' readiness.
    struct Look {
        Thread* thread = nullptr;
        /// A timer brings this forward, to be looked at again when it expires.
        Time again = forever;
    } look;

    /// Says that programs have a copy of a real pipe, socket or terminal of ours. While the result
    /// is kept, they wait for its input without holding up the others.
    [[nodiscard]] std::shared_ptr<File> lend(int ours);
    /// Copies of those that were lent, on which a thread waits. Input there calls for `notify`.
    std::vector<int> awaited();

    /// A file of the real kernel's.
    using Inode = std::pair<dev_t, ino_t>;
    /// The buffers of the named pipes that are open.
    std::map<Inode, std::weak_ptr<void>> fifos;
    /// The Unix sockets that have names.
    std::map<std::string, std::weak_ptr<File>> bound;

private:
    struct Entry {
        std::shared_ptr<File> file;
        /// The writing end of its pipe. None for a memfd.
        Descriptor pipe;
        Inode inode;
    };
    struct Waiter {
        Process* process;
        const std::function<bool()>* ready;
    };

    /// By the order of their making, which is also the order in which they are destroyed.
    std::map<std::uint64_t, Entry> entries_;
    std::map<Inode, std::uint64_t> by_inode_;
    std::vector<std::uint64_t> mapped_;
    std::uint64_t made_ = 0;
    /// An epoll over the pipes.
    Descriptor closings_;
    std::map<Inode, std::weak_ptr<RealInput>> lent_;
    /// All files without an inode of their own, as signalfds, are on this.
    dev_t anonymous_ = 0;
    /// By their masks.
    std::map<std::uint64_t, std::shared_ptr<File>> signal_files_;
    std::list<Waiter> waiters_;
};

/// Descriptors raises our limit on open files, which a new program is not to inherit.
void restore_file_limit(pid_t program);

/// Where the real kernel shows what a thread's descriptor refers to.
std::string real_path_of(const Thread& thread, int descriptor);

} // namespace rdmalab::guest
