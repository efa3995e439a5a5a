#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace rdmalab::gui {

/// Turns Ctrl-C and its like into an orderly end, so that a child process and its files go too.
/// Make it before any other thread, since each must block these signals.
class Interruption {
public:
    Interruption();
    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;
    /// A signal that came is delivered now.
    ~Interruption();

    static bool happened();
    /// The thread calls `wake` when that has happened, so that nobody need look now and then.
    [[nodiscard]] static std::jthread watch(std::function<void()> wake);

private:
    sigset_t before_{};
};

} // namespace rdmalab::gui
