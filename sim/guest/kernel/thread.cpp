#include "sim/guest/kernel/thread.hpp"

#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/kernel/kernel.hpp"
#include "sim/guest/kernel/loop.hpp"
#include "sim/guest/kernel/status.hpp"

#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace rdmalab::guest {
namespace {

int restart_of(long number) {
    switch (number) {
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_pause: return restart_if_unhandled;
    case SYS_sched_yield: return restart_always;
    default: return number >= number_of(shim::Request::Hello) ? restart_always : restart_if_asked;
    }
}

bool is_restart(Reply reply) {
    return reply.value && *reply.value <= -restart_if_asked &&
           *reply.value >= -restart_if_unhandled;
}

} // namespace

Thread::Thread(Process& process, pid_t real_tid)
    : process_(process), real_tid_(real_tid), task_(kernel().scheduler().spawn([this] { live(); })),
      last_call_(now()) {}

Thread::Thread(Process& process, std::function<int(int)> take_descriptor)
    : process_(process), real_tid_(process.real_pid()), task_(0),
      take_descriptor_(std::move(take_descriptor)) {}

Thread::~Thread() = default;

void Thread::live() {
    std::exception_ptr failure;
    try {
        while (!has_ended_) {
            await_call();
            if (next_) {
                serve_call();
            }
        }
    } catch (const sim::Scheduler::Unwind&) { // NOLINT(bugprone-empty-catch): it was killed.
    } catch (...) {
        failure = std::current_exception();
    }
    if (!has_ended_) {
        kernel().send_signal(process_, SIGKILL);
    }
    kernel().forget(*this);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void Thread::end() {
    has_ended_ = true;
    call_ = next_ = std::nullopt;
    release();
    kernel().remove(*this);
    kernel().scheduler().kill(task_);
}

void Thread::receive(const Notice& notice) {
    if (std::exchange(is_kicked_, false) && call_) {
        if (notice.number == call_->number && notice.arguments == call_->arguments) {
            call_ = notice;
            return;
        }
        // A signal's handler has run meanwhile, and the call will be made anew.
        call_.reset();
        set_interrupted(true);
    }
    next_ = notice;
    // One that has never had a reply has not moved the clock, though its parent may be doing so.
    ahead_ = has_run_ ? Time(kernel().clock().now) : Time{};
}

void Thread::serve_call() {
    call_ = std::exchange(next_, std::nullopt);
    if (call_->number != SYS_futex) {
        destroyed_.reset();
    }
    kernel().settle();
    catch_up();
    if (call_ && call_->number != number_of(shim::Request::Yield)) {
        charge_call();
        be_late();
        const Time start = now();
        // A signal that has come by now is handled before the call.
        const Reply reply = is_interrupted_ ? Reply::error(restart_always) : dispatch();
        free_calls_ = now() == start ? free_calls_ + 1 : 0;
        if (call_ && reply.value) {
            be_late();
        }
        if (call_ && process_.launch.hold && !process_.is_loading) {
            kernel().await_debugger(*this);
        }
        last_call_ = now();
        answer(reply);
    } else {
        answer(Reply::of(0));
    }
}

void Thread::catch_up() {
    // The program can write what it likes there.
    const Duration lead = std::clamp<Time>(std::exchange(ahead_, {}), now(), now() + 1s) - now();
    if (lead > Duration{}) {
        process_.model().count_cpu_time(lead);
        wait_firmly({}, lead, "guest-stuck-running");
    }
}

/// Calls take no time, but for long runs of them, which would otherwise stop the clock for good.
void Thread::charge_call() {
    constexpr std::uint64_t free_of_charge = 32;
    constexpr std::uint64_t calls_per_doubling = 4096;
    constexpr std::uint64_t most_doublings = 7;
    if (free_calls_ > free_of_charge) {
        const Duration cost =
            1us * (1 << std::min(free_calls_ / calls_per_doubling, most_doublings));
        process_.model().count_cpu_time(cost);
        wait_firmly({}, cost, "guest-stuck-running");
    }
}

void Thread::be_late() {
    // A loop that only polls has no race to lose, and would never back off.
    const Duration late = process_.model().is_idling() ? Duration{} : kernel().draw_lateness();
    if (late > Duration{}) {
        wait_firmly({}, late, "guest-stuck-running");
    }
    if (process_.is_stopped) {
        wait_firmly([&] { return !process_.is_stopped; }, forever, "guest-stuck-stopped");
    }
}

Reply Thread::dispatch() {
    const auto& all = kernel().calls().handlers();
    const auto handlers = call_ ? all.find(call_->number) : all.end();
    if (handlers == all.end()) {
        return Reply::error(ENOSYS);
    }
    const SystemCall call{*this, call_->number, call_->arguments};
    try {
        for (const auto& handler : handlers->second) {
            if (const Reply reply = handler(call); reply.value || !call_) {
                return reply;
            }
        }
        return Reply::pass();
    } catch (const CallFailed& failed) {
        return Reply::error(failed.error);
    } catch (const Interrupted&) {
        // Only Linux can handle a signal under another mask, and it will now do so at once.
        return mask_ ? Reply::pass() : Reply::error(restart_of(call.number));
    }
}

void Thread::answer(Reply reply) {
    const bool was_kicked = is_kicked_;
    if (was_kicked) {
        await_call();
    }
    // Linux acts on signals only in a thread that it has marked, and for one that was sent to the
    // process it may have chosen another. A tracer can mark this one.
    std::optional<Tracer> marker;
    if (call_ && is_interrupted_ && (process_.threads.size() > 1 || was_kicked)) {
        if (marker.emplace(*this)) {
            marker->interrupt();
        }
        const auto status = settled_status();
        if (!*marker && is_restart(reply) && status &&
            (status->own_pending & ~status->blocked) == 0) {
            reply = Reply::error(EINTR);
        }
    }
    mask_.reset();
    set_interrupted(false);
    if (call_) {
        send(reply);
        call_.reset();
    }
    if (marker && *marker) {
        marker->await_stop();
    }
}

void Thread::set_clock() {
    // The longer it only reads clocks, the further it may go by itself.
    constexpr std::int64_t lead_share = 64;
    const Duration lead = std::clamp<Duration>((now() - last_call_) / lead_share, 250ns, 1ms);
    kernel().clock() = {now().count(), (now() + lead).count()};
    has_run_ = true;
}

void Thread::send(Reply reply) {
    set_clock();
    seccomp_notif_resp response{};
    response.id = call_->id;
    response.val = reply.value.value_or(0);
    response.flags = reply.value ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    TEMP_FAILURE_RETRY(
        ::ioctl(process_.launch.listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response));
}

void Thread::proceed() {
    if (is_kicked_) {
        await_call();
    }
    if (call_) {
        send(Reply::pass());
        call_.reset();
    }
}

void Thread::kick() {
    if (!is_parked()) {
        return;
    }
    settled_status();
    seccomp_notif_resp response{};
    response.id = next_ ? next_->id : call_->id;
    response.error = -restart_always;
    is_kicked_ = !next_;
    next_.reset();
    TEMP_FAILURE_RETRY(
        ::ioctl(process_.launch.listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response));
}

std::optional<TaskStatus> Thread::settled_status() const {
    // Older kernels lose a reply that comes while a signal has the thread awake.
    for (;; std::this_thread::yield()) {
        auto status = status_of(real_tid_);
        if (!status || (status->pending() & signal_bit(SIGKILL)) != 0) {
            return std::nullopt;
        }
        if (!is_parked()) {
            return status;
        }
        std::uint64_t id = next_ ? next_->id : call_->id;
        if (::ioctl(process_.launch.listener.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &id) != 0 &&
            errno == ENOENT) {
            return std::nullopt;
        }
        if (status->state != 'R') {
            return status;
        }
    }
}

std::uint64_t Thread::offer_signals(std::uint64_t pending, std::uint64_t blocked) {
    const std::uint64_t taken = pending & ~mask_.value_or(blocked);
    if (taken != 0 && (call_ || next_ || is_held())) {
        set_interrupted(true);
    }
    return taken;
}

void Thread::set_interrupted(bool is_interrupted) {
    if (is_interrupted != std::exchange(is_interrupted_, is_interrupted) && !has_ended_) {
        kernel().scheduler().set_interrupted(task_, is_interrupted);
    }
}

bool Thread::wait(const std::function<bool()>& ready, Duration timeout,
                  const std::function<sim::Problem()>& stuck) {
    return process_.model().wait(ready, timeout, stuck);
}

void Thread::wait_firmly(const std::function<bool()>& ready, Duration timeout,
                         std::string_view stuck) {
    process_.model().wait([&] { return ready && ready(); }, timeout,
                          [&] { return sim::Problem{.id = stuck}; }, /*is_brief=*/true);
}

void Thread::spend(trace::CpuWork work, Duration duration) {
    process_.model().spend(work, duration);
}

void Thread::raise(int signal) {
    kernel().send_signal(process_, signal, real_tid_);
}

void Thread::use_signal_mask(std::uint64_t mask) {
    mask_ = mask;
    offer_signals(pending_signals(), mask);
}

std::uint64_t Thread::pending_signals() const {
    return status_of(real_tid_).value_or(TaskStatus{}).pending();
}

int Thread::give_descriptor(int ours, bool close_on_exec) {
    if (take_descriptor_) {
        return take_descriptor_(ours);
    }
    if (is_kicked_) {
        await_call();
    }
    if (!call_) {
        throw CallFailed{EINTR};
    }
    seccomp_notif_addfd addition{};
    addition.id = call_->id;
    addition.srcfd = static_cast<std::uint32_t>(ours);
    addition.newfd_flags = close_on_exec ? O_CLOEXEC : 0;
    return checked(static_cast<int>(TEMP_FAILURE_RETRY(
        ::ioctl(process_.launch.listener.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &addition))));
}

bool Thread::awaits_acknowledgement(Address futex) const {
    // librdmacm's id has its condition variable the furthest in.
    constexpr std::uint64_t furthest = 576;
    return destroyed_ && futex.value - destroyed_->value < furthest;
}

Reply Thread::refuse(int error, sim::Problem problem) {
    report(std::move(problem));
    return Reply::error(error);
}

void Thread::fail(int error, sim::Problem problem) {
    report(std::move(problem));
    throw CallFailed{error};
}

void Thread::report(sim::Problem problem) {
    process_.model().site().refuse(Errno::Invalid, std::move(problem));
}

std::optional<user_regs_struct> Thread::registers() {
    if (is_held()) {
        return tracer_->registers();
    }
    if (const auto status = settled_status();
        !status || !call_ || is_kicked_ || (status->pending() & ~status->blocked) != 0) {
        return std::nullopt;
    }
    std::optional<user_regs_struct> values;
    if (Tracer tracer(*this); tracer) {
        tracer.interrupt();
        kick();
        if (tracer.await_stop() != Tracer::Stop::Gone) {
            values = tracer.registers();
        }
    }
    // Its end, if that has come, is for its own fiber to find.
    while (is_kicked_ && status_of(real_tid_)) {
        kernel().pump(process_, 10ms, /*buries=*/false);
    }
    return values;
}

} // namespace rdmalab::guest
