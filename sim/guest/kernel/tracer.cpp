#include "sim/guest/kernel/tracer.hpp"

#include "sim/guest/kernel/status.hpp"
#include "sim/guest/shim/protocol.hpp"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

namespace rdmalab::guest {

Tracer::Tracer(Thread& thread)
    : process_(thread.process()), tid_(thread.real_tid()),
      is_attached_(ptrace(PTRACE_SEIZE, tid_, nullptr,
                          long{PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD}) == 0) {}

Tracer::~Tracer() {
    // It fails for one that is being killed, whose parent learns of that only after us.
    while (is_attached_ && ptrace(PTRACE_DETACH, tid_, nullptr, long{signal_}) != 0) {
        interrupt();
        await_stop();
    }
}

void Tracer::interrupt() const {
    ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr);
}

Tracer::Stop Tracer::await_stop(bool is_in_exec) {
    const bool changes_id = is_in_exec && tid_ != process_.real_pid();
    int status = 0;
    pid_t found = 0;
    while (found == 0 || (found < 0 && errno == EINTR)) {
        // A leader's death is not told while we hold one of its threads.
        const bool holds_others = std::ranges::any_of(process_.threads, [&](const Thread* other) {
            return other->real_tid() != tid_ && other->is_held();
        });
        found = waitpid(tid_, &status, __WALL | (holds_others || changes_id ? WNOHANG : 0));
        if (found < 0 && errno == ECHILD && changes_id && tid_ != process_.real_pid()) {
            tid_ = process_.real_pid();
            found = 0;
        } else if (found == 0 && holds_others && !status_of(tid_)) {
            std::ranges::for_each(process_.threads, [&](Thread* other) {
                if (other->real_tid() != tid_) {
                    other->release();
                }
            });
        } else if (found == 0) {
            usleep(10);
        }
    }
    if (found < 0 || !WIFSTOPPED(status)) {
        is_attached_ = false;
        return Stop::Gone;
    }
    if (status >> 16 == PTRACE_EVENT_EXEC) {
        return Stop::Exec;
    }
    if (WSTOPSIG(status) == (SIGTRAP | 0x80)) {
        return Stop::Call;
    }
    if (status >> 16 != 0) {
        return Stop::Trap;
    }
    signal_ = WSTOPSIG(status);
    return Stop::Signal;
}

bool Tracer::step() {
    if (ptrace(PTRACE_SINGLESTEP, tid_, nullptr, nullptr) != 0 || await_stop() != Stop::Signal ||
        signal_ != SIGTRAP) {
        return false;
    }
    signal_ = 0;
    return true;
}

user_regs_struct Tracer::registers() const {
    user_regs_struct values{};
    ptrace(PTRACE_GETREGS, tid_, nullptr, &values);
    return values;
}

user_fpregs_struct Tracer::vector_registers() const {
    user_fpregs_struct values{};
    ptrace(PTRACE_GETFPREGS, tid_, nullptr, &values);
    return values;
}

bool Tracer::run_to_call() {
    while (is_attached_ && ptrace(PTRACE_SYSCALL, tid_, nullptr, nullptr) == 0) {
        if (await_stop() == Stop::Call) {
            return true;
        }
    }
    return false;
}

void Tracer::control(int option, unsigned long value) {
    constexpr long system_call_instruction = 0x050f;
    const user_regs_struct saved = registers();
    const long code = ptrace(PTRACE_PEEKTEXT, tid_, saved.rip, nullptr);
    user_regs_struct changed = saved;
    changed.rax = SYS_prctl;
    changed.rdi = shim::pass_mark << 32U | static_cast<unsigned>(option);
    changed.rsi = value;
    if (ptrace(PTRACE_POKETEXT, tid_, saved.rip, system_call_instruction) == 0) {
        ptrace(PTRACE_SETREGS, tid_, nullptr, &changed);
        // Once on its way in, and once on its way out.
        run_to_call();
        run_to_call();
        ptrace(PTRACE_POKETEXT, tid_, saved.rip, code);
        ptrace(PTRACE_SETREGS, tid_, nullptr, &saved);
    }
}

} // namespace rdmalab::guest
