// What a thread's fiber does while the thread itself runs, and makes no call.

#include "sim/guest/kernel/kernel.hpp"
#include "sim/guest/kernel/loop.hpp"
#include "sim/guest/kernel/status.hpp"

#include <sched.h>

namespace rdmalab::guest {
namespace {

/// Computing takes no simulated time, until it has gone on for this long with no call.
constexpr Duration longest_free_computation = 300ms;
/// In real time, between looks at a thread.
constexpr Duration first_patience = 4ms;
constexpr Duration patience_with_spinner = 10us;
constexpr Duration longest_patience = 32ms;
/// In simulated time, between looks at one that is out of our hands.
constexpr Duration first_nap = 100us;
constexpr Duration longest_nap = 1s;

/// Linux tells the parent once every thread has stopped, which a parked one cannot do.
void spread_suspension(Process& process) {
    for (Thread* thread : process.threads) {
        thread->kick();
    }
    if (process.parent != nullptr) {
        process.kernel().check_signals_later(*process.parent);
    }
}

} // namespace

void Thread::await_call() {
    const auto renewed = [&] {
        return has_spun_ || is_kicked_ ? patience_with_spinner : first_patience;
    };
    Duration patience = renewed();
    Duration nap = first_nap;
    std::optional<Duration> cpu_before;
    while (!has_ended_ && !is_parked()) {
        if (kernel().pump(process_, patience)) {
            continue;
        }
        if (kernel().must_stop()) {
            wait_firmly({}, first_nap, "guest-stuck-running");
        } else if (look(nap, cpu_before)) {
            patience = renewed();
        } else {
            patience = std::min(patience * 4, longest_patience);
        }
    }
}

/// Returns whether simulated time has been let pass.
bool Thread::look(Duration& nap, std::optional<Duration>& cpu_before) {
    const auto status = status_of(real_tid_);
    // It may only have been waiting for us.
    if (kernel().pump(process_, {})) {
        return false;
    }
    if (!status) {
        kernel().bury(process_);
        return false;
    }
    const bool is_traced = status->state == 't';
    if (is_traced && kernel().find_thread(status->tracer) == nullptr) {
        kernel().attend();
        return false;
    }
    const bool is_suspended = status->state == 'T';
    if (is_suspended) {
        spread_suspension(process_);
    }
    if (is_traced || is_suspended || status->state == 'S') {
        kernel().settle();
        const auto is_resumed = [&] {
            return is_suspended && status_of(real_tid_).value_or(TaskStatus{}).state != 'T';
        };
        wait_firmly(is_resumed, nap, is_suspended ? "guest-stuck-stopped" : "guest-stuck-in-linux");
        nap = std::min(nap * 2, longest_nap);
        return true;
    }
    if (status->state != 'R' || is_kicked_) {
        return false;
    }
    const Duration cpu = user_time_of(real_tid_);
    cpu_before = cpu_before.value_or(cpu);
    if (!hold_if_spinning(cpu - *cpu_before)) {
        return false;
    }
    cpu_before.reset();
    return true;
}

bool Thread::hold_if_spinning(Duration cpu_used) {
    auto tracer = std::make_unique<Tracer>(*this);
    if (!*tracer) {
        // Under a debugger we cannot tell, and so let the others run beside it.
        if (cpu_used > Duration{}) {
            kernel().settle();
            wait_firmly({}, first_nap, "guest-stuck-running");
        }
        return cpu_used > Duration{};
    }
    tracer->interrupt();
    auto loop =
        tracer->await_stop() == Tracer::Stop::Trap ? find_loop(*tracer, memory()) : std::nullopt;
    if (!loop || (!loop->is_idle && !process_.counting_spins.contains(loop->place) &&
                  cpu_used < longest_free_computation)) {
        return false;
    }
    tracer_ = std::move(tracer);
    loop_ = std::make_unique<Loop>(std::move(*loop));
    ahead_ = Time(kernel().clock().now);
    kernel().spinners.push_back(this);
    kernel().settle();
    catch_up();
    bool has_come = false;
    try {
        const auto has_changed = [&] { return has_news(); };
        // A few rounds cannot prove that it does nothing, so it gets a second chance.
        const bool is_hopeless = loop_->is_idle && loop_->place == fruitless_spin_;
        const Duration patience = is_hopeless ? forever : longest_free_computation;
        has_come =
            loop_->watched.empty()
                ? process_.model().spin(has_changed, patience,
                                        [] { return sim::Problem{.id = "guest-stuck-running"}; })
                : process_.model().wait_for_memory(has_changed, patience);
        if (has_come && !loop_->is_idle) {
            process_.counting_spins.insert(loop_->place);
        }
    } catch (const Interrupted&) {
        has_come = true;
    }
    fruitless_spin_ = !has_come && loop_->is_idle ? loop_->place : 0;
    if (!has_come && !loop_->is_idle) {
        process_.counting_spins.erase(loop_->place);
        report({.id = "guest-computes",
                .details = {{"program", process_.name()}, {"time", longest_free_computation}},
                .severity = sim::Severity::Note});
    }
    if (!std::exchange(has_spun_, has_come)) {
        // Or each reply would hand it our CPU, and it would spin for all of its time slice.
        const sched_param priority{};
        sched_setscheduler(real_tid_, SCHED_BATCH, &priority);
    }
    free_calls_ = 0;
    last_call_ = now();
    std::erase(kernel().spinners, this);
    set_interrupted(false);
    set_clock();
    release();
    return true;
}

bool Thread::has_news() const {
    return !is_held() || loop_->has_news(memory());
}

void Thread::release() {
    tracer_.reset();
}

} // namespace rdmalab::guest
