#include "sim/guest/files/calls.hpp"
#include "sim/guest/files/epoll.hpp"
#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/machine.hpp"

#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>
#include <climits>

namespace rdmalab::guest {
namespace {

/// Linux's fs.nr_open.
constexpr std::size_t most_descriptors = 1U << 20U;

struct Polled {
    Descriptors::Found found;
    unsigned wanted = 0;

    /// Real files are always ready.
    unsigned ready() const {
        constexpr unsigned any = POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM;
        return (found.file ? events_of(*found.file) : found.is_open ? any : POLLNVAL) & wanted;
    }
};

/// The timeout of a call, in whichever form it has one.
class PollTimeout {
public:
    enum class Form : std::uint8_t { Milliseconds, Timeval, Timespec, FixedTimespec };

    PollTimeout(const SystemCall& call, std::size_t index, Form form)
        : thread_(call.thread), form_(form), address_(call.argument<Address>(index)) {
        Duration length = forever;
        if (form == Form::Milliseconds) {
            const int count = call.argument<int>(index);
            length = count < 0 ? forever : std::chrono::milliseconds(count);
        } else if (address_ != Address{}) {
            length = form == Form::Timeval
                         ? duration_of(thread_.memory().load<timeval>(address_))
                         : Thread::duration_of(thread_.memory().load<timespec>(address_));
        }
        deadline_ = deadline_after(thread_.now(), length);
    }

    void wait(const std::function<bool()>& ready,
              const std::function<sim::Problem()>& stuck) const {
        try {
            thread_.machine().descriptors().wait(thread_, ready, left(), stuck);
        } catch (const Interrupted&) {
            tell_what_is_left();
            throw;
        }
        tell_what_is_left();
    }

private:
    Duration left() const {
        return deadline_ == forever ? forever : std::max(deadline_ - thread_.now(), Duration{});
    }

    /// As in Linux, it does no harm if that is read-only.
    void tell_what_is_left() const {
        if (deadline_ != forever && (form_ == Form::Timeval || form_ == Form::Timespec)) {
            timespec rest = timespec_of(left());
            rest.tv_nsec /= form_ == Form::Timeval ? 1000 : 1;
            thread_.memory().write(address_, std::as_bytes(std::span(&rest, 1)));
        }
    }

    Thread& thread_;
    Form form_;
    Address address_;
    Time deadline_{};
};

/// Returns whether that lets a pending signal in.
bool mask_signals(Thread& thread, Address mask, std::uint64_t size) {
    if (mask == Address{}) {
        return false;
    }
    if (size != sizeof(std::uint64_t)) {
        throw CallFailed{EINVAL};
    }
    const auto blocked = thread.memory().load<std::uint64_t>(mask);
    thread.use_signal_mask(blocked);
    return (thread.pending_signals() & ~blocked) != 0;
}

/// Unlike epoll, `poll` and `select` are interrupted even if they were not to wait.
void await_any(const std::vector<Polled>& all, const PollTimeout& timeout, bool has_signal) {
    const auto is_any_ready = [&] {
        return std::ranges::any_of(all, [](const Polled& one) { return one.ready() != 0; });
    };
    if (has_signal && !is_any_ready()) {
        throw Interrupted{};
    }
    timeout.wait(is_any_ready, [&] {
        std::vector<const File*> files;
        for (const Polled& one : all) {
            if (one.found.file) {
                files.push_back(one.found.file.get());
            }
        }
        return explain_any(files);
    });
}

Reply poll_files(const SystemCall& call) {
    Thread& thread = call.thread;
    const bool is_plain = call.number == SYS_poll;
    const PollTimeout timeout(
        call, 2, is_plain ? PollTimeout::Form::Milliseconds : PollTimeout::Form::Timespec);
    if (call.argument<unsigned>(1) > most_descriptors) {
        return Reply::error(EINVAL);
    }
    std::vector<pollfd> asked(call.argument<unsigned>(1));
    const auto bytes = std::as_writable_bytes(std::span(asked));
    if (!asked.empty() && !thread.memory().read(call.argument<Address>(0), bytes)) {
        return Reply::error(EFAULT);
    }
    std::vector<Polled> all;
    for (const pollfd& one : asked) {
        const unsigned wanted = static_cast<unsigned short>(one.events) | always_told | POLLNVAL;
        all.push_back(
            {thread.machine().descriptors().look_up(thread, one.fd), one.fd < 0 ? 0 : wanted});
    }
    await_any(all, timeout,
              !is_plain && mask_signals(thread, call.argument<Address>(3), call.arguments[4]));
    int count = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
        asked[index].revents = static_cast<short>(all[index].ready());
        count += asked[index].revents != 0 ? 1 : 0;
    }
    Buffers(thread.memory(), call.argument<Address>(0), bytes.size()).scatter(bytes);
    return Reply::of(count);
}

Reply select_files(const SystemCall& call) {
    constexpr std::array<unsigned, 3> events_of_set{POLLIN | always_told, POLLOUT | POLLERR,
                                                    POLLPRI};
    Thread& thread = call.thread;
    const bool is_plain = call.number == SYS_select;
    const PollTimeout timeout(call, 4,
                              is_plain ? PollTimeout::Form::Timeval : PollTimeout::Form::Timespec);
    if (call.argument<int>(0) < 0) {
        return Reply::error(EINVAL);
    }
    // Some pass the limit on open files, with sets of the usual size. Linux reads no further than
    // the process's table of descriptors goes.
    std::size_t count = std::min<std::size_t>(call.argument<unsigned>(0), most_descriptors);
    if (count > FD_SETSIZE) {
        count = std::min<std::size_t>(
            count, real_field(fmt::format("/proc/{}/status", thread.real_tid()), "FDSize:"));
    }
    const auto buffer = [&](std::size_t set) {
        const auto address = call.argument<Address>(set + 1);
        return Buffers(thread.memory(), address, address == Address{} ? 0 : (count + 63) / 64 * 8);
    };
    const auto bit = [](std::size_t number) { return std::byte{1} << (number % 8); };
    std::array<Bytes, 3> sets;
    std::vector<Polled> all;
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (std::size_t set = 0; set < sets.size(); ++set) {
        sets.at(set) = buffer(set).gather();
        for (std::size_t number = 0; number < count && !sets.at(set).empty(); ++number) {
            if ((sets.at(set)[number / 8] & bit(number)) != std::byte{}) {
                all.push_back(
                    {thread.machine().descriptors().look_up(thread, static_cast<int>(number)),
                     events_of_set.at(set)});
                places.emplace_back(set, number);
                if (!all.back().found.is_open) {
                    return Reply::error(EBADF);
                }
            }
        }
        std::ranges::fill(sets.at(set), std::byte{});
    }
    bool has_signal = false;
    if (const auto mask = call.argument<Address>(5); !is_plain && mask != Address{}) {
        const auto [address, size] = thread.memory().load<std::array<std::uint64_t, 2>>(mask);
        has_signal = mask_signals(thread, {address}, size);
    }
    await_any(all, timeout, has_signal);
    int ready = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (all[index].ready() != 0) {
            const auto [set, number] = places[index];
            sets.at(set)[number / 8] |= bit(number);
            ++ready;
        }
    }
    for (std::size_t set = 0; set < sets.size(); ++set) {
        buffer(set).scatter(sets.at(set));
    }
    return Reply::of(ready);
}

Reply make_epoll(const SystemCall& call) {
    const int given = call.argument<int>(0);
    const bool has_flags = call.number == SYS_epoll_create1;
    if (has_flags ? (given & ~O_CLOEXEC) != 0 : given <= 0) {
        return Reply::error(EINVAL);
    }
    return Reply::of(call.thread.machine().descriptors().install(
        call.thread, std::make_shared<Epoll>(), has_flags ? given : 0));
}

Reply control_epoll(const SystemCall& call) {
    Descriptors& descriptors = call.thread.machine().descriptors();
    const auto epoll = descriptors.find_as<Epoll>(call.thread, call.argument<int>(0));
    if (!epoll) {
        return Reply::pass();
    }
    const int operation = call.argument<int>(1);
    const auto event = operation == EPOLL_CTL_DEL
                           ? epoll_event{}
                           : call.thread.memory().load<epoll_event>(call.argument<Address>(3));
    const auto found = descriptors.look_up(call.thread, call.argument<int>(2));
    if (!found.file || found.file == epoll) {
        return Reply::error(found.file ? EINVAL : found.is_open ? EPERM : EBADF);
    }
    descriptors.notify();
    return Reply::error(epoll->control(operation, call.argument<int>(2), found.file, event));
}

Reply await_epoll(const SystemCall& call) {
    Thread& thread = call.thread;
    const auto epoll = thread.machine().descriptors().find_as<Epoll>(thread, call.argument<int>(0));
    if (!epoll || call.argument<int>(2) <= 0) {
        return epoll ? Reply::error(EINVAL) : Reply::pass();
    }
    const PollTimeout timeout(call, 3,
                              call.number == SYS_epoll_pwait2 ? PollTimeout::Form::FixedTimespec
                                                              : PollTimeout::Form::Milliseconds);
    if (call.number != SYS_epoll_wait) {
        mask_signals(thread, call.argument<Address>(4), call.arguments[5]);
    }
    try {
        timeout.wait([&] { return epoll->readiness() != 0; },
                     [&] { return epoll->explain_wait(); });
    } catch (const Interrupted&) {
        // The shim lets in a signal that only the call's mask allows.
        return Reply::error(EINTR);
    }
    const std::vector<epoll_event> events = epoll->take(call.argument<unsigned>(2));
    const ByteView bytes = std::as_bytes(std::span(events));
    Buffers(thread.memory(), call.argument<Address>(1), bytes.size()).scatter(bytes);
    return Reply::of(events.size());
}

} // namespace

void serve_polling(SystemCalls& calls) {
    calls.serve({SYS_poll, SYS_ppoll}, poll_files);
    calls.serve({SYS_select, SYS_pselect6}, select_files);
    calls.serve({SYS_epoll_create, SYS_epoll_create1}, make_epoll);
    calls.serve(SYS_epoll_ctl, control_epoll);
    calls.serve({SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2}, await_epoll);
}

} // namespace rdmalab::guest
