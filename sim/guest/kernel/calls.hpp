#pragma once

#include "sim/guest/machine.hpp"

#include <sys/syscall.h>

namespace rdmalab::guest {

/// Linux's own codes for a call that a signal has interrupted, which it never lets a program see.
inline constexpr int restart_if_asked = 512;
inline constexpr int restart_always = 513;
inline constexpr int restart_if_unhandled = 514;

/// The numbers of calls that are newer than some distributions' headers.
namespace newer_call {
inline constexpr long futex_waitv = 449;
inline constexpr long fchmodat2 = 452;
inline constexpr long futex_wake = 454;
inline constexpr long futex_wait = 455;
inline constexpr long futex_requeue = 456;
inline constexpr long setxattrat = 463;
inline constexpr long removexattrat = 466;
} // namespace newer_call

/// Threads, processes and their ends.
void serve_lives(SystemCalls& calls);
/// `exec`, and the preloading of the shim. It comes before those that serve paths.
void serve_loading(SystemCalls& calls);
void serve_futexes(SystemCalls& calls);
void serve_signals(SystemCalls& calls);
void serve_clocks(SystemCalls& calls);
void serve_signal_timers(SystemCalls& calls);
/// Processors, randomness, and what is refused.
void serve_hardware(SystemCalls& calls);
void add_hardware(Machine& machine);

inline timespec timespec_of(Duration duration) {
    return {duration / 1s, duration % 1s / 1ns};
}

inline timeval timeval_of(Duration duration) {
    return {duration / 1s, duration % 1s / 1us};
}

/// Does nothing for a null address.
template <class T>
void store_if_asked(const SystemCall& call, std::size_t argument, const T& value) {
    if (call.arguments.at(argument) != 0) {
        call.thread.memory().store(call.argument<Address>(argument), value);
    }
}

} // namespace rdmalab::guest
