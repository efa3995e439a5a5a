#include "gui/window/folder_watch.hpp"

#include "core/base/notices.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rdmalab::gui {

FolderWatch::FolderWatch(const std::filesystem::path& folder, std::function<void()> wake)
    : events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), stop_(eventfd(0, EFD_CLOEXEC)) {
    if (!events_ || !stop_ ||
        inotify_add_watch(events_.get(), folder.c_str(), IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE) <
            0) {
        const std::string reason = std::generic_category().message(errno);
        give_notice("the lesson will not reload when it is saved: " + reason);
        return;
    }
    thread_ = std::thread([this, tell = std::move(wake)] { listen(tell); });
}

FolderWatch::~FolderWatch() {
    if (thread_.joinable()) {
        eventfd_write(stop_.get(), 1);
        thread_.join();
    }
}

void FolderWatch::listen(const std::function<void()>& wake) {
    // One save is several events, and between them a file may be missing.
    constexpr int quiet_milliseconds = 100;
    std::array sources{pollfd{events_.get(), POLLIN, 0}, pollfd{stop_.get(), POLLIN, 0}};
    std::array<char, 4096> events{};
    bool stirred = false;
    while (sources[1].revents == 0) {
        if (poll(sources.data(), sources.size(), stirred ? quiet_milliseconds : -1) == 0) {
            stirred = false;
            changed_ = true;
            wake();
        } else if (read(events_.get(), events.data(), events.size()) > 0) {
            stirred = true;
        }
    }
}

} // namespace rdmalab::gui
