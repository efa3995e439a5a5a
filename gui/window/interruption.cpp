#include "gui/window/interruption.hpp"

#include "core/base/descriptor.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>

namespace rdmalab::gui {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};

sigset_t ending_set() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : ending_signals) {
        sigaddset(&signals, signal);
    }
    return signals;
}

} // namespace

Interruption::Interruption() {
    const sigset_t signals = ending_set();
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
}

Interruption::~Interruption() {
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

bool Interruption::happened() {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(ending_signals,
                               [&](int signal) { return sigismember(&pending, signal) == 1; });
}

std::jthread Interruption::watch(std::function<void()> wake) {
    return std::jthread([tell = std::move(wake)](const std::stop_token& stop) {
        const sigset_t signals = ending_set();
        // The signal is never read, so it stays pending.
        const Descriptor signalled(signalfd(-1, &signals, SFD_CLOEXEC));
        const Descriptor stopped(eventfd(0, EFD_CLOEXEC));
        std::array sources{pollfd{signalled.get(), POLLIN, 0}, pollfd{stopped.get(), POLLIN, 0}};
        const std::stop_callback on_stop(stop, [&] { eventfd_write(stopped.get(), 1); });
        while (!happened() && !stop.stop_requested()) {
            poll(sources.data(), sources.size(), -1);
        }
        tell();
    });
}

} // namespace rdmalab::gui
