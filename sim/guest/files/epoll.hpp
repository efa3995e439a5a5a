#pragma once

#include "sim/guest/files/file.hpp"

#include <sys/epoll.h>

#include <list>
#include <set>

namespace rdmalab::guest {

/// Whether they were asked for or not.
inline constexpr unsigned always_told = POLLERR | POLLHUP;

/// Its readiness, with the other names that poll(2) has for the same conditions.
unsigned events_of(const File& file);
/// The most telling of the reasons to wait on these files.
sim::Problem explain_any(const std::vector<const File*>& files);

/// An epoll over files of ours.
class Epoll final : public File {
public:
    unsigned readiness() const override;
    std::uint64_t arrivals() const override;
    sim::Problem explain_wait() const override { return explain_any(files()); }
    mode_t type() const override { return 0; }

    /// As `epoll_ctl`. It returns an errno.
    int control(int operation, int number, const std::shared_ptr<File>& file, epoll_event event);
    /// Those that are told go to the back, so that a short buffer starves none.
    std::vector<epoll_event> take(std::size_t most);

private:
    struct Interest {
        int number = 0;
        std::weak_ptr<File> file;
        unsigned wanted = 0;
        std::uint64_t data = 0;
        /// How things stood when it was last told.
        unsigned told = 0;
        std::uint64_t arrivals = 0;
        Lulls lulls{};

        unsigned due() const;
        void note_told(unsigned ready);
    };

    std::vector<const File*> files() const;
    /// How many levels of epolls it is in.
    int levels_above() const;
    /// Whether it can be added to `outer` with no loop, and with at most `levels` below itself.
    bool fits_in(const Epoll& outer, int levels) const;

    std::list<Interest> interests_;
    /// Those that it was ever added to.
    std::set<std::weak_ptr<File>, std::owner_less<>> outers_;
};

} // namespace rdmalab::guest
