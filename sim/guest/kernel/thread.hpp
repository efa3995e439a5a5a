#pragma once

#include "sim/guest/kernel/process.hpp"

#include <sys/user.h>

#include <ctime>

namespace rdmalab::guest {

class Tracer;
struct Loop;
struct TaskStatus;

/// Thrown out of a wait when a signal is to be handled. Uncaught, it makes the system call restart
/// or fail with EINTR, as Linux would. A thread that has been killed is unwound by something else,
/// which no handler may catch.
using sim::Interrupted;

/// A system call, as seccomp tells of it.
struct Notice {
    std::uint64_t id = 0;
    long number = 0;
    std::array<std::uint64_t, 6> arguments{};
};

/// One thread of a program. Only one runs at a time, and simulated time stands still meanwhile.
class Thread {
public:
    Thread(Process& process, pid_t real_tid);
    /// For a test that makes a program's calls itself. It has no fiber, and `take_descriptor`
    /// does the work of `give_descriptor`.
    Thread(Process& process, std::function<int(int)> take_descriptor);
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    ~Thread();

    Process& process() const { return process_; }
    Kernel& kernel() const { return process_.kernel(); }
    Machine& machine() const { return process().machine(); }
    Memory& memory() const { return process().memory(); }
    pid_t real_tid() const { return real_tid_; }
    Time now() const { return process_.model().now(); }
    /// What `clock_gettime` gives. It throws CallFailed, as do the next two.
    timespec clock(clockid_t id) const;
    /// From now until that clock shows `time`; zero if it has.
    Duration until(clockid_t id, const timespec& time) const;
    /// `forever` for more than our clock holds.
    static Duration duration_of(const timespec& length);

    /// Sleeps until `ready`, which is asked whenever `Owner::changed` of its process is notified,
    /// or Machine::notify is called. `stuck` says what for, should it never end.
    bool wait(const std::function<bool()>& ready, Duration timeout,
              const std::function<sim::Problem()>& stuck);
    /// Keeps its CPU busy. No signal cuts that short.
    void spend(trace::CpuWork work, Duration duration);
    /// As SIGPIPE. It is handled when the call returns.
    void raise(int signal);
    /// Blocks these signals, in place of its own, for the rest of the call.
    void use_signal_mask(std::uint64_t mask);
    /// Bit 0 is signal 1. Its process is notified of each new one.
    std::uint64_t pending_signals() const;

    /// Gives the process a copy of one of our descriptors, and returns its number there.
    int give_descriptor(int ours, bool close_on_exec);

    /// Fails the call, with a finding. Every finding made during a call is told the process and
    /// the place in its source.
    Reply refuse(int error, sim::Problem problem);
    /// The same, by throwing CallFailed.
    [[noreturn]] void fail(int error, sim::Problem problem);
    /// A finding that fails nothing.
    void report(sim::Problem problem);
    /// Where it waits. Nothing if a debugger has it, or a signal is due.
    std::optional<user_regs_struct> registers();

    /// Its call destroys what the library keeps at `object`. The library will then sleep there,
    /// until the events that were read for it have been acknowledged.
    void note_destroyed(Address object) { destroyed_ = object; }

    // The rest is for sim/guest/kernel.
    bool awaits_acknowledgement(Address futex) const;
    std::size_t task() const { return task_; }
    bool has_ended() const { return has_ended_; }
    /// Whether it is in a system call that we know of.
    bool is_parked() const { return next_ || (call_ && !is_kicked_); }
    void receive(const Notice& notice);
    /// Lets Linux carry the call out now, for a handler that has more to do afterwards.
    void proceed();
    /// Lets it leave its call for long enough to be stopped by a tracer. It then makes the call
    /// again, and the handler never knows.
    void kick();
    /// Once a signal has had its effect. Nothing if the thread is dying.
    std::optional<TaskStatus> settled_status() const;
    /// Ends its wait if it does not block one of these signals, and returns those that it takes.
    std::uint64_t offer_signals(std::uint64_t pending, std::uint64_t blocked);
    /// A wait that no signal ends.
    void wait_firmly(const std::function<bool()>& ready, Duration timeout, std::string_view stuck);
    /// Whether it spins on memory that has changed.
    bool has_news() const;
    bool is_held() const { return tracer_ != nullptr; }
    /// Lets go of it, if it is held in a spin.
    void release();
    /// After `exec`, a thread has the id of its process.
    void become_leader() { real_tid_ = process_.real_pid(); }
    /// Its fiber is unwound, and then it is forgotten.
    void end();

private:
    void live();
    void await_call();
    bool look(Duration& nap, std::optional<Duration>& cpu_before);
    bool hold_if_spinning(Duration cpu_used);
    void serve_call();
    void catch_up();
    void charge_call();
    void be_late();
    Reply dispatch();
    void set_interrupted(bool is_interrupted);
    void answer(Reply reply);
    void set_clock();
    void send(Reply reply);

    Process& process_;
    pid_t real_tid_;
    std::size_t task_;
    std::function<int(int)> take_descriptor_;
    /// The call that is being served, and one that has yet to be.
    std::optional<Notice> call_;
    std::optional<Notice> next_;
    std::optional<std::uint64_t> mask_;
    /// By its last call, those on futexes apart.
    std::optional<Address> destroyed_;
    /// While it is held in a spin.
    std::unique_ptr<Tracer> tracer_;
    std::unique_ptr<Loop> loop_;
    /// How far it has moved the clock by itself.
    Time ahead_{};
    /// When it last did more than read clocks.
    Time last_call_{};
    /// How many calls it has made in a row that took no time.
    std::uint64_t free_calls_ = 0;
    bool is_kicked_ = false;
    bool is_interrupted_ = false;
    bool has_run_ = false;
    bool has_spun_ = false;
    /// The place of the idle loop from which it was last let go, though nothing had changed.
    std::uint64_t fruitless_spin_ = 0;
    bool has_ended_ = false;
};

/// A call that has moved some data tells how much, rather than what then went wrong.
template <class Action>
void keep_progress(const std::size_t& done, Action action) {
    try {
        action();
    } catch (const Interrupted&) {
        if (done == 0) {
            throw;
        }
    } catch (const CallFailed&) {
        if (done == 0) {
            throw;
        }
    }
}

/// Writes to a stream until all is written, and returns how much was.
inline std::size_t write_in_parts(ByteView bytes,
                                  const std::function<std::size_t(ByteView)>& write_some) {
    std::size_t done = 0;
    keep_progress(done, [&] {
        while (done < bytes.size()) {
            done += write_some(bytes.subspan(done));
        }
    });
    return done;
}

} // namespace rdmalab::guest
