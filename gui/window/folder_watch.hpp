#pragma once

#include "core/base/descriptor.hpp"

#include <atomic>
#include <filesystem>
#include <functional>
#include <thread>

namespace rdmalab::gui {

/// Notices that a file in a folder has been saved, in place or by renaming another, and sleeps
/// until then.
class FolderWatch {
public:
    /// Another thread calls `wake` after each save. If the system refuses to watch, that is told
    /// on standard error.
    FolderWatch(const std::filesystem::path& folder, std::function<void()> wake);
    FolderWatch(const FolderWatch&) = delete;
    FolderWatch& operator=(const FolderWatch&) = delete;
    ~FolderWatch();

    /// Whether there has been a save since the last call.
    bool take_change() { return changed_.exchange(false); }

private:
    void listen(const std::function<void()>& wake);

    Descriptor events_;
    Descriptor stop_;
    std::atomic<bool> changed_ = false;
    std::thread thread_;
};

} // namespace rdmalab::gui
