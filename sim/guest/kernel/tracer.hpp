#pragma once

#include "sim/guest/kernel/thread.hpp"

namespace rdmalab::guest {

/// A thread under ptrace. That never lasts, so that debuggers and LeakSanitizer can attach too.
class Tracer {
public:
    explicit Tracer(Thread& thread);
    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;
    ~Tracer();

    /// False if another has it.
    explicit operator bool() const { return is_attached_; }

    /// Acts on the thread as a signal would. `await_stop` must follow.
    void interrupt() const;
    enum class Stop : std::uint8_t { Trap, Exec, Call, Signal, Gone };
    /// In `exec`, a thread may take its process's id.
    Stop await_stop(bool is_in_exec = false);
    /// One instruction. False if something else came of it.
    bool step();

    user_regs_struct registers() const;
    user_fpregs_struct vector_registers() const;
    /// To the next entry or exit of a system call: from a Stop::Exec, to just before the new
    /// program's first instruction.
    bool run_to_call();
    /// There, has it make a `prctl`.
    void control(int option, unsigned long value);

private:
    Process& process_;
    pid_t tid_;
    bool is_attached_;
    /// One that it has stopped for, and has yet to get.
    int signal_ = 0;
};

} // namespace rdmalab::guest
